//! Roller coasters' track files.

use crate::testing::*;

#[test]
fn track_files_read_however_they_are_typed_and_faults_have_their_line() {
    let clean = "5 0\n0 0 0\n1.5 0 0\n3 0 0\n4.5 0 0\n6 0 0\n";
    let studio = Studio::empty();
    let length = |name: &str| number(&studio.info(name).json["length"]);
    for text in [
        clean.into(),
        format!("\u{feff}Montagnes russes\r\n{}", clean.replace('\n', "\t\r\n\r\n")),
        clean.replace(' ', ","),
        clean.replace(' ', ", "),
        clean.replace(' ', ";").replace('.', ","),
    ] {
        studio.write("parts/a.sp", text);
        assert_near(length("parts/a.sp"), 3.0, 1e-9);
    }
    studio.write("list.txt", "2\nparts\\A.SP\nparts/a.sp\n");
    assert_near(length("list.txt"), 9.0, 1e-9);
    for (text, words) in [
        (clean.replace("5 0\n0", "6 0\n0"), "states 6 points, and has 5"),
        (clean.replace("3 0 0", "3 0"), "line 4"),
        (String::new(), "no line with a count"),
    ] {
        studio
            .write("parts/a.sp", text)
            .assert_asset_refused("list.txt", &["a.sp", words]);
    }
    ride("points = [[0, 0, 0], [1, 0, 0]]").assert_refused(&[], &["at least 4 points"]);
}
