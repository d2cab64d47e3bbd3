//! Area lights and IES profiles, against their formulas.

use std::f64::consts::PI;

use crate::testing::*;

fn over_floor(light: &str) -> Studio {
    Studio::new(&format!(
        "{TOP_CAMERA}object.floor = {{ shape = 'plane', size = 40, {MATT} }}
        light.key = {{ position = [0, 1, 0], rotation = [-90, 0, 0], {light} }}"
    ))
}

#[test]
fn an_area_light_lights_the_floor_by_its_form_factor_and_from_one_side() {
    let studio = over_floor("kind = 'area', size = [4, 2], intensity = 1");
    // Four times the form factor under the corner of a rectangle of 2 by 1 (Howell's catalogue, B-3).
    let term = |a: f64, b: f64| a / a.hypot(1.0) * (b / a.hypot(1.0)).atan();
    let rectangle = 4.0 * (term(2.0, 1.0) + term(1.0, 2.0)) / (2.0 * PI);
    let picture = studio.light(0, &[]);
    let close_up = "camera.main.focal_length=1000";
    assert_near(studio.light(0, &[close_up]).centre().y, rectangle, 0.01);
    assert!(picture.at(50, 32).y > 2.0 * picture.at(32, 50).y);

    // r² / (r² + h²).
    let disc = studio.light(0, &["light.key={shape='disc',size=2}", close_up]);
    assert_near(disc.centre().y, 0.5, 0.01);
    studio
        .light(0, &["light.key.rotation=[90,0,0]"])
        .assert_uniform(0.0, 0.0);
}

#[test]
fn an_area_light_shows_in_a_reflection_and_to_the_camera_only_if_asked() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}light.key = {{ kind = 'area', position = [-2, 0, 0], rotation = [0, 180, 0], intensity = 7 }}
        light.behind = {{ kind = 'area', position = [0, 0, 12], size = 3, intensity = 5 }}
        object.chrome = {{ shape = 'box', material = {{ color = [1, 1, 1], roughness = 0, metallic = 1 }} }}"
    ));
    let hidden = studio.light(0, &[]);
    assert_near(hidden.centre().y, 5.0, 0.1);
    assert_near(hidden.at(12, 32).y, 0.0, 1e-6);
    assert_near(
        studio.light(0, &["light.key.camera_visible=true"]).at(12, 32).y,
        7.0,
        1e-3,
    );
}

#[test]
fn a_profile_shapes_a_spot_and_the_light_that_bounces_from_it() {
    let studio = over_floor(&format!(
        "kind = 'spot', profile = 'beam.ies', radius = 0, intensity = {PI}"
    ));
    // It fades from 800 candela straight down to 400 level toward +X, and to none level toward -X.
    studio.write(
        "beam.ies",
        "IESNA91\r\nTILT=NONE\r\n1 -1 1 2 2 1 2 0 0 0\r\n1 1 5\r\n0 90\r\n0 180\r\n800 400\r\n800 0\r\n",
    );
    let picture = studio.light(0, &[]);
    for (column, fade) in [(44, 0.5), (19, 1.0)] {
        let angle = 1.25f64.atan();
        let share = 1.0 - fade * angle / (PI / 2.0);
        assert_near(f64::from(picture.at(column, 32).y) / angle.cos().powi(3), share, 0.02);
    }
    assert_near(studio.light(0, &["light.key.cone=[10,20]"]).at(44, 32).y, 0.0, 1e-6);

    // A card above the lamp has only the floor's light, which an even beam makes brighter.
    let card = format!("object.card={{shape='plane',position=[0,2,0],{MATT}}}");
    let from_below = [&card[..], "camera.main={position=[0,1.5,0],look_at=[0,2,0]}"];
    let shaped = studio.light(0, &from_below).centre().y;
    studio.write("beam.ies", "TILT=NONE\n1 -1 1 2 1 1 2 0 0 0 1 1 5 0 90 0 800 800");
    let even = studio.light(0, &from_below).centre().y;
    assert!(shaped > 0.5 * even && shaped < 0.85 * even, "{shaped} {even}");
}

#[test]
fn a_key_of_another_kind_of_light_is_refused() {
    let studio = over_floor("kind = 'area'");
    studio.assert_refused(&["light.key.radius=1"], &["`radius` means nothing for an area light"]);
    studio.assert_refused(&["light.key.size=[1,2,3]"], &["[width, height]"]);
    studio.assert_refused(
        &["light.key={kind='spot',size=2}"],
        &["`size` means nothing for a spot"],
    );
    studio.write("beam.ies", "a shopping list");
    studio.assert_refused(
        &["light.key={kind='spot',profile='beam.ies'}"],
        &["beam.ies", "not an IES file"],
    );
}
