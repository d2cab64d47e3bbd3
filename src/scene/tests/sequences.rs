//! Which steps of a sequence a frame shows.

use glam::DVec3;

use crate::{snapshot::sampling::Sample, testing::*};

/// Ten frames a second, with the shutter closed.
fn playing(model: &str, sequence: &str) -> Studio {
    Studio::new(&format!(
        "film = {{ fps = 10, duration = 9 }}\nrender.shutter = 0\ncamera.main = {{}}\nobject.it = {{ model = '{model}', sequence = {{ {sequence} }} }}"
    ))
}

/// Each point's X, in order.
fn places(studio: &Studio, frame: u32, overrides: &[&str]) -> Vec<f64> {
    let snapshot = studio.load(overrides).film.viewing().snapshot(frame, &Sample::CENTRE);
    assert_eq!(snapshot.fault(), None);
    let all = snapshot
        .instances
        .iter()
        .flat_map(|instance| instance.world_positions());
    let mut places: Vec<f64> = all.map(|position: DVec3| (position.x * 1e4).round() / 1e4).collect();
    places.sort_by(f64::total_cmp);
    places.dedup();
    places
}

#[test]
fn steps_play_at_their_rate_from_their_start_whatever_their_stride() {
    let studio = playing("run/step_####.xyz", "rate = 2, start = 1");
    for (number, x) in [(100, 0), (110, 10), (120, 30)] {
        studio.write(&format!("run/step_{number:04}.xyz"), format!("{x} 0 0"));
    }
    for (frame, x) in [(0, 0.0), (10, 0.0), (11, 2.0), (15, 10.0), (19, 26.0), (80, 30.0)] {
        assert_eq!(places(&studio, frame, &[]), [x], "{frame}");
    }
    assert_eq!(places(&studio, 19, &["object.it.sequence.interpolate=false"]), [10.0]);
    for (frame, x) in [(24, 30.0), (25, 0.0), (26, 2.0)] {
        assert_eq!(
            places(&studio, frame, &["object.it.sequence.loop=true"]),
            [x],
            "{frame}"
        );
    }
    assert_eq!(places(&studio, 60, &["time.speed=0.25"]), [10.0]);
}

#[test]
fn points_are_matched_by_id_and_otherwise_only_if_their_counts_agree() {
    let studio = playing("s#.csv", "rate = 1");
    studio.write("s0.csv", "x,y,z,id\n0,0,0,20000001\n10,0,0,20000002\n50,0,0,3");
    studio.write("s1.csv", "x,y,z,id\n20,0,0,20000002\n2,0,0,20000001");
    assert_eq!(places(&studio, 5, &[]), [1.0, 15.0, 50.0]);
    studio.write("s1.csv", "x,y,z\n20,0,0\n2,0,0");
    assert_eq!(places(&studio, 5, &[]), [0.0, 10.0, 50.0]);
    assert_eq!(places(&studio, 10, &[]), [2.0, 20.0]);
}

#[test]
fn any_model_format_plays_and_moves_while_its_faces_stay_the_same() {
    let studio = playing("s#.obj", "rate = 1");
    let obj = |x: u32, faces: &str| format!("v 0 0 0\nv {x} 0 0\nv 0 1 0\nv 0 0 {x}\n{faces}");
    studio
        .write("s1.obj", obj(2, "f 1 2 3\nf 1 3 4"))
        .write("s2.obj", obj(4, "f 1 2 3\nf 1 3 4"));
    studio.write("s3.obj", obj(8, "f 1 2 3\nf 2 4 3"));
    assert_eq!(places(&studio, 5, &[]), [0.0, 3.0]);
    assert_eq!(places(&studio, 15, &[]), [0.0, 4.0]);
}

#[test]
fn a_collection_plays_on_its_own_times_with_its_parts_joined() {
    let studio = playing("run.pvd", "");
    let mut sets = String::new();
    for (time, part, x) in [(7.0, 0, 0), (5.0, 0, 4), (5.0, 1, 10), (7.0, 1, 20)] {
        let file = format!("parts/{time}_{part}.vtk");
        studio.write(
            &file,
            format!("# vtk\n\nASCII\nDATASET POLYDATA\nPOINTS 1 float\n{x} 0 0\nPOINT_DATA 1\nSCALARS p int\n{x}"),
        );
        sets += &format!("<DataSet timestep='{time}' part='{part}' file='{file}'/>");
    }
    studio.write(
        "run.pvd",
        format!("<VTKFile type='Collection'><Collection>{sets}</Collection></VTKFile>"),
    );
    assert_eq!(places(&studio, 10, &[]), [2.0, 15.0]);
    assert_eq!(places(&studio, 1, &["object.it.sequence.rate=5"]), [2.0, 15.0]);
    assert_eq!(
        studio.info("run.pvd").json["fields"]["p"]["range"],
        serde_json::json!([0.0, 20.0])
    );
    studio.assert_refused(
        &["object.it.color_by.field='p'"],
        &["must state its `range`", "rushes info"],
    );
}

#[test]
fn a_gap_is_named_unless_it_is_allowed() {
    let studio = playing("s_###.xyz", "rate = 1");
    studio.assert_refused(&[], &["s_###.xyz", "no file"]);
    for number in [8, 9, 11, 12] {
        studio.write(&format!("s_{number:03}.xyz"), format!("{number} 0 0"));
    }
    studio.assert_refused(&[], &["s_010.xyz is missing"]);
    assert_eq!(places(&studio, 20, &["object.it.sequence.allow_gaps=true"]), [10.0]);
}

#[test]
fn a_step_is_let_go_soon_after_its_frames() {
    let studio = playing("s#.xyz", "rate = 10");
    (0..9).for_each(|step| _ = studio.write(&format!("s{step}.xyz"), format!("{step} 0 0")));
    let film = studio.load(&[]).film;
    let mesh_of =
        |frame: u32| std::sync::Arc::downgrade(&film.viewing().snapshot(frame, &Sample::CENTRE).instances[0].mesh);
    let meshes: Vec<_> = (0..9).map(mesh_of).collect();
    assert_eq!(meshes.iter().filter(|mesh| mesh.strong_count() > 0).count(), 2);
}
