//! The layers that `--passes` adds.

use crate::testing::*;

/// A card that moves 2 pixels right and 1 up a frame, before a wall that covers the picture's upper half.
const SCENE: &str = "object.'wall é' = { shape = 'plane', size = [40, 20], rotation = [90, 0, 0], \
        position = [0, 10, -5], material = { color = [0, 0, 0], unlit = true } }
[object.bunny]
shape = 'plane'
size = 2
rotation = [90, 0, 0]
material = { color = [1, 1, 1], unlit = true }
position = [{ t = 0, v = [-2.4, -1.2, 0], ease = 'linear' }, { t = 1, v = [2.4, 1.2, 0] }]";

#[test]
fn depth_normal_and_motion_come_from_the_centre_sample() {
    let studio = Studio::new(&format!("{FRONT_CAMERA}{SCENE}"));
    let layers = studio.load(&[]).layers(12, &[Aov::Depth, Aov::Normal, Aov::Motion]);
    let depths = &layers.channels["Z"];
    let is_unblended = |z: &f32| [10.0, 15.0, 1e10].iter().any(|plane| (z / plane - 1.0).abs() < 1e-5);
    assert!(depths.iter().all(is_unblended));
    assert_eq!(depths.iter().filter(|&&z| z < 11.0).count(), 400);
    let assert_channel = |channel: &str, card: f64, wall: f64, sky: f64| {
        assert_near(layers.at(channel, 32, 32), card, 0.01);
        assert_near(layers.at(channel, 2, 2), wall, 0.01);
        assert_near(layers.at(channel, 2, 60), sky, 0.01);
    };
    assert_channel("normal.Z", 1.0, 1.0, 0.0);
    assert_channel("normal.Y", 0.0, 0.0, 0.0);
    assert_channel("motion.X", 2.0, 0.0, 0.0);
    assert_channel("motion.Y", -1.0, 0.0, 0.0);

    // A pan of 0.01 radians a frame to the left moves the sky one pixel right. Normals stay in the world.
    let pan = "camera.main.rotation=[{ t = 0, v = [0, -6.875, 0], ease = 'linear' }, { t = 1, v = [0, 6.875, 0] }]";
    let film = studio.load(&[pan, "object.bunny.rotation=[60,0,0]"]);
    let layers = film.layers(12, &[Aov::Normal, Aov::Motion]);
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
    let layers = studio.load(&[]).layers(12, &[Aov::Motion]);
    // Half way along the stretched square, half of its edge's 10 pixels a second.
    assert_near(layers.at("motion.X", 34, 32), 5.0 / 24.0, 0.005);
}

#[test]
fn a_cryptomatte_has_each_objects_exact_share_of_each_pixel() {
    let studio = Studio::new(&format!("{FRONT_CAMERA}{SCENE}"));
    let layers = studio.load(&[]).layers(12, &[Aov::Id]);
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
