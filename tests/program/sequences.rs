//! A frame depends on its own steps of a sequence, and on no others.

use crate::{fixtures, studio::*};

/// Eight frames, with a step of points for every second one and a picture for each.
fn running() -> Studio {
    let studio = Studio::new(
        "film = { fps = 8, size = [16, 16] }\nrender = { samples = 1, bounce = false }\ncamera.main.position = [0, 0, 5]
        object.flow = { model = 'run/s_##.npy', sequence.rate = 4, point_radius = 0.3 }
        object.screen = { shape = 'plane', rotation = [90, 0, 0], material = { texture = 'tv/#.png', sequence.rate = 8, unlit = true } }",
    );
    for step in 0..8 {
        write_step(&studio, step, 1.0);
        studio.write(
            &format!("tv/{step}.png"),
            fixtures::png(1, 1, |_, _| [30 * step as u8, 0, 0, 255]),
        );
    }
    studio
}

fn write_step(studio: &Studio, step: u32, y: f32) {
    studio.write(
        &format!("run/s_{step:02}.npy"),
        fixtures::npy("'<f4'", "(1, 3)", &[step as f32 / 4.0, y, 0.0]),
    );
}

#[test]
fn rewriting_a_step_renders_the_frames_that_it_touches_and_no_others() {
    let studio = running();
    assert_eq!(studio.render("-o out").len(), 8);
    let cut = studio.json("out/rushes.json")["cut"].clone();
    assert_eq!(studio.render("-o out"), [0; 0]);
    write_step(&studio, 2, 1.2);
    assert_eq!(studio.render("-o out"), [3, 4, 5]);
    studio.write("tv/6.png", fixtures::png(1, 1, |_, _| [0, 255, 0, 255]));
    assert_eq!(studio.render("-o out"), [6]);
    assert_eq!(studio.json("out/rushes.json")["cut"], cut);
    assert!(studio.picture("out/frame_00006.png").centre().y > 0.9);
    assert!(studio.picture("out/frame_00005.png").centre().y < 0.1);
}

#[test]
fn a_chunk_reads_only_its_own_steps_and_check_only_the_ends() {
    let studio = running();
    let half_written = studio.read("run/s_07.npy")[..130].to_vec();
    studio.write("run/s_03.npy", &half_written).write("tv/7.png", "");
    studio.run("check film.toml").ends(2, &["7.png"]);
    studio
        .run("render film.toml -o out --frames 7")
        .ends(2, &["cannot read"]);
    studio
        .write("tv/7.png", studio.read("tv/0.png"))
        .run("check film.toml")
        .ok();
    studio.write("run/s_00.npy", "").write("run/s_07.npy", &half_written);
    assert_eq!(studio.render("-o out --frames 2-4"), [2, 3, 4]);
    studio
        .run("render film.toml -o out --frames 5")
        .ends(2, &["s_03.npy", "still being written"]);
    assert!(!studio.path("out/frame_00005.png").exists());
    write_step(&studio, 0, 1.0);
    studio
        .run("check film.toml")
        .ends(2, &["s_07.npy", "still being written"]);
}
