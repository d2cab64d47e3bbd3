//! Writes the keyframes that put one of the film's cameras where the free camera is.

use glam::{DAffine3, DVec3, EulerRot};
use serde_json::{Value as Json, json};

use super::{
    curve::{Curve, components_of, set_keyframe},
    document::{Document, EditError, KeyPath, join},
    free_camera::{FreeCamera, OrbitAngles},
    toml_text::round_for_display,
};
use crate::{
    anim::{clock::Now, transform::rotation_of},
    scene::film::Film,
    timeline::declare::to_json,
};

/// The camera's target counts as unmoved within this fraction of the distance to it.
const TARGET_TOLERANCE: f64 = 1e-3;

/// The camera keeps its rig: an orbit stays an orbit, and a target that has not moved stays as it is written.
pub fn set(
    document: &mut Document,
    film: &Film,
    frame: u32,
    entity: usize,
    free: &FreeCamera,
) -> Result<(), EditError> {
    for keyframe in plan_keyframes(document, film, frame, entity, free)? {
        set_keyframe(document, film, frame, &keyframe.path, keyframe.default, keyframe.value)?;
    }
    Ok(())
}

struct PlannedKeyframe {
    path: KeyPath,
    /// The value where the table leaves the key out.
    default: Json,
    value: Json,
}

impl PlannedKeyframe {
    fn scalar(path: KeyPath, value: f64) -> Self {
        Self {
            path,
            default: json!(0),
            value: json!(round_for_display(value)),
        }
    }

    fn vector(path: KeyPath, value: DVec3) -> Self {
        Self {
            path,
            default: json!([0, 0, 0]),
            value: json!(value.to_array().map(round_for_display)),
        }
    }
}

fn plan_keyframes(
    document: &Document,
    film: &Film,
    frame: u32,
    entity: usize,
    free: &FreeCamera,
) -> Result<Vec<PlannedKeyframe>, EditError> {
    let name = film.graph.names.name(entity);
    let camera = film.graph.camera(entity).ok_or("That is not a camera.")?;
    let table = vec!["camera".to_string(), name.to_string()];
    if document.get(&join(&table, "node")).is_some() {
        return Err(format!(
            "`{name}` moves with a camera inside a model, and takes no keys of place."
        ));
    }

    let view = free.viewpoint();
    let mut evaluator = film.evaluator_at(film.rate.time_of(frame));
    let now = evaluator.now;
    let current = |path: &KeyPath| current_value(document, film, path, now);
    let world_from_parent = match film.graph.entities[entity].parent {
        Some(parent) => evaluator.world_from(parent),
        None => DAffine3::IDENTITY,
    };
    // The camera's keys are relative to its parent and to any path that it follows.
    let world_from_rig = world_from_parent * camera.parent_from_rider(now);
    let rig_from_world_rotation = rotation_of(&world_from_rig).inverse();
    let target = camera.aim(&mut evaluator);
    let mut keyframes = Vec::new();

    if target.is_some_and(|target| target.distance(free.pivot) > TARGET_TOLERANCE * view.focus) {
        let look_at = free.pivot - current(&join(&table, "look_offset"));
        keyframes.push(PlannedKeyframe::vector(join(&table, "look_at"), look_at));
    }

    let orbit = join(&table, "orbit");
    if document.get(&orbit).is_some() {
        let angles = OrbitAngles::of(rig_from_world_rotation * (view.position - free.pivot));
        let azimuth = unwrap_degrees(angles.azimuth, current(&join(&orbit, "azimuth")).x);
        keyframes.push(PlannedKeyframe::scalar(join(&orbit, "radius"), view.focus));
        keyframes.push(PlannedKeyframe::scalar(join(&orbit, "azimuth"), azimuth));
        keyframes.push(PlannedKeyframe::scalar(join(&orbit, "elevation"), angles.elevation));
    } else {
        let mut position = world_from_rig.inverse().transform_point3(view.position);
        if let Some(above) = film.graph.entities[entity].above
            && let Some(terrain) = film.graph.terrain(above)
        {
            position.y = view.position.y - terrain.surface(view.position, now);
        }
        keyframes.push(PlannedKeyframe::vector(join(&table, "position"), position));
    }

    if target.is_none() {
        let path = join(&table, "rotation");
        let (yaw, pitch, roll) = (rig_from_world_rotation * view.rotation).to_euler(EulerRot::YXZ);
        let mut angles = DVec3::new(pitch, yaw, roll).map(f64::to_degrees);
        angles.y = unwrap_degrees(angles.y, current(&path).y);
        keyframes.push(PlannedKeyframe::vector(path, angles));
    }
    Ok(keyframes)
}

/// The keyed or constant value at `path`, padded with zeros to three components.
pub fn current_value(document: &Document, film: &Film, path: &[String], now: Now) -> DVec3 {
    let value = match Curve::at(document, film, path) {
        Some(curve) => Some(curve.value(now)),
        None => document.get(path).map(to_json),
    };
    let mut components = value.as_ref().map_or(Vec::new(), components_of);
    components.resize(3, 0.0);
    DVec3::from_slice(&components)
}

/// Adds whole turns to `angle` to bring it nearest to `reference`. Keyframes interpolate angles as plain numbers, so
/// any other turn would spin the camera.
fn unwrap_degrees(angle: f64, reference: f64) -> f64 {
    angle + ((reference - angle) / 360.0).round() * 360.0
}

#[cfg(test)]
mod tests {
    use glam::DVec2;

    use super::*;

    #[test]
    fn every_rig_goes_where_the_free_camera_was() {
        for rig in [
            "position = [0, 2, 5]",
            "position = [0, 2, 5], look_at = 'post', look_offset = [0, 1, 0], parent = 'post'",
            "orbit = { radius = 4, azimuth = [{ t = 0, v = 700 }, { t = 3, v = 900 }] }, look_at = 'post', parent = 'post'",
            "follow = { path = 'route', speed = 1 }, rotation = [-10, 0, 0]",
        ] {
            let folder = tempfile::tempdir().unwrap();
            let file = folder.path().join("film.toml");
            let set_piece = "object.post = { position = [1, 0, 0], rotation = [0, 30, 0] }\npath.route.points = [[0, 1, 0], [9, 1, 4]]";
            std::fs::write(
                &file,
                format!("film.duration = 3\n{set_piece}\ncamera.main = {{ {rig} }}\n"),
            )
            .unwrap();
            let film = Film::load(&file, &[]).unwrap();
            let mut document = Document::new(file.clone(), Vec::new());
            let mut free = FreeCamera::new(&film.viewing().viewpoint(24), 4.0);
            free.orbit(DVec2::new(0.3, 0.1));
            free.pan(DVec2::new(0.2, -0.1));
            set(&mut document, &film, 24, film.shot_of(24).camera().unwrap(), &free).unwrap();
            document.save().unwrap();

            let keyed = Film::load(&file, &[]).unwrap();
            for (frame, wanted) in [(24, free.viewpoint()), (0, film.viewing().viewpoint(0))] {
                let found = keyed.viewing().viewpoint(frame);
                assert!(
                    found.position.distance(wanted.position) < 0.003,
                    "{rig}: {found:?} {wanted:?}"
                );
                assert!(
                    found.rotation.angle_between(wanted.rotation) < 0.001,
                    "{rig}: {found:?} {wanted:?}"
                );
            }
        }
    }
}
