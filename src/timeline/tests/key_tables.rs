//! Keys from the columns of a file.

use crate::testing::*;

const FILM: &str = "camera.main = {}
    object.probe.position = { file = 'track.csv', t = 'time', v = ['x', 'y', 'z'], ease = 'linear' }";

fn tracked(text: impl AsRef<[u8]>) -> Studio {
    let studio = Studio::new(FILM);
    studio.write("track.csv", text);
    studio
}

#[test]
fn every_locales_file_gives_the_same_keys() {
    let clean = "time,x,y,z\n0,0,-1.5,1000\n0.5,1,-2.5,2000.5\n";
    let utf16: Vec<u8> = format!("\u{feff}{}", clean.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let files: [&[u8]; 7] = [
        clean.as_bytes(),
        &utf16,
        b"Fahrt f\xfcr heute\r\n\r\nZ;Time;note;X;Y\r\n1.000;0;a;0;-1,5\r\n;;;;\r\n2.000,5;0,5;b;1;-2,5\r\n",
        "\u{feff}sep=;\ntime;x;y;z;\n0;0;−1,5;1\u{202f}000;\n0,25;;;;\n0,5;1;−2,5;2\u{a0}000,5;\n".as_bytes(),
        b"time,x,y,z\r0,0,-1.5,\"1,000\"\r0.5,1,-2.5,\"2,000.5\"\r",
        b"time,x,y,z\n\"0,5\",1,\"-2,5\",\"2,0005E3\"\n# earlier\n0,0,\"-1,5\",1E3",
        b"time;x;y;z\n0;0;-1.5;1'000\n0.5;1;-2.5;2'000.5\n",
    ];
    for file in files {
        assert_close(tracked(file).locate("probe", 0.25, &[]), [0.5, -2.0, 1500.25], 1e-9);
    }
}

#[test]
fn any_keyed_value_can_come_from_a_file_and_an_edit_to_it_changes_the_films_digest() {
    let studio = tracked("time,x,y,z,shown\n0,0,0,0,TRUE\n1,4,0,0,FALSE\n");
    let settings = [
        "object.probe.visible={file='track.csv',t='time',v='shown'}",
        "object.probe.position.repeat='bounce'",
        "film.duration=2",
    ];
    assert_close(studio.locate("probe", 1.25, &settings), [3.0, 0.0, 0.0], 1e-9);
    let before = studio.load(&[]).film.digest;
    studio.write("track.csv", "time,x,y,z\n0,0,0,0\n1,5,0,0\n");
    assert_ne!(before, studio.load(&[]).film.digest);
}

#[test]
fn a_fault_is_shown_on_its_line() {
    for (text, words) in [
        ("time,x,y,zed\n0,0,0,0", &["no column `z`"][..]),
        (
            "time,x,y,z\n\n0,0,#N/A,0",
            &["track.csv:3", "`y`", "`#N/A` is not a number"],
        ),
        ("time,x,y,z\n0,0,,0", &["track.csv:2", "`y`", "empty"]),
        ("time,x,y,z\n0,0,1,5,0", &["track.csv:2", "more cells"]),
        ("time;x;y;z\n0;1,250;0;0", &["`1,250`", "thousands"]),
        ("time;x;y;z\n0;1,5;2.5;0", &["`2.5` is not a number"]),
        ("time,x,y,z\n0,0,0,0\n0,1,1,1", &["track.csv:3", "two keys at 0 s"]),
        ("time,x,y,z\n", &["no values"]),
        ("", &["is empty"]),
    ] {
        tracked(text).assert_refused(&[], words);
    }
    let studio = tracked("time,x,y,z\n0,500,0,0");
    studio.assert_refused(
        &["camera.main.fov={file='track.csv',t='time',v='x'}"],
        &["track.csv:2", "360"],
    );
    studio.assert_refused(&["object.probe.position.file='lost.csv'"], &["cannot read", "lost.csv"]);
    studio.assert_refused(&["time.speed=[{t=0,v=1,ease='spline'},{t=1,v=0}]"], &["turn time back"]);
}
