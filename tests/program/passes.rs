//! The layers that `--passes` adds.

use std::collections::HashMap;

use exr::prelude::{AttributeValue, read_first_flat_layer_from_file};

use crate::{fixtures::Gltf, studio::*};

pub struct Layers {
    channels: HashMap<String, Vec<f32>>,
    pub manifest: serde_json::Value,
}

impl Layers {
    pub fn render(studio: &Studio, flags: &str) -> Self {
        studio.render(&format!("--frames 12 -o out {flags}"));
        Self::read(studio)
    }

    fn read(studio: &Studio) -> Self {
        let layer = read_first_flat_layer_from_file(studio.path("out/frame_00012.exr"))
            .unwrap()
            .layer_data;
        let manifest = match layer.attributes.other.get(b"cryptomatte/3ae39a5/manifest".as_slice()) {
            Some(AttributeValue::Text(text)) => serde_json::from_slice(text.as_slice()).unwrap(),
            _ => serde_json::Value::Null,
        };
        let channels = layer
            .channel_data
            .list
            .iter()
            .map(|channel| (channel.name.to_string(), channel.sample_data.values_as_f32().collect()));
        Self {
            channels: channels.collect(),
            manifest,
        }
    }

    pub fn at(&self, channel: &str, x: usize, y: usize) -> f32 {
        self.channels[channel][y * 64 + x]
    }
}

/// A card that moves 2 pixels right and 1 up a frame, before a wall that covers the picture's upper half.
const SCENE: &str = "object.'wall é' = { shape = 'plane', size = [40, 20], rotation = [90, 0, 0], position = [0, 10, -5], material = { color = [0, 0, 0], unlit = true } }
[object.bunny]
shape = 'plane'
size = 2
rotation = [90, 0, 0]
material = { color = [1, 1, 1], unlit = true }
position = [{ t = 0, v = [-2.4, -1.2, 0], ease = 'linear' }, { t = 1, v = [2.4, 1.2, 0] }]";

#[test]
fn depth_normal_and_motion_come_from_the_centre_sample() {
    let studio = Studio::new(&format!("{FRONT_CAMERA}{SCENE}"));
    let layers = Layers::render(&studio, "--passes depth,normal,motion");
    assert!(
        layers.channels["Z"]
            .iter()
            .all(|z| [10.0, 15.0, 1e10].iter().any(|plane| (z / plane - 1.0).abs() < 1e-5))
    );
    assert_eq!(layers.channels["Z"].iter().filter(|&&z| z < 11.0).count(), 400);
    for (channel, card, wall, sky) in [
        ("normal.Z", 1.0, 1.0, 0.0),
        ("normal.Y", 0.0, 0.0, 0.0),
        ("motion.X", 2.0, 0.0, 0.0),
        ("motion.Y", -1.0, 0.0, 0.0),
    ] {
        [(32, 32, card), (2, 2, wall), (2, 60, sky)]
            .iter()
            .for_each(|&(x, y, expected)| assert_near(layers.at(channel, x, y), expected, 0.01));
    }
    // A pan of 0.01 radians a frame to the left moves the sky one pixel right. Normals stay in the world.
    let pan =
        "--set 'camera.main.rotation=[{ t = 0, v = [0, -6.875, 0], ease = \"linear\" }, { t = 1, v = [0, 6.875, 0] }]'";
    let layers = Layers::render(
        &studio,
        &format!("--passes motion,normal {pan} --set object.bunny.rotation=[60,0,0]"),
    );
    assert_near(layers.at("motion.X", 32, 60), 1.0, 0.01);
    assert_near(layers.at("normal.Y", 32, 32), 0.5, 0.001);
    assert!(!layers.channels.contains_key("Z"));
}

#[test]
fn motion_follows_a_skin() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}object.a = {{ model = 'a.gltf', clips = [{{ name = 'Reach' }}] }}"
    ));
    studio.write("a.gltf", Gltf::square().skinned().text());
    // Half way along the stretched square, half of its edge's 10 pixels a second.
    assert_near(
        Layers::render(&studio, "--passes motion").at("motion.X", 34, 32),
        5.0 / 24.0,
        0.005,
    );
}

#[test]
fn a_cryptomatte_has_each_objects_exact_share_of_each_pixel() {
    let layers = Layers::render(&Studio::new(&format!("{FRONT_CAMERA}{SCENE}")), "--passes id");
    // The specification's own example.
    assert_eq!(layers.manifest["bunny"], "13851a76");
    assert!(layers.manifest["wall é"].is_string());
    assert!(layers.channels["G"].iter().any(|&share| share > 0.1 && share < 0.9));
    for pixel in 0..64 * 64 {
        let value = |channel: &str| layers.channels[&format!("CryptoObject00.{channel}")][pixel];
        let matte: f32 = [("R", "G"), ("B", "A")]
            .iter()
            .filter(|(id, _)| value(id).to_bits() == 0x1385_1a76)
            .map(|(_, share)| value(share))
            .sum();
        assert_eq!(matte, layers.channels["G"][pixel]);
        assert!(value("G") >= value("A"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn opengl_tells_a_metre_apart_at_five_kilometres() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}object.card = {{ shape = 'box', size = [500, 500, 2], position = [0, 0, -4991] }}
        object.wall = {{ shape = 'box', size = [9000, 9000, 2], position = [0, 0, -4992] }}"
    ));
    let mut render = studio.command("render film.toml --frames 12 -o out --draft --passes depth --adapter opengl");
    Run::of(render.env("MESA_EXTENSION_OVERRIDE", "+GL_ARB_color_buffer_float")).ok();
    let layers = Layers::read(&studio);
    assert_near(layers.at("Z", 32, 32), 5000.0, 0.05);
    assert_near(layers.at("Z", 2, 2), 5001.0, 0.05);
}
