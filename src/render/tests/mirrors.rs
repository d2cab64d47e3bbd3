//! Mirrors, against scenes that are really mirrored.

use crate::testing::*;

/// A mirrored copy is a child of a group with a negative scale.
fn set(flip: i32) -> String {
    format!(
        "object.set.scale = [1, 1, {flip}]
        object.floor = {{ parent = 'set', shape = 'plane', size = 12, position = [0, -1, 6.01] }}
        object.cone = {{ parent = 'set', shape = 'cone', position = [-1, -0.5, 3], \
            material = {{ color = [1, 0.2, 0.1], roughness = 0.3 }} }}
        object.ball = {{ parent = 'set', shape = 'sphere', \
            position = [{{ t = 0.4, v = [0, 0, 2] }}, {{ t = 0.6, v = [2, 0, 2] }}] }}
        object.flag = {{ parent = 'set', model = 'flag.gltf', position = [1, 1.5, 4], rotation = [0, 180, 0], \
            clips = [{{ name = 'Reach' }}] }}
        light.lamp = {{ parent = 'set', kind = 'spot', position = [-2, 2, 1], look_at = 'cone' }}
        light.sun = {{ kind = 'sun', azimuth = 90, elevation = 40 }}
        sky.color = [0.1, 0.2, 0.3]\n"
    )
}

#[test]
fn a_mirror_shows_the_scene_as_if_it_were_really_mirrored() {
    // With more samples, the twin's blur would be smoothed, and the mirror's would not.
    let camera = "camera.main = { position = [0.3, 0.5, 0.5], look_at = [0, 0, -3], fov = 60, fstop = 0.5 }
        render = { bounce = false, samples = 3 }\n";
    let studio = Studio::new(&format!("{camera}{}", set(-1)));
    studio.write("flag.gltf", Gltf::square().skinned().text());
    let twin = studio.light(12, &["film.size=[128,128]"]);
    let hidden = "object.behind = { shape = 'box', position = [0, 0, -1], material.emission = [9, 0, 0] }
        mirror.wall.size = [6, 6]";
    studio.film(&format!("{camera}{}{hidden}", set(1)));
    let reflected = studio.light(12, &["film.size=[128,128]"]);
    assert_near(reflected.mean_difference(&twin), 0.0, 0.002);
    let without_mirror = studio.light(12, &["film.size=[128,128]", "mirror.wall.visible=false"]);
    assert!(without_mirror.mean_difference(&twin) > 0.1);
}

#[test]
fn terrain_and_the_sky_show_in_a_floor_mirror() {
    let land = "sky.preset = 'earth'
        terrain.land = { fractal = { seed = 7, size = 2000, height = 600 }, position = [0, 0, -1500] }
        render.bounce = false\n";
    let studio = Studio::new(&format!(
        "{land}camera.main = {{ position = [0, -0.1, 0], rotation = [15, 0, 0], fov = 24 }}"
    ));
    let twin = Picture(image::imageops::flip_vertical(&studio.light(0, &[]).0));
    studio.film(&format!(
        "{land}camera.main = {{ position = [0, 0.1, 0], rotation = [-15, 0, 0], fov = 24 }}
        mirror.pool = {{ size = [9, 9], rotation = [-90, 0, 0] }}"
    ));
    assert_near(studio.light(0, &[]).mean_difference(&twin), 0.0, 0.004);
}

#[test]
fn a_mirror_is_tinted_bounded_hidden_by_what_is_before_it_and_matt_behind() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}sky.color = [1, 1, 1]
        mirror.wall = {{ size = [4, 2], tint = [0.2, 0.4, 0.6], \
            position = [{{ t = 0, v = [0, 0, 0] }}, {{ t = 0.5, v = [0, 2, 0] }}] }}
        object.card = {{ shape = 'box', size = [1, 1, 0.01], position = [1, 0, 0.1], \
            material = {{ color = [0, 0, 0], unlit = true }} }}"
    ));
    let picture = studio.light(0, &["render.shutter=0"]);
    for (x, green) in [(9, 1.0), (14, 0.4), (32, 0.4), (42, 0.0), (54, 1.0)] {
        assert_near(picture.at(x, 32).y, green, 0.001);
    }
    assert_near(studio.light(20, &[]).at(32, 12).z, 0.6, 0.001);
    assert_near(
        studio.light(20, &["mirror.wall.rotation=[0,180,0]"]).at(32, 12).z,
        0.3,
        0.01,
    );
    assert_eq!(studio.light(20, &["render.transparent=true"]).at(32, 12).w, 1.0);
}

#[test]
fn mirrors_see_each_other_to_the_stated_depth() {
    // The middle ray is 45° off, and meets a mirror every two metres until it leaves for the sky after three.
    let studio = Studio::new(
        "camera.main = { rotation = [0, -45, 0], fov = 2 }
        sky.color = [1, 1, 1]
        render.bounce = false
        mirror.north = { size = [12, 2], position = [0, 0, -1], tint = [1, 0.9, 1] }
        mirror.south = { size = [12, 2], position = [0, 0, 1], rotation = [0, 180, 0], tint = [1, 0.8, 1] }",
    );
    assert_near(studio.light(0, &[]).centre().y, 0.9 * 0.8 * 0.9, 0.002);
    assert_near(
        studio.light(0, &["render.mirror_depth=2"]).centre().y,
        0.9 * 0.8 * 0.9 * 0.5,
        0.002,
    );
}

#[test]
fn a_mirror_out_of_view_draws_nothing() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}object.ball.shape = 'sphere'\nmirror.wall = {{ position = [9, 0, 0] }}"
    ));
    let views = |overrides: &[&str]| studio.load(overrides).render(0).counts.reflections;
    assert_eq!([views(&[]), views(&["mirror.wall.position=[2,0,0]"])], [0, 1]);
}
