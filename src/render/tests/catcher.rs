//! Shadow catchers.

use std::f64::consts::PI;

use crate::testing::*;

#[test]
fn a_catcher_shows_the_sky_darkened_by_its_shadows_or_gives_them_as_alpha() {
    // The sun gives the floor three times the sky's light. The card is too high to hide much sky.
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}sky.color = [0.5, 0.5, 0.5]
        light.sun = {{ kind = 'sun', elevation = 90, intensity = {} }}
        object.floor = {{ shape = 'plane', size = 40, shadow_catcher = true, material.color = '#ff0000' }}
        object.card = {{ shape = 'plane', size = 2, position = [0, 30, 0], material.color = [0, 0, 0] }}",
        1.5 * PI
    ));
    let over_sky = studio.light(0, &[]);
    assert_near(over_sky.centre().y, 0.5 / 4.0, 0.01);
    assert_near(over_sky.at(3, 3).y, 0.5, 0.005);

    let cut_out = studio.light(0, &["render.transparent=true"]);
    assert_near(cut_out.centre().w, 0.75, 0.02);
    assert_near(cut_out.at(3, 3).w, 0.0, 0.01);
    assert!(cut_out.pixels().all(|pixel| pixel.x == 0.0));
}

#[test]
fn a_glossy_catcher_reflects_objects_and_not_the_sky() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}sky.color = [0, 0, 1]\nrender.transparent = true
        object.wall = {{ shape = 'box', size = [40, 40, 0.01], shadow_catcher = true, material.roughness = 0 }}
        object.sign = {{ shape = 'box', size = 2, position = [0, 0, 20], material = {{ color = [1, 0, 0], unlit = true }} }}"
    ));
    let picture = studio.light(0, &[]);
    assert_near(picture.centre().x, 0.04, 0.006);
    assert!(picture.pixels().all(|pixel| pixel.z == 0.0));
}

#[test]
fn a_catcher_takes_the_shadow_of_an_area_light_and_the_tint_of_glass() {
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}sky.color = [0, 0, 0]\nrender.transparent = true
        object.floor = {{ shape = 'plane', size = 40, shadow_catcher = true }}
        object.card = {{ shape = 'plane', size = 40, position = [-20, 15, 0], material.color = [0, 0, 0] }}
        light.key = {{ kind = 'area', size = 10, position = [0, 30, 0], rotation = [-90, 0, 0] }}
        light.sun = {{ kind = 'sun', elevation = 90, intensity = 0 }}"
    ));
    // Under the card's edge, half of the light is hidden.
    assert_near(studio.light(0, &[]).mean().w, 0.5, 0.02);

    let sun_through_glass = [
        "light.key.intensity=0",
        "light.sun.intensity=1",
        "object.card.material={ color = [0.5, 0.5, 0.5], roughness = 0, transmission = 1 }",
    ];
    let picture = studio.light(0, &sun_through_glass);
    assert_near(picture.at(8, 32).w, 1.0 - 0.92 * 0.5, 0.02);
    assert_near(picture.at(56, 32).w, 0.0, 0.01);
}
