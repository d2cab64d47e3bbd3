//! `rushes export`.

use crate::studio::*;

const FILM: &str = "film = { fps = 10, duration = 2 }
camera.a = { position = [{ t = 0, v = [0, 1, 5] }, { t = 2, v = [-6, 2, -3] }], look_at = 'hero', fov = 50 }
camera.b = { position = [9, 9, 9], look_at = 'hero/head', roll = 20, fov = 50 }
shot = [{ camera = 'a' }, { camera = 'b', start = 1.5 }]
object.hero = { model = 'builtin:humanoid', clips = [{ name = 'walk', loop = true, root_motion = true }] }
";

#[test]
fn the_exported_camera_and_nodes_are_where_probe_has_them() {
    let studio = Studio::new(FILM);
    let times = [0.0, 0.7, 1.4, 1.45, 1.5, 1.9];
    let frame_times = times.map(|time: f64| (time * 10.0 + 1e-9).floor() / 10.0);
    let filmed = studio.states(frame_times, &["hero/head"], &[]);
    for file in ["out/a.glb", "a.gltf"] {
        studio
            .film(FILM)
            .run(&format!("export film.toml -o {file} --node hero/head"))
            .ok();
        studio.film(&format!(
            "film.duration = 2\nobject.it = {{ model = '{file}', clips = [{{}}] }}\ncamera.main.node = 'it/camera'"
        ));
        for (index, (theirs, ours)) in studio
            .states(times, &["it/hero/head"], &[])
            .iter()
            .zip(&filmed)
            .enumerate()
        {
            for key in ["position", "forward", "up"] {
                assert_close(vector(&theirs["camera"][key]), vector(&ours["camera"][key]), 1e-5);
            }
            assert_near(number(&theirs["camera"]["fov"]), 50.0, 1e-4);
            // Only the camera holds still before a cut.
            if times[index] == frame_times[index] {
                assert_close(position(theirs, "it/hero/head"), position(ours, "hero/head"), 1e-5);
            }
        }
    }
}

#[test]
fn a_zoom_is_keyed_and_only_its_own_file_is_replaced() {
    let studio = Studio::new(FILM);
    studio.run("export film.toml -o a.gltf").ok();
    assert!(studio.json("a.gltf")["extensionsUsed"].is_null());
    studio.run("export film.toml -o a.gltf --set camera.b.fov=20").ok();
    assert_eq!(studio.json("a.gltf")["extensionsUsed"][0], "KHR_animation_pointer");
    studio
        .write("mine.glb", "glTF")
        .run("export film.toml -o mine.glb")
        .ends(2, &["mine.glb"]);
    assert_eq!(studio.text("mine.glb"), "glTF");
    studio.run("export film.toml --node hero/Hed").ends(2, &["head"]);
}
