//! Where the surface is, and what stands on it.

use super::land;
use crate::testing::*;

#[test]
fn above_counts_from_the_surface_or_the_nearest_real_sample() {
    let ramp = |x: f32, z: f32| {
        if x > 4.5 && z > 0.5 {
            f32::NAN
        } else {
            100.0 + x + 2.0 * z
        }
    };
    let studio = land(
        21,
        ramp,
        "",
        "camera.main = { above = 'land', position = [1.5, 2, -3.25] }\nobject.a.above = 'land'\nobject.b.parent = 'a'",
    );
    let height = |overrides: &[&str]| studio.locate("b", 0.0, overrides).y;
    assert_at(&studio.probe(0.0, &[])["camera"]["position"], [1.5, 97.0, -3.25]);
    assert_eq!(height(&["object.a.position=[0,1,0]"]), 101.0);
    assert_eq!(height(&["object.a.position=[6,0,8.2]"]), 120.0, "in a hole");
    assert_eq!(height(&["object.a.position=[-500,0,-3]"]), 84.0, "past the edge");
    // The lowest sample is 70, and stays where it is.
    assert_eq!(height(&["terrain.land.exaggeration=0"]), 70.0);
    assert_eq!(height(&["terrain.land.exaggeration=3"]), 160.0);
    assert_eq!(height(&["terrain.land.position=[2,1000,0]"]), 1098.0);
    studio.assert_refused(&["object.a.above=b"], &["not a terrain"]);
}

#[test]
fn a_camera_keeps_its_clearance_and_its_aim() {
    let studio = land(
        21,
        |x, _| x,
        "",
        "camera.main = { look_at = [0, 0, 0], orbit = { radius = 8, azimuth = 90 }, clearance = 2 }",
    );
    let camera = &studio.probe(0.0, &[])["camera"];
    assert_at(&camera["position"], [8.0, 10.0, 0.0]);
    assert_at(
        &camera["forward"],
        (-glam::DVec3::new(8.0, 10.0, 0.0).normalize()).into(),
    );
    assert_at(
        &studio.probe(0.0, &["camera.main.orbit.azimuth=270"])["camera"]["position"],
        [-8.0, 0.0, 0.0],
    );
}

#[test]
fn a_distant_range_does_not_lift_a_camera_that_is_over_other_land() {
    let studio = land(
        21,
        |x, _| x,
        "",
        "terrain.range = { fractal.size = 1000, position = [5000, 400, 0] }
        camera.main = { position = [8, 0, 0], clearance = 2 }",
    );
    assert_at(&studio.probe(0.0, &[])["camera"]["position"], [8.0, 10.0, 0.0]);
}

#[test]
fn a_seed_gives_one_land_of_the_size_asked_for_with_detail_below_its_grid() {
    let point = |index: i32| {
        let x = index % 20 * 50 - 475;
        let z = index / 20 * 50 - 475;
        format!("object.p{index} = {{ above = 'land', position = [{x}, 0, {z}] }}\n")
    };
    let points: String = (0..400).map(point).collect();
    let studio = Studio::new(&format!(
        "camera.main = {{}}\nterrain.land.fractal = {{ seed = 7, size = 1000, height = 120 }}\n{points}"
    ));
    let heights = |overrides: &[&str]| -> Vec<f64> {
        let state = studio.probe(0.0, overrides);
        (0..400).map(|index| position(&state, &format!("p{index}")).y).collect()
    };
    let land = heights(&[]);
    assert!(land.iter().all(|y| (-1.0..121.0).contains(y)));
    assert!(land.iter().any(|&y| y > 70.0) && land.iter().any(|&y| y < 15.0));
    assert!(land == heights(&[]) && land != heights(&["terrain.land.fractal.seed=8"]));
    let smooth = heights(&["terrain.land.detail=0"]);
    let relief: Vec<f64> = land.iter().zip(smooth).map(|(a, b)| (a - b).abs()).collect();
    assert!(relief.iter().all(|&gap| gap < 1.0) && relief.iter().any(|&gap| gap > 0.01));
}
