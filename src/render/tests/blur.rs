//! Fast and defocused things leave an even blur, not one copy for each sample.

use crate::{render::Aov, testing::*};

const WHITE: &str = "material = { color = [1, 1, 1], unlit = true }";

/// Two pixels wide. It crosses 80 of the 128 while the shutter is open, so its 16 copies are 5 apart.
fn crossing_bar(material: &str, more: &str) -> Studio {
    Studio::new(&format!(
        "{FRONT_CAMERA}film = {{ size = [128, 64], fps = 1, duration = 3 }}
        object.bar = {{ shape = 'box', size = [0.1, 9, 0.02], {material}, \
            position = [{{ t = 0, v = [-8, 0, 0], ease = 'linear' }}, {{ t = 2, v = [8, 0, 0] }}] }}\n{more}"
    ))
}

fn assert_even(values: &[f64], expected: f64, share: f64) {
    for &value in values {
        assert!((value / expected - 1.0).abs() < share, "{values:?} is not {expected}");
    }
}

#[test]
fn a_thin_bar_leaves_an_even_streak_whether_it_glows_or_reflects() {
    let chrome = "material = { color = [1, 1, 1], roughness = 0, metallic = 1 }";
    let lit_from_behind =
        format!("object.screen = {{ shape = 'box', size = [90, 90, 1], position = [0, 0, 12], {WHITE} }}");
    for studio in [crossing_bar(WHITE, ""), crossing_bar(chrome, &lit_from_behind)] {
        let row = studio.light(1, &[]).row(32);
        assert_even(&row[30..98], 2.0 / 80.0, 0.3);
        assert_near(row.iter().sum::<f64>(), 2.0, 0.1);
    }
}

#[test]
fn what_stands_still_stays_sharp_behind_a_streak_and_in_front_of_it() {
    let card = |z: f64| {
        format!(
            "object.card = {{ shape = 'plane', size = 2, rotation = [90, 0, 0], position = [0, 0, {z}], \
                material = {{ color = [1, 0, 0], unlit = true }} }}"
        )
    };
    for (z, hidden_share) in [(-1.0, 2.0 / 80.0), (1.0, 0.0)] {
        let studio = crossing_bar("material = { color = [0, 1, 0], unlit = true }", &card(z));
        let streaked = studio.light(1, &[]);
        let alone = studio.light(1, &["object.bar.visible=false"]);
        for x in 44..84 {
            assert_near(
                streaked.at(x, 32).x,
                f64::from(alone.at(x, 32).x) * (1.0 - hidden_share),
                0.07,
            );
        }
        assert_near(streaked.centre().y, hidden_share, 0.008);
    }
}

#[test]
fn a_matte_is_smoothed_as_its_object_is() {
    let layers = crossing_bar(WHITE, "").load(&[]).layers(1, &[Aov::Id]);
    for x in 0..128 {
        assert_near(layers.at("CryptoObject00.G", x, 32), layers.at("G", x, 32).into(), 1e-4);
    }
}

#[test]
fn a_defocused_point_is_an_even_disc() {
    // The aperture is 562.5 mm. Focused at 1.25 m, it spreads a point at 10 m over seven apertures there.
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}object.dot = {{ shape = 'plane', size = 0.3, rotation = [90, 0, 0], {WHITE} }}"
    ));
    let picture = studio.light(0, &["camera.main.fstop=0.1", "camera.main.focus=1.25"]);
    let radius = 7.0 * 5.625 / 2.0;
    let total = picture.moments().total;
    assert_near(total, 9.0, 0.7);
    for y in [26, 32, 38] {
        assert_even(
            &picture.row(y)[23..41],
            total / (std::f64::consts::PI * radius * radius),
            0.45,
        );
    }
}

#[test]
fn what_is_in_focus_stays_sharp_in_a_mirror_and_behind_glass_that_are_not() {
    let sheet = "object.near = { shape = 'plane', size = 4, rotation = [90, 0, 0], position = [0, 0, 8]";
    let chrome = format!("{sheet}, material = {{ color = [1, 1, 1], roughness = 0, metallic = 1 }} }}");
    let glass = format!("{sheet}, material = {{ color = [1, 1, 1], roughness = 0, transmission = 1 }} }}");
    let mirror = "mirror.near = { size = [4, 4], position = [0, 0, 8] }";
    // Either way, the card seems to be ten metres from the camera.
    for (near, z) in [(mirror, 16), (&chrome, 16), (&glass, 0)] {
        let studio = Studio::new(&format!(
            "{FRONT_CAMERA}sky.color = [0, 0, 0]\n{near}
            object.card = {{ shape = 'box', size = [4, 9, 0.01], position = [2, 0, {z}], {WHITE} }}"
        ));
        let row = studio
            .light(0, &["camera.main.fstop=0.05", "camera.main.focus=10"])
            .row(32);
        let is_dark = row[..24].iter().all(|&light| light < 0.002) && row[30] < 0.03;
        assert!(is_dark && row[33] > 0.97 * row[50], "{near}: {row:?}");
    }
}

#[test]
fn no_part_of_a_fast_shadow_is_frozen() {
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}film = {{ fps = 1, duration = 3 }}\nsky.color = [0, 0, 0]
        light.sun = {{ kind = 'sun', azimuth = 180, elevation = 30 }}
        object.floor = {{ shape = 'plane', size = 99, {MATT} }}
        object.block = {{ shape = 'box', material = {{ color = [0, 0, 0], specular = 0 }}, \
            position = [{{ t = 0, v = [-8, 0.5, 0], ease = 'linear' }}, {{ t = 2, v = [8, 0.5, 0] }}] }}"
    ));
    // The block and its shadow are a quarter as long as their path, so nothing is dark for longer than that.
    let picture = studio.light(1, &[]);
    let lit = picture.at(1, 1).y;
    assert!(picture.pixels().all(|pixel| pixel.y > 0.65 * lit));
    assert!(picture.mean().y < 0.99 * lit);
}

#[test]
fn a_panning_camera_leaves_an_even_streak_of_a_still_bar() {
    let studio = Studio::new(&format!(
        "film = {{ size = [128, 64], fps = 1, duration = 3 }}
        camera.main = {{ focal_length = 56.25, \
            position = [{{ t = 0, v = [-8, 0, 10], ease = 'linear' }}, {{ t = 2, v = [8, 0, 10] }}] }}
        object.bar = {{ shape = 'box', size = [0.1, 9, 0.02], {WHITE} }}"
    ));
    let row = studio.light(1, &[]).row(32);
    assert_even(&row[36..92], 2.0 / 80.0, 0.3);
    assert_near(row.iter().sum::<f64>(), 2.0, 0.1);
}
