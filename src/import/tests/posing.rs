//! Where a model's vertices are at a time of one of its clips.

use std::path::Path;

use glam::DVec3;

use crate::{geometry::bounds::Bounds, snapshot::Instance, testing::*};

/// `keys` are the object's.
pub fn instances(model: &Path, keys: &str, time: f64) -> Vec<Instance> {
    let studio = Studio::new(&format!(
        "film.duration = 99\ncamera.main = {{}}\n[object.it]\nmodel = {model:?}\n{keys}"
    ));
    let film = studio.load(&[]).film;
    let camera = film.viewing().viewpoint(0);
    film.evaluator_at(time).snapshot(camera, || unreachable!()).instances
}

pub fn vertices(model: &Path, keys: &str, time: f64) -> Vec<DVec3> {
    instances(model, keys, time)
        .iter()
        .flat_map(Instance::world_positions)
        .collect()
}

#[track_caller]
pub fn assert_spans(points: &[DVec3], min: impl Into<DVec3>, max: impl Into<DVec3>, tolerance: f64) {
    let bounds = Bounds::around(points.iter().copied());
    assert_close(bounds.min, min, tolerance);
    assert_close(bounds.max, max, tolerance);
}
