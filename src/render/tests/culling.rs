//! Culling, and the debug views.

use crate::testing::*;

#[test]
fn culling_changes_no_pixel_with_shadows_and_a_mirror_that_reach_out_of_view() {
    let film = "film.size = [160, 120]\nrender.samples = 4
        camera.main = { position = [1, 3, 1], look_at = [1, 0, -3], fov = 30 }
        sky.color = [0.1, 0.1, 0.1]
        light.sun = { kind = 'sun', azimuth = 100, elevation = 12 }
        light.lamp = { kind = 'spot', position = [-15, 3, -3], look_at = [1, 0, -3], cone = [10, 20], intensity = 2000 }
        mirror.wall = { size = [1, 2], position = [1.5, 0.6, -3.6], rotation = [-20, 0, 0] }
        object.floor = { shape = 'plane', size = 400 }
        object.walker.grid = { count = [24, 24], spacing = [4.3, 5.9], phase = 1, turn = 180, scatter = 1 }
        object.leg = { parent = 'walker', shape = 'capsule', size = [0.4, 5, 0.4], \
            rotation = { repeat = 'bounce', keys = [{ t = 0, v = [-30, 0, 0] }, { t = 1, v = [30, 0, 0] }] } }";
    let studio = Studio::new(film);
    let film = studio.load(&[]);
    let culled = film.render(3);
    let counts = culled.counts;
    assert!(counts.drawn < 12 && counts.drawn + counts.culled == 578, "{counts:?}");
    let unculled = studio.load(&["render.culling=false"]).render_on_new_device(3);
    assert!(culled.light == unculled.light);
    let fewer = studio.light(3, &["object.walker.grid.count=[3,3]"]);
    assert!(culled.light.mean_difference(&fewer) > 0.005);
    // A crowd can be drawn into the AOVs too.
    film.layers(3, &[Aov::Motion, Aov::Id]);
}

/// Returns how many instances the camera's view has drawn.
fn drawn_with_no_pixel_changed(studio: &Studio, overrides: &[&str]) -> usize {
    let culled = studio.load(overrides).render(0);
    let unculled = studio.load(&[overrides, &["render.culling=false"]].concat()).render(0);
    assert!(culled.light == unculled.light, "{overrides:?}");
    culled.counts.drawn
}

#[test]
fn what_walls_hide_is_culled_and_what_a_slit_or_a_clear_wall_shows_is_not() {
    let studio = Studio::new(
        "film.size = [160, 120]\nrender.samples = 4\nsky.color = [1, 1, 1]
        camera.main = { position = [0, 1, 6], look_at = [0, 1, 0] }
        light.sun = { kind = 'sun', azimuth = 20, elevation = 30 }
        light.lamp = { kind = 'spot', position = [1, 2, 5], look_at = [0, 1, -9], intensity = 90 }
        object.floor = { shape = 'plane', size = 400 }
        object.left = { shape = 'box', size = [9, 9, 0.2], position = [-4.5, 4, 0] }
        object.right = { shape = 'box', size = [9, 9, 0.2], position = [4.5, 4, 0] }
        object.ball = { shape = 'sphere', position = [0, 0.5, -40], material.color = [1, 0, 0], \
            grid = { count = [47, 47], spacing = [1.2, 1.2] } }",
    );
    assert_eq!(drawn_with_no_pixel_changed(&studio, &[]), 3);
    // A quarter of a pixel wide.
    let slit = ["object.right.position=[4.51,4,0]"];
    drawn_with_no_pixel_changed(&studio, &slit);
    assert!(studio.light(0, &slit).mean_difference(&studio.light(0, &[])) > 1e-4);
    let doorway = drawn_with_no_pixel_changed(&studio, &["object.right.position=[5,4,0]"]);
    assert!((100..800).contains(&doorway), "{doorway}");
    assert!(drawn_with_no_pixel_changed(&studio, &["object.right.material.opacity=0.5"]) > 600);
}

#[test]
fn what_hills_hide_is_culled_and_no_pole_loses_its_tip() {
    let studio = Studio::new(
        "film.size = [240, 135]\nrender = { samples = 2, bounce = false }\nsky.color = [1, 1, 1]
        terrain.land = { fractal = { seed = 3, size = 400, height = 60 }, surround = true }
        camera.main = { above = 'land', position = [0, 3, 0], fov = 60 }
        object.pole = { above = 'land', shape = 'box', size = [1, 8, 1], material.color = [1, 0, 0], \
            grid = { count = [40, 40], spacing = [10, 10] } }",
    );
    let turned = |turn: u32| drawn_with_no_pixel_changed(&studio, &[&format!("camera.main.rotation=[0,{turn},0]")]);
    // The four views between them take in every pole.
    let drawn: usize = [0, 90, 180, 270].map(turned).iter().sum();
    assert!((50..1400).contains(&drawn), "{drawn}");
}

#[test]
fn debug_views_show_normals_clay_wires_and_guides() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}sky.color = [1, 1, 1]\nrender.bounce = false
        object.card = {{ shape = 'plane', size = 4, rotation = [90, 0, 0], material.color = [1, 0, 0] }}"
    ));
    let shown = |views: &[DebugView]| studio.load(&[]).with_debug_views(views).png(0);
    let normal = shown(&[DebugView::Normals]).at(40, 24);
    assert!(normal.abs_diff_eq(glam::vec4(0.5, 0.5, 1.0, 1.0), 0.01));
    let clay = shown(&[DebugView::Clay]).at(40, 24);
    assert_near(clay.x, clay.y.into(), 0.01);
    let wires = shown(&[DebugView::Wireframe]);
    assert!(wires.at(40, 40).x.min(wires.at(40, 23).x) < 0.85 && wires.at(32, 20).x > 0.95);
    let guides = shown(&[DebugView::Bounds, DebugView::Axes]);
    assert!(guides.at(12, 32).z < 0.6 && guides.at(12, 32).y > 0.4 && guides.at(32, 20).y < 0.4);
}
