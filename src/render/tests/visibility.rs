//! `camera_visible` and `casts_shadow`.

use crate::testing::*;

/// A metre wide, at the origin and 2 m above the floor.
const CARD: &str = "shape = 'plane', material = { color = [0, 0, 0], unlit = true }";

/// Each throws the card's shadow about 2 m to the west.
const SUN: &str = "light.sun = { kind = 'sun', azimuth = 90, elevation = 45 }";
const LAMP: &str = "light.lamp = { kind = 'point', position = [20, 20, 0], intensity = 4000 }";

fn over_floor(light: &str, objects: &str) -> Studio {
    Studio::new(&format!(
        "{TOP_CAMERA}render = {{ bounce = false, samples = 2 }}
        object.floor = {{ shape = 'plane', size = 20, position = [0, -2, 0], {MATT} }}\n{light}\n{objects}"
    ))
}

#[derive(Debug, PartialEq)]
struct Seen {
    card: bool,
    shadow: bool,
}

const CARD_ALONE: Seen = Seen {
    card: true,
    shadow: false,
};
const SHADOW_ALONE: Seen = Seen {
    card: false,
    shadow: true,
};
const NEITHER: Seen = Seen {
    card: false,
    shadow: false,
};

fn seen(studio: &Studio, frame: u32, overrides: &[&str]) -> Seen {
    let picture = studio.light(frame, overrides);
    let floor = picture.at(15, 50).y;
    assert!(floor > 0.1);
    Seen {
        card: picture.centre().y < floor / 10.0,
        shadow: picture.at(15, 32).y < floor / 10.0,
    }
}

#[test]
fn each_switch_removes_the_object_or_its_shadow_and_leaves_the_other() {
    for light in [SUN, LAMP] {
        let studio = over_floor(light, &format!("object.card = {{ {CARD} }}"));
        for culling in ["render.culling=true", "render.culling=false"] {
            let with = |switch: &str| seen(&studio, 0, &[culling, switch]);
            assert_eq!(with("object.card.camera_visible=false"), SHADOW_ALONE);
            assert_eq!(with("object.card.casts_shadow=false"), CARD_ALONE);
        }
    }
}

#[test]
fn the_switches_take_keys() {
    let studio = over_floor(SUN, &format!("object.card = {{ {CARD} }}"));
    let keys = [
        "object.card.camera_visible=[{ t = 0, v = true }, { t = 0.5, v = false }]",
        "object.card.casts_shadow=[{ t = 0, v = false }, { t = 0.5, v = true }]",
    ];
    assert_eq!(seen(&studio, 11, &keys), CARD_ALONE);
    assert_eq!(seen(&studio, 12, &keys), SHADOW_ALONE);
}

#[test]
fn the_switches_reach_children_models_copies_and_grids() {
    let model = "model = 'card.gltf', rotation = [-90, 0, 0], material = { color = [0, 0, 0], unlit = true }";
    let grid = "grid = { count = [3, 1], spacing = [9, 9] }";
    for objects in [
        format!("object.top = {{ {model}, scale = 0.5 }}"),
        format!("object.top = {{}}\nobject.card = {{ {CARD}, parent = 'top' }}"),
        format!("object.top.copy = 'card'\nobject.card = {{ {CARD}, visible = false }}"),
        format!("object.top = {{ {CARD}, {grid} }}"),
        format!("object.top = {{}}\nobject.card = {{ {CARD}, parent = 'top', {grid} }}"),
    ] {
        let studio = over_floor(SUN, &objects);
        studio.write("card.gltf", Gltf::square().text());
        let switches = ["object.top.camera_visible=false", "object.top.casts_shadow=false"];
        assert_eq!(seen(&studio, 0, &switches[..1]), SHADOW_ALONE, "{objects}");
        assert_eq!(seen(&studio, 0, &switches), NEITHER, "{objects}");
    }
}

#[test]
fn what_the_camera_cannot_see_shows_in_a_mirror_and_in_no_aov() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}render.bounce = false
        sky.color = [0, 0, 0]
        mirror.wall = {{ size = [20, 20], position = [0, 0, -5], tint = [1, 1, 1] }}
        object.ghost = {{ shape = 'box', size = [1, 1, 0.01], position = [2, 0, 0], camera_visible = false, \
            material = {{ color = [1, 1, 1], unlit = true }} }}"
    ));
    let film = studio.load(&[]);
    // Its image is twice as far away as it is.
    let picture = film.light(0);
    assert_near(picture.at(52, 32).y, 0.0, 1e-4);
    assert_near(picture.at(42, 32).y, 1.0, 1e-3);
    let layers = film.layers(0, &[Aov::Depth, Aov::Id]);
    assert_near(layers.at("Z", 52, 32), 15.0, 0.1);
    assert!(layers.manifest.get("wall").is_some() && layers.manifest.get("ghost").is_none());
}
