//! Rain.

use crate::testing::*;

const ONE_DROP: &str = "radius = 0\nrate = [{ t = 0, v = 150, ease = 'step' }, { t = 0.01, v = 0 }]";

fn rain(height: impl Fn(f32, f32) -> f32, keys: &str) -> Studio {
    Studio::on_land(
        33,
        height,
        &format!("camera.main = {{ position = [0, 1, 8] }}\n[rain.storm]\n{keys}"),
    )
}

#[test]
fn a_drop_bounces_to_the_square_of_its_elasticity() {
    let studio = rain(|_, _| 0.0, &format!("position = [0, 3.1, 0]\n{ONE_DROP}"));
    for elasticity in [0.5f64, 0.8] {
        let reports = studio.reports(
            "storm",
            times(0.8, 60.0).map(|time| time + 0.9),
            &[&format!("rain.storm.elasticity={elasticity}")],
        );
        let highest = reports
            .iter()
            .map(|report| vector(&report["centroid"]).y)
            .fold(0.0, f64::max);
        assert_near(highest - 0.1, 3.0 * elasticity * elasticity, 0.05);
    }
}

#[test]
fn a_drop_slides_down_a_slope_by_coulombs_law() {
    let studio = rain(
        |x, _| -0.3 * x,
        &format!("position = [0, 0.11, 0]\nground_drag = 0\nelasticity = 0\n{ONE_DROP}"),
    );
    let speeds: Vec<f64> = studio
        .reports("storm", [1.0, 2.0], &[])
        .iter()
        .map(|report| number(&report["pool_speed"]))
        .collect();
    assert_near(speeds[1] - speeds[0], 9.81 * (0.3 - 0.05) / 1.09f64.sqrt(), 0.03);
}

#[test]
fn a_pool_settles_with_a_volume_in_proportion_to_its_drops() {
    let studio = rain(
        |x, z| 0.5 * x.hypot(z),
        "position = [0, 4, 0]\nradius = 5\nlifetime = 100",
    );
    let volumes = [4500.0, 9000.0].map(|count: f64| {
        let rate = count / 3.0;
        let rate = format!("rain.storm.rate=[{{ t = 0, v = {rate}, ease = 'step' }}, {{ t = 3, v = 0 }}]");
        let report = studio.report("storm", 10.0, &[&rate]);
        assert_eq!(number(&report["count"]), count);
        assert!(number(&report["pool_speed"]) < 0.05, "{report}");
        // A cone's centroid is three quarters of the way up, and this one is twice as wide as it is deep.
        let depth = vector(&report["centroid"]).y / 0.75;
        let pool_volume = std::f64::consts::PI * 4.0 * depth.powi(3) / 3.0;
        pool_volume / count / 0.2f64.powi(3)
    });
    assert_near(volumes[1] / volumes[0], 1.0, 0.15);
    // Spheres that touch fill from 0.71 to 0.87 of a cube each.
    assert_near(volumes[1], 0.79, 0.1);
}

#[test]
fn rain_is_repeatable_lasts_its_lifetime_and_has_two_looks() {
    let studio = rain(
        |x, z| 0.1 * x.hypot(z),
        "position = [0, 3, 0]\nradius = 2\nrate = 3000\nlifetime = 1.5",
    );
    studio.assert_repeatable("storm", 1.2);
    assert_near(number(&studio.report("storm", 3.0, &[])["count"]), 4500.0, 30.0);
    let [dry, liquid, spheres] = ["rate=0", "look=liquid", "look=spheres"].map(|key| {
        let rain = format!("rain.storm.{key}");
        let ground = "terrain.land.material.color=[0.2,0.2,0.2]";
        studio.light(48, &["sky.color=[1,1,1]", ground, "render.samples=2", &rain])
    });
    assert!(liquid.mean_difference(&dry) > 0.003 && spheres.mean_difference(&liquid) > 0.01);
    assert!(spheres.centre().x > spheres.centre().z, "those that fall fast are red");
    studio.assert_refused(&["rain.storm.rate=9e6"], &["over the limit"]);
    studio.assert_refused(&["rain.storm.terrain=lnad"], &["did you mean `land`"]);
}
