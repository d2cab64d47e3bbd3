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
