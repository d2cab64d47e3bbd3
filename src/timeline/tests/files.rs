//! How includes, overrides and paths make one timeline.

use crate::testing::{fixtures::png, *};

#[test]
fn includes_and_overrides_merge_tables_and_replace_arrays() {
    let studio = Studio::empty();
    studio.write(
        "sets/a.toml",
        "include = ['b.toml']\ncamera.main = { fov = 20, position = [1, 2, 3] }\n[[shot]]\nname = 'old'",
    );
    studio.write(
        "sets/b.toml",
        "film.duration = 2\ncamera.main = { fov = 10, look_at = [1, 2, 9], lag = 1 }",
    );
    let film = "include = ['sets/a.toml']\ncamera.main.position = [1, 2, 4]
        shot = [{ name = 'one' }, { name = 'two', start = 1 }]";
    studio.write("film.toml", film);
    let state = studio.probe(0.5, &[]);
    assert_eq!(state["shot"], "one");
    assert_eq!(state["camera"]["fov"], 20.0);
    assert_at(&state["camera"]["position"], [1.0, 2.0, 4.0]);
    assert_at(&state["camera"]["forward"], [0.0, 0.0, 1.0]);

    let state = studio.probe(
        0.5,
        &[
            "shot.1.start=0.5",
            "shot.1.name=bare",
            "camera.main.focal_length=18",
            "camera.main.rotation=[0,90,0]",
        ],
    );
    assert_eq!(state["shot"], "bare");
    assert_near(
        number(&state["camera"]["fov"]),
        2.0 * (9.0f64 / 16.0).atan().to_degrees(),
        1e-9,
    );
    assert_at(&state["camera"]["forward"], [-1.0, 0.0, 0.0]);
}

#[test]
fn a_path_is_relative_to_what_names_it() {
    let studio = Studio::empty();
    studio.write("sets/props/dot.png", png(1, 1, |_, _| [255; 4]));
    studio.write(
        "sets/a.toml",
        r"object.a = { shape = 'box', material.texture = 'props\dot.png' }",
    );
    studio.write(
        "films/film.toml",
        "include = ['../sets/a.toml']\nfilm.duration = 1\ncamera.main = {}",
    );
    studio.load_file("films/film.toml", &[]);
    studio.load_file("films/film.toml", &["object.a.material.texture=sets/props/dot.png"]);
}

#[test]
fn a_file_as_windows_saves_it_means_the_same() {
    let text = "film.duration = 1\n
        object.runner.position = [{ t = 0, v = [0, 0, 0], ease = 'linear' }, { t = 10, v = [10, 0, 0] }]
        [camera.main]\nlook_at = 'runner'\n[render]\ntonemap = 'AgX'\n";
    let studio = Studio::empty();
    let clean = studio.write("film.toml", text).probe(1.0, &[]);
    studio.write("film.toml", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(studio.probe(1.0, &[]), clean);
}
