//! Rippling water.

use crate::testing::*;

fn pond(height: impl Fn(f32, f32) -> f32, keys: &str) -> Studio {
    Studio::on_land(
        65,
        height,
        &format!("camera.main = {{}}\n[water.pond]\nlevel = 1\nresolution = 128\n{keys}"),
    )
}

#[test]
fn a_ring_spreads_at_the_wave_speed_on_any_grid() {
    let studio = pond(|_, _| 0.0, "drops = [{ t = 0, position = [0, 0], radius = 1.5 }]");
    for (speed, resolution) in [(2.0, 128), (2.0, 300), (40.0, 256)] {
        let grid = format!("water.pond={{ wave_speed = {speed}, resolution = {resolution} }}");
        let radii: Vec<f64> = studio
            .reports("pond", [8.0 / speed, 22.0 / speed], &[&grid])
            .iter()
            .map(|report| vector(&report["crest"]).with_y(0.0).length())
            .collect();
        assert_near(radii[1] - radii[0], 14.0, 0.5);
    }
    studio.assert_repeatable("pond", 1.0);
}

#[test]
fn the_shore_keeps_the_energy_in_and_it_halves_in_the_half_life() {
    let studio = pond(
        |x, z| if x.hypot(z) < 6.0 { 0.0 } else { 2.0 },
        "drops = [{ t = 0, position = [1, 0] }]\nhalf_life = 8",
    );
    let energies: Vec<f64> = studio
        .reports("pond", [2.0, 10.0, 18.0], &[])
        .iter()
        .map(|report| number(&report["energy"]))
        .collect();
    for pair in energies.windows(2) {
        assert_near(pair[1] / pair[0], 0.5, 0.03);
    }
}

#[test]
fn no_ripple_crosses_a_wall_thinner_than_a_cell() {
    let studio = pond(
        |x, _| if x == 3.0 { 1.2 } else { 0.0 },
        "drops = [{ t = 0, position = [-4, 0] }]",
    );
    for report in studio.reports("pond", times(9.0, 2.0), &["water.pond.resolution=24"]) {
        assert!(
            vector(&report["crest"]).x < 3.0 && number(&report["energy"]) > 0.0,
            "{report}"
        );
    }
}

#[test]
fn a_car_slows_in_it_and_a_car_and_rain_both_stir_it() {
    let studio = pond(
        |_, _| 0.3,
        "[vehicle.car]\nposition = [-25, 0, 0]\nheading = 90\nthrottle = 1",
    );
    let speed = |overrides: &[&str]| number(&studio.report("car", 3.0, overrides)["speed"]);
    let energy = |overrides: &[&str]| number(&studio.report("pond", 3.0, overrides)["energy"]);
    assert!(speed(&[]) < 0.6 * speed(&["water.pond.level=0"]));
    assert!(energy(&[]) > 0.01);
    assert_eq!(energy(&["vehicle.car.throttle=0"]), 0.0);
    studio.assert_repeatable("pond", 1.5);

    let rainy = pond(|_, _| 0.0, "[rain.shower]\nposition = [0, 4, 0]\nrate = 200");
    assert!(number(&rainy.report("pond", 2.0, &[])["energy"]) > 0.0);
    // Only those that have not yet fallen 3 m are left.
    let falling = number(&rainy.report("shower", 2.0, &[])["count"]);
    assert_near(falling, 200.0 * (6.0f64 / 9.81).sqrt(), 4.0);
    rainy.assert_repeatable("pond", 1.5);
}

#[test]
fn it_mirrors_by_fresnel_darkens_with_depth_and_is_blue_from_within() {
    let studio = Studio::on_land(
        65,
        |_, _| 0.0,
        "sky.color = [0, 0, 0]\nrender = { bounce = false, samples = 2 }
        terrain.land.material = { color = [0, 0, 0], specular = 0 }
        water.pond = { level = 1, breeze = 0, resolution = 16, color = [0, 0, 0] }
        camera.main = { position = [0, 5, 10], look_at = [0, 1, 0], fov = 10 }
        object.card = { shape = 'box', size = [4, 4, 0.01], position = [0, 5, -10], \
            material = { color = [1, 1, 1], unlit = true } }",
    );
    // Fresnel's equations give 0.115 at 68.2°.
    assert_near(studio.light(0, &[]).centre().y, 0.115, 0.004);
    assert_eq!(studio.light(0, &["object.card.position=[5,5,-10]"]).centre().y, 0.0);

    let above = "camera.main.position=[0,30,0]";
    let glowing_bed = "terrain.land.material.emission=[1,1,1]";
    for depth in [1.0f64, 4.0] {
        let picture = studio.light(0, &[above, glowing_bed, &format!("water.pond.level={depth}")]);
        // There and back, less the surface's 2% and the darkening of wet ground.
        assert_near(picture.centre().y, 0.98 * 0.7 * (-2.0 * depth / 4.0).exp(), 0.01);
    }
    let submerged = [
        "water.pond.level=9",
        "camera.main.look_at=card",
        "water.pond.clarity=20",
    ];
    let within = studio.light(0, &submerged).centre();
    assert_near(within.y, (-24.0f64 / 20.0).exp(), 0.01);
    assert!(within.z > within.y && within.y > 3.0 * within.x);
}
