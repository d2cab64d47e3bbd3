//! Emitters against kinematics, and their smoke against Beer's law.

use std::f64::consts::PI;

use crate::testing::*;

const FILM: &str = "camera.main = {}\n";

#[test]
fn the_count_is_the_rate_times_the_mean_life_and_the_wind_carries_them() {
    let studio = Studio::new(&format!(
        "{FILM}physics.wind = [3, 0]
        emitter.snow = {{ look = 'snow', rate = 2000, lifetime = 5, turbulence = 0, spread = 0 }}"
    ));
    assert_eq!(studio.report("snow", 0.0, &[])["count"], 0);
    assert_near(number(&studio.report("snow", 1.0, &[])["count"]), 2000.0, 2.0);
    let report = studio.report("snow", 10.0, &[]);
    // Lives are even from 3 to 5 s, so the mean age is E[L²] / 2 E[L].
    assert_near(number(&report["count"]), 8000.0, 80.0);
    let age = (16.0 + 1.0 / 3.0) / 8.0;
    assert_close(vector(&report["centroid"]), [3.0 * (age - 0.28), -age, 0.0], 0.1);
    studio.assert_repeatable("snow", 3.0);
}

#[test]
fn dust_is_left_behind_on_the_ground_only_by_what_moves_near_it() {
    let studio = Studio::on_land(
        101,
        |_, _| 0.0,
        &format!(
            "{FILM}object.sled.position = [{{ t = 1, v = [0, 0.1, 0], ease = 'linear' }}, {{ t = 5, v = [40, 0.1, 0] }}]
            emitter.dust = {{ parent = 'sled', on = 'land', full_speed = 5 }}"
        ),
    );
    assert_eq!(studio.report("dust", 0.9, &[])["count"], 0);
    let centroid = vector(&studio.report("dust", 5.0, &[])["centroid"]);
    assert!((25.0..32.0).contains(&centroid.x) && centroid.y > 0.0, "{centroid}");
    assert_eq!(
        studio.report("dust", 5.0, &["emitter.dust.position=[0,1,0]"])["count"],
        0
    );
}

#[test]
fn smoke_hides_and_shades_by_the_area_of_its_particles_however_few_each_sample_draws() {
    let smoke = "emitter.smoke = { look = 'smoke', position = [0, 5, 0], size = [12, 0, 12], radius = 0, rate = 3000, lifetime = 1, \
        start = -2, particle_size = [0.5, 0.5], velocity = [0, 0, 0], spread = 0, rise = 0, turbulence = 0, color = [0, 0, 0], density = 2.625 }";
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}render.bounce = false\n{smoke}
        object.floor = {{ shape = 'plane', size = 100, material = {{ color = [1, 1, 1], unlit = true }} }}"
    ));
    // A particle's profile covers a third of its disc, and its opacity has a mean of about 0.52 of its peak over its life.
    let optical_depth = 2400.0 / 144.0 * PI * 0.25 * 0.25 * 1.04 / 3.0 * 0.42 * 0.52;
    let seen = f64::from(studio.light(0, &[]).mean().y);
    assert_near(-seen.ln(), optical_depth, 0.03);
    let sunlit = [
        "light.sun={kind='sun',elevation=90,intensity=3.14159}",
        "object.floor.material={unlit=false,specular=0}",
    ];
    assert_near(studio.light(0, &sunlit).mean().y, seen * seen, 0.04);
}

#[test]
fn sparks_glow_in_the_dark_and_keys_that_mean_nothing_are_refused() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}sky.color = [0, 0, 0]\nemitter.fire = {{ look = 'sparks', start = -1 }}"
    ));
    let mean = studio.light(0, &[]).mean();
    assert!(mean.x > 2.0 * mean.y && mean.y > mean.z && mean.z > 0.0, "{mean}");
    assert_near(
        studio.light(0, &["emitter.fire.brightness=2"]).mean().x / mean.x,
        2.0,
        0.01,
    );
    studio.assert_refused(&["emitter.fire.reach=2"], &["`reach`", "`on`"]);
    studio.assert_refused(&["emitter.fire={look='dust',brightness=2}"], &["`brightness`"]);
    studio.assert_refused(&["emitter.fire.rate=5e6"], &["limit"]);
}
