//! The textures that a timeline gives a shape.

use std::f64::consts::PI;

use crate::testing::{fixtures::png, *};

fn floor_with(material: &str, light: &str) -> Studio {
    Studio::new(&format!(
        "{TOP_CAMERA}{light}\nobject.floor = {{ shape = 'plane', size = 6.4, material = {{ {material} }} }}"
    ))
}

#[test]
fn a_normal_texture_tilts_toward_its_right_and_its_top() {
    let material = "color = [1, 1, 1], specular = 0, normal_texture = 'normal.png'";
    let studio = floor_with(
        material,
        &format!("light.sun = {{ kind = 'sun', elevation = 60, intensity = {PI} }}"),
    );
    // 30° toward the east, and toward the north.
    for (texel, azimuth) in [([191, 128, 238, 255], 90), ([128, 191, 238, 255], 0)] {
        studio.write("normal.png", png(1, 1, |_, _| texel));
        for (turn, cosine) in [(0, 1.0), (180, 0.5)] {
            let sun = format!("light.sun.azimuth={}", azimuth + turn);
            assert_near(studio.light(0, &[&sun]).centre().y, cosine, 0.02);
            // Rays find the same normal, through a small sheet that lets 96% pass.
            let sheet = "object.sheet={shape='plane',size=0.5,position=[0,5,0],material={color=[1,1,1],roughness=0,transmission=1}}";
            assert_near(studio.light(0, &[&sun, sheet]).centre().y, 0.96 * cosine, 0.03);
        }
    }
}

#[test]
fn each_other_texture_gives_what_its_number_gives() {
    let light = "light.sun = { kind = 'sun', elevation = 80 }\nrender.bounce = false";
    for (textured, plain) in [
        ("roughness_texture = 'grey.png'", "roughness = 0.4"),
        ("metallic_texture = 'grey.png'", "metallic = 0.4"),
        ("emission_texture = 'grey.png'", "emission = '#666666'"),
    ] {
        let studio = floor_with(textured, light);
        let found = studio
            .write("grey.png", png(1, 1, |_, _| [102, 102, 102, 255]))
            .light(0, &[]);
        assert_near(
            found.mean_difference(&floor_with(plain, light).light(0, &[])),
            0.0,
            0.003,
        );
    }
}

#[test]
fn wrap_says_what_lies_past_a_textures_edge() {
    let studio = floor_with("texture = 'edge.png', texture_repeat = [2, 1], unlit = true", "");
    studio.write(
        "edge.png",
        png(16, 1, |x, _| if x < 8 { [0, 0, 0, 255] } else { [255; 4] }),
    );
    for (wrap, expected) in [("repeat", [0.0, 1.0]), ("mirror", [1.0, 0.0]), ("clamp", [1.0, 1.0])] {
        let picture = studio.light(0, &[&format!("object.floor.material.wrap={wrap}")]);
        assert_near(picture.at(40, 32).y, expected[0], 0.01);
        assert_near(picture.at(56, 32).y, expected[1], 0.01);
    }
}

#[test]
fn a_large_texture_shows_its_finest_texels_from_near_and_the_same_from_afar_whatever_came_before() {
    let studio = floor_with("color = [1, 1, 1], unlit = true, texture = 'stripes.png'", "");
    studio.write(
        "stripes.png",
        png(2048, 2048, |x, _| if x % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] }),
    );
    let far = studio.load(&[]);
    let fresh = far.render_on_new_device(0).light;
    // In linear light.
    assert_near(fresh.centre().y, 0.5, 0.01);
    // A texel spans ten pixels.
    let near = studio.load(&["camera.main.position=[0,0.5,0]", "camera.main.focal_length=900"]);
    let row = near.light(0).row(32);
    assert!(
        row.iter().any(|&light| light > 0.85) && row.iter().any(|&light| light < 0.15),
        "{row:?}"
    );
    assert!(far.light(0) == fresh);
}
