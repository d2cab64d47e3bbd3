//! Dissolves, and shots from other timelines.

use std::sync::Arc;

use crate::testing::*;

/// Red until 1 s, and then a dissolve of a second to a timeline whose blue is its own time.
fn two_scenes() -> Studio {
    let studio = Studio::new(
        "film = { duration = 3, fps = 10 }\nrender.samples = 1
        shot = [{ film = 'red.toml' }, { film = 'scenes/blue.toml', start = 1, from = 2, dissolve = 1 }]",
    );
    studio.write(
        "red.toml",
        "film.duration = 1\ncamera.main = {}\nsky.color = [0.4, 0, 0]\nrender.exposure = 1",
    );
    studio.write(
        "scenes/blue.toml",
        "film = { duration = 9, fps = 24 }\ntime.speed = 0.5\ncamera.far.position = [0, 0, 7]
        sky.color = [{ t = 0, v = [0, 0, 0], ease = 'linear' }, { t = 5, v = [0, 0, 1] }]",
    );
    studio
}

#[test]
fn a_dissolve_mixes_linear_light_from_each_timelines_own_clock_and_exposure() {
    let studio = two_scenes();
    let film = studio.load(&[]);
    for (frame, expected) in [(10, [0.8, 0.0, 0.0]), (15, [0.4, 0.0, 0.125]), (20, [0.0, 0.0, 0.3])] {
        assert_close(film.light(frame).centre().truncate().as_dvec3(), expected, 1e-3);
    }
}

#[test]
fn the_outgoing_camera_runs_on_beneath_a_dissolve() {
    let studio = Studio::new(
        "film = { duration = 2, fps = 10 }\nrender.samples = 1\nshot = [{ camera = 'a' }, { camera = 'b', start = 1, dissolve = 1 }]
        object.card = { shape = 'box', size = [1, 99, 0.01], material = { unlit = true, color = [1, 1, 1] } }
        camera.a = { focal_length = 56.25, position = [{ t = 0, v = [0, 0, 10], ease = 'linear' }, { t = 2, v = [2, 0, 10] }] }
        camera.b.position = [0, 0, -10]",
    );
    let moments = studio.light(15, &[]).moments();
    assert_near(moments.centroid, 32.0 - 15.0, 0.1);
    assert_near(moments.total, 0.5 * 640.0, 1.0);
    studio.assert_refused(&["shot.1.dissolve=1.5"], &["longer than the shot"]);
    studio.assert_refused(&["shot.0.dissolve=0.5"], &["first shot"]);
}

#[test]
fn a_scene_keeps_its_grade_under_the_films_and_set_changes_it() {
    let studio = two_scenes();
    let red = |overrides: &[&str]| studio.load(overrides).png(0).mean().x;
    assert_near(
        red(&[
            "shot.0.set=['sky.color=#808080','render.exposure=0','grade.gain=0.5']",
            "grade.lift=0.5",
        ]),
        0.625,
        0.005,
    );
}

#[test]
fn probe_reports_the_timeline_that_shows() {
    let state = two_scenes().probe(1.5, &[]);
    assert_eq!(
        [&state["shot"], &state["camera"]["name"], &state["dissolve"]["from"]],
        ["blue", "far", "red"]
    );
    assert_eq!(
        [
            &state["time"],
            &state["film"]["time"],
            &state["scene_time"],
            &state["dissolve"]["progress"]
        ],
        [1.5, 2.5, 1.25, 0.5]
    );
}

#[test]
fn a_timeline_is_held_only_while_it_shows_and_must_not_change_meanwhile() {
    let studio = two_scenes();
    let film = studio.load(&[]);
    let red = Arc::downgrade(&film.film.shots.nested_films().next().unwrap().hold().unwrap());
    film.light(19);
    assert!(red.upgrade().is_some());
    film.light(20);
    assert!(red.upgrade().is_none());
    studio.write("red.toml", "film.duration = 1\ncamera.main = {}");
    let error = crate::scene::composite::Composite::new(&film.film.viewing(), 0)
        .err()
        .unwrap();
    assert_contains(&error.to_string(), &["red.toml", "changed"]);
}

#[test]
fn a_fault_in_a_scene_names_that_file_and_a_circle_is_refused() {
    let studio = two_scenes();
    studio
        .write("red.toml", "film.duration = 1\ncamera.main.fob = 1")
        .assert_refused(&[], &["red.toml:2", "`fov`"]);
    let many: Vec<String> = (0..60)
        .map(|start| {
            format!(
                "{{ film = 'red.toml', start = {start}, set = ['film.duration={}'] }}",
                99 + start
            )
        })
        .collect();
    studio
        .write("red.toml", format!("film.duration = 99\nshot = [{}]", many.join(",")))
        .assert_refused(&[], &["in a circle"]);
    studio.assert_refused(&["shot.0.film=lost.toml"], &["lost.toml"]);
}
