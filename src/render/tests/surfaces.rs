//! Presets, bevels, leaves, and what covers ground and water.

use crate::testing::*;

const BOUNCELESS: &str = "render.bounce = false\n";
const SUN: &str = "render.bounce = false\nlight.sun = { kind = 'sun', elevation = 90, intensity = 3.14159 }\n";

#[test]
fn a_preset_keeps_its_size_in_metres_and_takes_a_colour() {
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}{SUN}object.floor = {{ shape = 'plane', size = 20, material = {{ preset = 'wood', specular = 0 }} }}"
    ));
    let small = studio.light(0, &[]);
    let large = studio.light(0, &["object.floor={size=[30,50],scale=2}"]);
    assert!(large.mean_difference(&small) < 1e-3);
    for preset in [
        "concrete",
        "plaster",
        "wood",
        "tile",
        "carpet",
        "asphalt",
        "painted-metal",
    ] {
        let setting = format!("object.floor.material={{preset='{preset}',wear=0,color=[0.2,0.2,0.2]}}");
        assert_near(studio.light(0, &[&setting]).mean().y, 0.2, 0.025);
    }
    studio.assert_refused(&["object.floor.bevel=0.1"], &["`bevel`", "box"]);
    studio.assert_refused(
        &["object.man={model='builtin:humanoid',material.preset='wood'}"],
        &["only shapes"],
    );
    studio.assert_refused(&["object.box={shape='box',material.wear=1}"], &["`wear`", "`preset`"]);
}

#[test]
fn a_bevel_takes_its_corners_off_a_box() {
    let studio = Studio::new(&format!(
        "camera.main = {{ position = [0, 1000, 0], rotation = [-90, 0, 0], fov = 0.3 }}
        {SUN}render.transparent = true\nobject.box = {{ shape = 'box', size = [4, 3, 2.5] }}"
    ));
    let share = studio.light(0, &["object.box.bevel=1"]).mean().w / studio.light(0, &[]).mean().w;
    // Its four corners make a polygon of 16 sides.
    let corners = 8.0 * 22.5f64.to_radians().sin();
    assert_near(share, 1.0 - (4.0 - corners) / 10.0, 0.01);
}

#[test]
fn a_translucent_sheet_glows_with_the_sun_behind_it_and_gives_no_more_than_it_gets() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}render.bounce = false
        light.sun = {{ kind = 'sun', azimuth = 0, elevation = 0, intensity = 3.14159 }}
        object.leaf = {{ shape = 'plane', size = 4, rotation = [90, 0, 0], material = {{ color = [0.1, 0.7, 0], specular = 0 }} }}"
    ));
    assert_eq!(studio.light(0, &[]).centre().y, 0.0);
    assert_near(
        studio.light(0, &["object.leaf.material.translucent=true"]).centre().y,
        0.3,
        0.005,
    );
}

#[test]
fn snow_lies_above_its_line_and_lower_in_the_shade_and_wet_ground_is_darker() {
    // A ridge that runs east and west.
    let film = format!(
        "film.size = [64, 64]\n{SUN}terrain.land.material = {{ color = [1, 1, 1], specular = 0 }}
        camera.main = {{ position = [0, 3000, 0], rotation = [-90, 0, 0], fov = 1.8 }}"
    );
    let studio = Studio::on_land(101, |_, z| 25.0 - z.abs() / 2.0, &film);
    let bare = studio.light(0, &[]);
    let covered = studio.light(0, &["terrain.land={snow_line=15,soil=1}"]);
    let is_snow = |y: u32| covered.row(y).iter().sum::<f64>() / 64.0 > 0.45;
    let [north, south] = [0..32, 32..64].map(|rows| rows.filter(|&y| is_snow(y)).count());
    // The line is 20 m, or 13.6 rows, from the crest.
    assert!(north > south + 2 && (north + south).abs_diff(27) < 5, "{north} {south}");
    let wet = studio.light(0, &["terrain.land.wetness=1"]);
    assert!((0.45..0.6).contains(&(wet.mean().y / bare.mean().y)));
}

#[test]
fn caustics_move_light_about_on_the_bed_and_foam_whitens_only_the_shore() {
    let film = format!(
        "{BOUNCELESS}film.size = [160, 160]
        light.sun = {{ kind = 'sun', elevation = 50 }}
        terrain.land.material = {{ color = [0.2, 0.2, 0.2], specular = 0 }}
        water.lake = {{ level = 1, resolution = 16, clarity = 100, breeze = 0, foam = 0, caustics = 0 }}
        camera.main = {{ position = [-10, 12, 0], rotation = [-90, 0, 0], fov = 25 }}"
    );
    let studio = Studio::on_land(41, |x, _| x.max(0.0) / 5.0, &film);
    let plain = studio.light(0, &[]);
    let netted = studio.light(0, &["water.lake.caustics=1"]);
    assert_near(netted.mean().y / plain.mean().y, 1.0, 0.08);
    assert!(netted.mean_difference(&plain) > 0.2 * f64::from(plain.mean().y));
    let foaming = "water.lake.foam=1";
    assert!(studio.light(0, &[foaming]).mean_difference(&plain) < 1e-4);
    let at_shore = "camera.main.position=[4.5,12,0]";
    let breeze = "water.lake.breeze=0.1";
    assert!(
        studio.light(0, &[at_shore, breeze, foaming]).mean().y > 1.02 * studio.light(0, &[at_shore, breeze]).mean().y
    );
}
