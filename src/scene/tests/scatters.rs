//! Scatters: how many stand where, and how their levels of detail agree.

use glam::DVec3;

use crate::{
    snapshot::sampling::Sample,
    testing::{fixtures::png, *},
};

const FILM: &str = "film.size = [400, 400]
    camera.main = { position = [0, 120, 0], rotation = [-90, 0, 0], fov = 60 }
    scatter.trees = { model = 'builtin:pine', density = 0.1, clumping = 0 }\n";

/// Where the copies stand that a frame's middle sample draws, in order of x.
fn feet(studio: &Studio, overrides: &[&str]) -> Vec<DVec3> {
    let snapshot = studio.load(overrides).film.viewing().snapshot(0, &Sample::CENTRE);
    let copies = snapshot.crowds.iter().flat_map(|crowd| crowd.copies());
    let mut feet: Vec<DVec3> = copies
        .filter(|copy| copy.fade.shows_in(0.5))
        .map(|copy| copy.matrix.translation)
        .collect();
    feet.sort_by(|a, b| a.x.total_cmp(&b.x));
    feet
}

/// Level to the west of the middle, and rising at 1 in 2 to the east.
fn hillside(more: &str) -> Studio {
    Studio::on_land(101, |x, _| x.max(0.0) / 2.0, &format!("{FILM}{more}"))
}

#[test]
fn copies_stand_on_the_ground_at_their_density_wherever_the_camera_is() {
    let studio = hillside("");
    let all = feet(&studio, &[]);
    assert_near(all.len() as f64, 1000.0, 25.0);
    for foot in &all {
        assert_near(foot.y, foot.x.max(0.0) / 2.0, 0.15);
    }
    assert_eq!(
        all,
        feet(&studio, &["camera.main.position=[10,60,5]", "camera.main.fov=110"])
    );
    assert_ne!(all, feet(&studio, &["scatter.trees.seed=1"]));
    let clumped = feet(&studio, &["scatter.trees={clumping=1,clump_size=8}"]);
    assert_near(clumped.len() as f64, 1000.0, 90.0);
}

#[test]
fn height_slope_water_paths_and_a_mask_each_keep_them_out() {
    let studio = hillside("path.road.points = [[-50, 0, 10], [50, 0, 10]]\n");
    studio.write("mask.png", png(100, 100, |_, y| [if y < 50 { 255 } else { 0 }; 4]));
    let check = |setting: &str, share: f64, is_allowed: fn(&DVec3) -> bool| {
        let found = feet(&studio, &[setting]);
        assert!(found.iter().all(is_allowed), "{setting}");
        assert_near(found.len() as f64 / 1000.0, share, 0.04);
    };
    check("scatter.trees.height=[5,15]", 0.18, |foot| {
        (5.0..15.0).contains(&foot.y)
    });
    check("scatter.trees.max_slope=20", 0.5, |foot| foot.x < 1.5);
    check("water.lake.level=10", 0.3, |foot| foot.y > 10.0);
    check("scatter.trees={avoid='road',avoid_width=20}", 0.8, |foot| {
        (foot.z - 10.0).abs() >= 10.0
    });
    check("vehicle.car.follow={path='road',speed=1}", 0.94, |foot| {
        (foot.z - 10.0).abs() >= 3.0
    });
    check("scatter.trees.mask='mask.png'", 0.5, |foot| foot.z < 1.0);
}

#[test]
fn copies_of_an_object_cover_the_top_of_a_mesh() {
    let studio = Studio::new(
        "film = { duration = 1, size = [400, 400] }
        camera.main = { position = [0, 30, 0], rotation = [-90, 0, 0], fov = 60 }
        object.ball = { shape = 'sphere', size = 20 }
        object.post = { shape = 'cylinder', size = [0.2, 3, 0.2], position = [99, 0, 0], visible = false }
        scatter.posts = { copy = 'post', on = 'ball', density = 1, clumping = 0, max_slope = 89 }",
    );
    let found = feet(&studio, &[]);
    assert_near(found.len() as f64, 314.0, 15.0);
    assert!(
        found
            .iter()
            .all(|foot| foot.y >= 0.0 && (foot.length() - 10.0).abs() < 0.02)
    );
}

#[test]
fn a_forest_hides_about_as_much_at_each_level_of_detail() {
    for (model, density, distance) in [("pine", 0.01, 60.0), ("broadleaf", 0.006, 60.0), ("bush", 0.4, 8.0)] {
        let studio = Studio::new(&format!(
            "film = {{ duration = 1, size = [256, 256] }}
            render = {{ transparent = true, bounce = false, samples = 4 }}
            sky.color = [1, 1, 1]
            camera.main = {{ look_at = [0, 0, 0], orbit = {{ radius = 1000, elevation = 30 }}, fov = 8 }}
            object.lawn = {{ shape = 'plane', size = {distance}, camera_visible = false }}
            scatter.plants = {{ model = 'builtin:{model}', on = 'lawn', density = {density}, clumping = 0 }}"
        ));
        let covered = |rows: u32| {
            let fov = format!("camera.main.fov={}", distance / 10.0);
            studio.light(0, &[&format!("film.size=[{rows},{rows}]"), &fov]).mean().w
        };
        let areas = [512, 256, 128, 64, 32].map(covered);
        for pair in areas.windows(2) {
            assert!((0.75..1.33).contains(&(pair[0] / pair[1])), "{model}: {areas:?}");
        }
    }
}

#[test]
fn plants_move_only_in_a_wind_and_only_what_is_seen_is_made() {
    let studio = hillside("");
    let leans = |overrides: &[&str]| {
        let snapshot = studio.load(overrides).film.viewing().snapshot(7, &Sample::CENTRE);
        let copies = snapshot.crowds[0].copies();
        copies.iter().map(|copy| copy.matrix.y_axis.normalize()).sum::<DVec3>() / copies.len() as f64
    };
    assert_close(leans(&[]), [0.0, 1.0, 0.0], 1e-9);
    assert!(leans(&["physics.wind=[0,10]"]).z > 0.02);
    assert_eq!(feet(&studio, &["camera.main.position=[0,1e5,0]"]), []);
}

#[test]
fn what_cannot_be_scattered_is_refused() {
    let studio =
        hillside("object.cart = { shape = 'box', position = [{ t = 0, v = [0, 0, 0] }, { t = 1, v = [1, 0, 0] }] }");
    studio.assert_refused(&["scatter.trees.on='cart'"], &["stands still"]);
    studio.assert_refused(&["scatter.trees.on='main'"], &["a terrain or a whole object"]);
    studio.assert_refused(&["scatter.trees.on='trees'"], &["a terrain or a whole object"]);
    studio.assert_refused(&["scatter.trees.model='builtin:oak'"], &["`builtin:pine`"]);
    studio.assert_refused(&["scatter.trees.height=[5,1]"], &["[lowest, highest]"]);
    studio.assert_refused(&["scatter.trees.density=50"], &["would overlap"]);
    studio.assert_refused(&["scatter.trees.avoid='cart'"], &["path"]);
    studio.assert_refused(&["scatter.more={}"], &["`model` or `copy`"]);
}
