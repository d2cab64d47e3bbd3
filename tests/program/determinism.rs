//! A frame is the same in any process, whatever came before it, however many threads there are and whatever is cached.

use crate::{
    fixtures::{elevation_model, pds3},
    resume::busy,
    studio::*,
};

#[test]
fn a_frame_is_the_same_alone_again_unculled_and_on_one_thread() {
    let studio = busy();
    studio.write(
        "film.toml",
        studio.text("film.toml").replace("bounce = false", "bounce = true"),
    );
    studio.render("-o all --format exr");
    assert_eq!(studio.json("stats.json")["frames"][0]["culled"], 1);
    let expected = studio.picture("all/frame_00004.exr");
    assert!(studio.light(4, "") == expected);
    assert!(studio.light(4, "--force --set render.culling=false") == expected);
    assert_eq!(studio.json("stats.json")["frames"][0]["culled"], 0);
    let mut render = studio.command("render film.toml -o one --format exr");
    Run::of(render.env("RAYON_NUM_THREADS", "1").env("LP_NUM_THREADS", "1")).ok();
    assert!(studio.files("one") == studio.files("all"));
}

#[test]
fn a_frame_is_the_same_alone_in_a_run_and_on_any_number_of_threads() {
    let studio = Studio::empty();
    let render = |folder: &str, frames: &str, threads: &str| {
        let mut command = studio.command(&format!(
            "render --size 96x54 --samples 2 --format exr -o {folder} --frames {frames}"
        ));
        Run::of(command.arg(INTERIOR).env("RAYON_NUM_THREADS", threads)).ok();
        studio.picture(&format!("{folder}/frame_00040.exr"))
    };
    assert!(render("run", "0-40:10", "3") == render("alone", "40", "1"));
}

#[test]
fn a_frame_does_not_depend_on_those_before_it_or_on_the_cache() {
    let film = "film.fps = 4
        render.samples = 4
        sky.preset = 'mars'
        object.rock = { shape = 'box', size = 9, above = 'land' }
        light.sun = { kind = 'sun', elevation = [{ t = 0, v = 30 }, { t = 1, v = 9 }] }
        camera.main = { look_at = [0, 0, 0], position = [{ t = 0, v = [0, 300, 300] }, { t = 1, v = [9, 12, 30] }] }";
    let terrain = "terrain.land = { heights = 'land.img', image = 'image.img', palette = 'mars', detail = 1 }";
    let studio = Studio::new(&format!("{terrain}\n{film}"));
    studio.write(
        "land.img",
        elevation_model(129, |x, z| 5.0 * (x / 9.0).sin() * (z / 7.0).cos()),
    );
    let image: Vec<u8> = (0..1100 * 1100_u32)
        .map(|index| (index % 1100 / 5 + index / 40_000) as u8)
        .collect();
    studio
        .write(
            "image.img",
            pds3([1100; 2], "SAMPLE_TYPE = UNSIGNED_INTEGER SAMPLE_BITS = 8", "", &image),
        )
        .render("-o all --format exr");
    let expected = studio.picture("all/frame_00003.exr");
    let (name, kept) = studio.files("cache").pop_first().unwrap();
    let flipped: Vec<u8> = kept
        .iter()
        .enumerate()
        .map(|(at, byte)| byte ^ if at % 9999 == 5 { 128 } else { 0 })
        .collect();
    for (cache, flags) in [
        (&kept[..], "--set render.culling=false"),
        (&flipped, ""),
        (&kept[..kept.len() / 2], ""),
        (&[], ""),
    ] {
        studio.write(&format!("cache/{name}"), cache);
        assert!(studio.light(3, &format!("--force {flags}")) == expected);
        assert!(studio.files("cache")[&name] == kept);
    }
    studio.write("land.img", elevation_model(129, |_, _| 0.0));
    assert_eq!(studio.render("-o all --format exr --frames 3"), [3]);
}
