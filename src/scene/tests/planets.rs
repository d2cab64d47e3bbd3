//! Places, times and camera moves on a planet.

use glam::{DQuat, DVec3};
use serde_json::Value;

use crate::testing::*;

const MARS_RADIUS: f64 = 3_396_190.0;

fn on(body: &str, more: &str) -> Studio {
    Studio::new(&format!(
        "film.duration = 10\nplanet.body = '{body}'\ncamera.main = {{}}\n{more}"
    ))
}

fn geo(pose: &Value) -> DVec3 {
    DVec3::from(["lat", "lon", "altitude"].map(|key| number(&pose["geo"][key])))
}

fn rotation(pose: &Value) -> DQuat {
    serde_json::from_value(pose["rotation"].clone()).unwrap()
}

fn sun(body: &str, date: &str, [lat, lon]: [f64; 2]) -> [f64; 2] {
    let state = on(
        body,
        &format!("planet.date = {date}\nplanet.origin = {{ lat = {lat}, lon = {lon} }}"),
    )
    .probe(0.0, &[]);
    ["azimuth", "elevation"].map(|key| number(&state["sun"][key]))
}

#[test]
fn the_earths_sun_is_that_of_nrels_example() {
    // Reda and Andreas (2008), table A5.1. Their zenith angle has 0.016° of refraction in it.
    let [azimuth, elevation] = sun("earth", "2003-10-17T12:30:30-07:00", [39.742476, -105.1786]);
    assert_near(azimuth, 194.34024, 0.02);
    assert_near(elevation, 90.0 - 50.11162, 0.03);
}

#[test]
fn the_sun_of_mars_is_that_of_the_mars24_examples() {
    let [azimuth, elevation] = sun("mars", "2000-01-06T00:00:00Z", [0.0, 0.0]);
    assert_near(azimuth, 191.03905, 0.005);
    assert_near(elevation, 90.0 - 154.26182, 0.005);
    let [azimuth, elevation] = sun("mars", "'2004-01-03 13:46:31'", [-14.640, -184.702]);
    assert_near(azimuth, 179.99383, 0.005);
    assert_near(elevation, 90.0 - 151.93895, 0.005);
}

#[test]
fn the_moons_sun_is_overhead_where_meeus_has_it() {
    // Astronomical Algorithms, example 53.a.
    assert_near(sun("moon", "1992-04-11T23:59:01Z", [1.46, 67.89])[1], 90.0, 0.06);
}

#[test]
fn the_date_runs_on_with_scene_time() {
    let studio = on("earth", "planet.date = 2020-03-20T06:00:00Z\nplanet.date_speed = 3600");
    let later = studio.probe(0.0, &["planet.date=2020-03-20T08:00:00Z"]);
    assert_eq!(studio.probe(2.0, &[])["sun"], later["sun"]);
}

#[test]
fn geo_places_a_thing_upright_with_its_minus_z_north() {
    let studio = on(
        "mars",
        "object.east.geo = { lat = 0, lon = 450, altitude = 10 }\nobject.pole.geo = { lat = 90, lon = 0 }",
    );
    let nodes = &studio.probe(0.0, &[])["nodes"];
    assert_close(
        vector(&nodes["east"]["position"]),
        [MARS_RADIUS + 10.0, -MARS_RADIUS, 0.0],
        1e-6,
    );
    assert_close(geo(&nodes["east"]), [0.0, 90.0, 10.0], 1e-6);
    assert_close(rotation(&nodes["east"]) * DVec3::Y, DVec3::X, 1e-12);
    assert_close(rotation(&nodes["east"]) * DVec3::NEG_Z, DVec3::NEG_Z, 1e-12);
    assert_close(
        vector(&nodes["pole"]["position"]),
        [0.0, -MARS_RADIUS, -MARS_RADIUS],
        1e-6,
    );
}

#[test]
fn a_long_move_follows_the_great_circle_and_turns_smoothly_over_a_pole() {
    let keys = "[{ t = 0, v = { lat = 60, lon = 10, altitude = 500 }, ease = 'linear' }, { t = 6, v = { lat = 60, lon = -170, altitude = 500 } }]";
    let studio = on("mars", &format!("object.craft.geo = {keys}"));
    assert_close(
        geo(&studio.probe(1.0, &[])["nodes"]["craft"]),
        [70.0, 10.0, 500.0],
        1e-6,
    );
    assert_close(
        geo(&studio.probe(4.0, &[])["nodes"]["craft"]),
        [80.0, -170.0, 500.0],
        1e-6,
    );
    let states = studio.states(times(6.0, 10.0), &[], &[]);
    for pair in states.windows(2) {
        let [before, after] = [0, 1].map(|index| rotation(&pair[index]["nodes"]["craft"]));
        assert!(before.angle_between(after).to_degrees() < 3.3);
    }
}

#[test]
fn keys_of_longitude_take_the_shorter_way_unless_they_span_a_turn() {
    let halfway = |from: f64, to: f64| {
        let studio = on(
            "moon",
            &format!("object.craft.geo = {{ lat = 0, lon = [{{ t = 0, v = {from} }}, {{ t = 2, v = {to} }}] }}"),
        );
        geo(&studio.probe(1.0, &[])["nodes"]["craft"]).y
    };
    assert_near(halfway(160.0, -170.0), 175.0, 1e-9);
    assert_near(halfway(10.0, 370.0), -170.0, 1e-9);
}

#[test]
fn a_descent_loses_the_same_share_of_its_height_in_each_second() {
    let land = "terrain.land.fractal = { seed = 2 }\nplanet.origin = { lat = 5, lon = 5 }";
    let place = "lat = -40, lon = 170";
    let by_geo = format!(
        "camera.main.geo = [{{ t = 0, v = {{ {place}, altitude = 2e7 }}, ease = 'linear' }}, {{ t = 7, v = {{ {place}, altitude = 2 }} }}]"
    );
    let by_orbit =
        "camera.main.orbit = { elevation = 90, radius = [{ t = 0, v = 2e7, ease = 'linear' }, { t = 7, v = 2 }] }";
    let site = format!("object.site = {{ geo = {{ {place} }}, above = 'land' }}");
    for camera in [format!("{by_geo}\ncamera.main.above = 'land'"), by_orbit.into()] {
        let studio = Studio::new(&format!(
            "film.duration = 10\nplanet.body = 'mars'\n{land}\n{site}\n{camera}\ncamera.main.look_at = 'site'"
        ));
        for (state, second) in studio.states(times(7.0, 1.0), &[], &[]).iter().zip(0..) {
            let site = &state["nodes"]["site"];
            let height = geo(&state["camera"]).z - geo(site).z;
            assert_near(height / (2e7 / 10f64.powi(second)), 1.0, 1e-6);
            // Straight down, north is at the top.
            assert_close(vector(&state["camera"]["up"]), rotation(site) * DVec3::NEG_Z, 1e-6);
        }
    }
}

#[test]
fn the_ground_passes_no_faster_as_a_descent_gets_low() {
    let keys = "[{ t = 0, v = { lat = 0, lon = 0, altitude = 1e6 }, ease = 'linear' }, { t = 6, v = { lat = 0, lon = 10, altitude = 1 } }]";
    let studio = on("mars", &format!("object.craft.geo = {keys}"));
    for state in studio.states(times(5.0, 1.0), &[], &[]) {
        let place = geo(&state["nodes"]["craft"]);
        assert_near((10.0 - place.y) / (place.z - 1.0), 1e-5, 2e-8);
    }
}

#[test]
fn clearance_lifts_a_camera_along_the_vertical_on_the_far_side() {
    let film = "film.duration = 1
        planet.body = 'moon'
        terrain.land.fractal = {}
        object.ground = { geo = { lat = -10, lon = 175 }, above = 'land' }
        camera.main = { geo = { lat = -10, lon = 175, altitude = -9000 }, clearance = 3 }";
    let state = Studio::new(film).probe(0.0, &[]);
    assert_close(
        geo(&state["camera"]),
        geo(&state["nodes"]["ground"]) + DVec3::Z * 3.0,
        1e-5,
    );
}

#[test]
fn near_the_origin_a_position_above_the_land_keeps_its_x_and_z() {
    let studio = on(
        "mars",
        "terrain.land.fractal = { seed = 4 }\nobject.rock = { position = [3000, 2, -500], above = 'land' }",
    );
    let rock = &studio.probe(0.0, &[])["nodes"]["rock"];
    let position = vector(&rock["position"]);
    assert_eq!([position.x, position.z], [3000.0, -500.0]);
    let twin = format!(
        "object.twin={{ geo = {{ lat = {}, lon = {} }}, above = 'land' }}",
        geo(rock).x,
        geo(rock).y
    );
    assert_near(
        geo(rock).z - geo(&studio.probe(0.0, &[&twin])["nodes"]["twin"]).z,
        2.0,
        0.01,
    );
}

#[test]
fn keys_that_need_a_planet_or_clash_with_one_are_refused() {
    let flat = Studio::new("film.duration = 1\ncamera.main = {}");
    flat.assert_refused(
        &["object.a.geo={ lat = 0, lon = 0 }"],
        &["`geo` means nothing without a `[planet]`"],
    );
    flat.assert_refused(
        &["planet.date_speed=2"],
        &["needs a `body` or a `radius`", "without `date`"],
    );
    flat.assert_refused(
        &["planet={ radius = 1000, date = 2020-01-01 }"],
        &["`date` means nothing without `body`"],
    );
    let round = on("mars", "");
    round.assert_refused(&["planet.date=noon"], &["expected a date and a time"]);
    round.assert_refused(&["object.a.geo={ lat = 91, lon = 0 }"], &["91 is outside the range"]);
    round.assert_refused(
        &["terrain.a={ fractal = {}, position = [0, 1, 0] }"],
        &["has no `position`"],
    );
    on(
        "mars",
        "object.a = { geo = { lat = 0, lon = 0 }, position = [0, 0, 0] }",
    )
    .assert_refused(&[], &["together with `geo`"]);
}
