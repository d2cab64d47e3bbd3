//! Fades and solid text.

use crate::testing::*;

#[test]
fn fades_scale_the_light_and_frame_n_shows_time_n() {
    let studio = Studio::new(
        "camera.main = {}\nfilm.fps = 10\nshot = [{ fade_in = 0.4, fade_out = 0.2 }]\nsky.color = [1, 1, 1]",
    );
    for (frame, expected) in [(0, 0.0), (1, 0.25), (5, 1.0), (9, 0.5)] {
        assert_near(studio.light(frame, &[]).centre().y, expected, 1e-6);
    }
    let clock = &[
        "shot=[]",
        "sky.intensity=[{ t = 0, v = 0, ease = 'linear' }, { t = 1, v = 10 }]",
    ];
    assert_near(studio.light(7, clock).centre().y, 7.0, 1e-5);
}

#[test]
fn solid_letters_cover_what_a_title_covers_and_are_as_deep_as_asked() {
    let text = "'Öß8%'";
    let studio = Studio::new(&format!(
        "film.size = [256, 256]
        camera.main = {{ position = [0, 0, 1000], focal_length = 5625 }}
        sky.color = [0, 0, 0]
        object.word = {{ text = {text}, size = 2, depth = 0.25, material = {{ color = [1, 1, 1], unlit = true }} }}"
    ));
    let solid = studio.light(0, &[]);
    let side = studio.light(0, &["object.word.rotation=[0,90,0]"]);
    assert_near(side.row(128).iter().sum::<f64>(), 20.0, 0.3);
    let flat = Studio::new(&format!(
        "film.size = [256, 256]\ncamera.main = {{}}\ntitle = [{{ text = {text}, size = 0.3125 }}]"
    ));
    let flat = flat.load(&[]).png(0);
    assert_near(solid.moments().total / flat.moments().total, 1.0, 0.03);
    assert!(solid.mean_difference(&flat) < 0.005);
    studio.assert_refused(&["object.word.text=' '"], &["no letters"]);
}
