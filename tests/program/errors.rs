//! Wrong input gets status 2, a machine that lacks something gets status 3, and the message names the cause.

use serde_json::json;

use crate::studio::*;

#[test]
fn one_run_reports_every_problem_where_it_is() {
    let studio = Studio::new(
        "[camera.main]
fvo = 30
look_at = 'herro'
[object.hero]
shape = 'spere'
position = [0, nan, 0]
[object.prop]
model = 'absent.glb'
[object.hat]
parent = 'prop/Head'",
    );
    let run = studio.run("check film.toml --set render.samples=0").ends(
        2,
        &[
            "film.toml:3:1",
            "3 | fvo = 30\n  | ^^^",
            "did you mean `fov`?",
            "did you mean `hero`?",
            "did you mean `sphere`?",
            "film.toml:7:16",
            "absent.glb",
            "--set:1:16",
        ],
    );
    assert_eq!(
        run.err.lines().filter(|line| line.starts_with("error")).count(),
        6,
        "{}",
        run.err
    );
}

#[test]
fn wrong_flags_are_named() {
    let studio = Studio::new("camera.main = {}");
    for (flags, cause) in [
        ("--frames 24", "0 to 23"),
        ("--frames 5-2", "backward"),
        ("--frames 0-9:0", "not a frame"),
        ("--chunk 3/3", "I from 0"),
        ("--size 0x4", "each side"),
        ("--shot mian", "did you mean `main`?"),
        ("--set fov", "KEY=VALUE"),
        ("--set film.size.5=1", "no item `5`"),
        ("--video a.avi", ".mp4"),
        ("--video a.mp4 --codec prores", "cannot hold"),
        ("--quality 50", "--video"),
        ("--passes depth --format png", "exr"),
        ("--adapter abacus", "no adapter matches"),
    ] {
        studio.run(&format!("render film.toml {flags}")).ends(2, &[cause]);
    }
    assert!(!studio.path("output").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_machine_that_lacks_something_is_told_what_to_install_before_any_work() {
    let studio = Studio::new("camera.main = {}");
    Run::of(studio.command("render film.toml --video a.mp4").env("PATH", "")).ends(3, &["apt-get install ffmpeg"]);
    let lists_of_drivers = ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"];
    let with_no_driver = |line: &str| Run::of(studio.command(line).envs(lists_of_drivers.map(|name| (name, "none"))));
    with_no_driver("render film.toml").ends(3, &["mesa-vulkan-drivers"]);
    with_no_driver("check film.toml").ok();
    with_no_driver("probe film.toml").ok();
    assert!(!studio.path("output").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_small_file_that_claims_gigabytes_is_refused_before_they_are_taken() {
    let mut points = Gltf::square();
    let zeros = points.push(
        "accessors",
        json!({ "componentType": Gltf::FLOAT, "count": 1 << 22, "type": "VEC3" }),
    );
    *points.primitive() = json!({ "attributes": { "POSITION": zeros }, "mode": 0 });
    let mut morphs = Gltf(points.0.clone());
    morphs.primitive()["targets"] = vec![json!({}); 100].into();
    let studio = Studio::empty();
    studio.write("part.toml", format!("# {}", "x".repeat(1 << 20)));
    let includes = format!("include = {:?}", ["part.toml"; 4000]);
    for (name, text) in [
        ("a.gltf", points.text()),
        ("b.gltf", morphs.text()),
        ("c.toml", includes),
    ] {
        let mut capped = studio.write(name, text).program("sh");
        capped.args(["-c", "ulimit -v 4000000 && exec \"$0\" info \"$1\"", PROGRAM, name]);
        Run::of(&mut capped).ends(2, &[name, "limit"]);
    }
}

#[test]
fn what_would_never_end_is_refused_at_once() {
    let studio = Studio::new("camera.main = {}\nobject.box.shape = 'box'\nglass.pane.size = [1, 1]");
    let check = |flags: &str| studio.run(&format!("check film.toml {flags}"));
    check("--set film.duration=1e5").ok();
    check("--set film.duration=1e5 --set glass.pane.shatter.t=1").ends(2, &["86400"]);
    check("--set 'object.box.grid={count=[632,632],spacing=[0,0]}'").ends(2, &["in one place"]);
    check("--set 'object.box.grid={count=[632,632],spacing=[0,0],scatter=500}'").ok();
    check("--set object.box.materials.Paint.035.color=#ff0000").ends(2, &["quote", "\"Paint.035\""]);
}

#[test]
fn a_camera_under_the_terrain_gets_a_warning() {
    let studio = Studio::new("camera.main.position = [0, 2, 0]\nterrain.land.heights = 'a.img'");
    studio.write("a.img", crate::fixtures::elevation_model(9, |_, _| 5.0));
    studio.run("check film.toml").ends(0, &["3.00 m under the terrain"]);
    for assignment in ["camera.main.above=land", "camera.main.position=[99,2,0]"] {
        assert_eq!(studio.run(&format!("check film.toml --set {assignment}")).ok().err, "");
    }
}

#[test]
#[cfg(unix)]
fn a_cache_that_cannot_be_written_is_the_machines_fault() {
    let studio = Studio::new("camera.main.above = 'land'\nterrain.land = { heights = 'a.img', image = 'a.png' }");
    studio
        .write("a.img", crate::fixtures::elevation_model(9, |_, _| 0.0))
        .write("a.png", crate::fixtures::png(1024, 1024, |_, _| [9; 4]));
    let limited = "ulimit -f 2; exec \"$0\" check film.toml";
    Run::of(studio.program("sh").args(["-c", limited, PROGRAM])).ends(3, &["RUSHES_CACHE"]);
}

#[test]
fn adjacent_tiles_as_two_terrains_get_a_warning_and_distant_ones_none() {
    let studio =
        Studio::new("camera.main.position = [0, 9, 0]\nterrain = { west.heights = 'a.asc', east.heights = 'b.asc' }");
    let tile = |x: u32, y: u32| format!("ncols 2\nnrows 2\nxllcorner {x}\nyllcorner {y}\ncellsize 30\n1 2\n3 4\n");
    studio.write("a.asc", tile(600, 600));
    for [x, y] in [[660, 600], [540, 600], [600, 660], [600, 540]] {
        studio.write("b.asc", tile(x, y));
        studio
            .run("check film.toml")
            .ends(0, &["adjacent tiles", "one terrain"]);
    }
    studio.write("b.asc", tile(720, 600));
    assert_eq!(studio.run("check film.toml").ok().err, "");
}
