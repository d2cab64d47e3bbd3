//! Writes the keys that put one of the film's cameras where the free camera is.

use glam::{DVec3, EulerRot};
use serde_json::{Value as Json, json};

use super::{
    curve::{Curve, numbers, set_key},
    document::{KeyPath, Refusal, Script, join},
    free_camera::{FreeCamera, angles_of},
    toml_text::tidy,
};
use crate::{anim::transform::rotation_of, scene::film::Film, timeline::declare::to_json};

/// The camera keeps its rig: an orbit stays an orbit, and a target that has not moved stays what it was.
pub fn set(script: &mut Script, (film, frame): (&Film, u32), entity: usize, free: &FreeCamera) -> Result<(), Refusal> {
    let (name, view, mut stage) = (
        film.graph.names.name(entity),
        free.viewpoint(),
        film.stage(film.rate.time_of(frame)),
    );
    let (table, now) = (join(&["camera".into()], name), stage.now);
    let camera = film.graph.camera(entity).ok_or("That is not a camera.")?;
    let path = |keys: &[&str]| keys.iter().fold(table.clone(), |path, key| join(&path, key));
    let has = |key: &str| script.get(&path(&[key])).is_some();
    let present = |path: &KeyPath| {
        let value = Curve::of(script, film, path)
            .map(|curve| curve.value(now))
            .or(script.get(path).map(to_json));
        DVec3::from_slice(&[value.as_ref().map_or(Vec::new(), numbers), vec![0.0; 3]].concat())
    };
    if has("node") {
        return Err(format!(
            "`{name}` moves with a camera inside a model, and takes no keys of place."
        ));
    }
    let point = |point: DVec3| json!(point.to_array().map(tidy));
    // Keys blend unwrapped, so an angle takes the turn nearest to the one that is there.
    let nearest = |angle: f64, to: f64| angle + ((to - angle) / 360.0).round() * 360.0;
    let (origin, mut keys): (Json, Vec<(KeyPath, Json, Json)>) = (json!([0, 0, 0]), Vec::new());

    let carrier = film.graph.entities[entity]
        .parent
        .map_or(Default::default(), |parent| stage.world_from(parent));
    let carrier = carrier * camera.parent_from_rider(now);
    let aim = camera.aim(&mut stage);
    if aim.is_some_and(|aim| aim.distance(free.pivot) > 1e-3 * view.focus) {
        keys.push((
            path(&["look_at"]),
            origin.clone(),
            point(free.pivot - present(&path(&["look_offset"]))),
        ));
    }
    if has("orbit") {
        let angles = angles_of(rotation_of(&carrier).inverse() * (view.position - free.pivot));
        let azimuth = nearest(angles.x, present(&path(&["orbit", "azimuth"])).x);
        for (key, value) in [("radius", view.focus), ("azimuth", azimuth), ("elevation", angles.y)] {
            keys.push((path(&["orbit", key]), json!(0), json!(tidy(value))));
        }
    } else {
        let mut position = carrier.inverse().transform_point3(view.position);
        if let Some(terrain) = film.graph.entities[entity]
            .above
            .and_then(|terrain| film.graph.terrain(terrain))
        {
            position.y = view.position.y - terrain.surface(view.position, now);
        }
        keys.push((path(&["position"]), origin.clone(), point(position)));
    }
    if aim.is_none() {
        let (y, x, z) = (rotation_of(&carrier).inverse() * view.rotation).to_euler(EulerRot::YXZ);
        let mut angles = DVec3::new(x, y, z).map(f64::to_degrees);
        angles.y = nearest(angles.y, present(&path(&["rotation"])).y);
        keys.push((path(&["rotation"]), origin, point(angles)));
    }
    keys.into_iter()
        .try_for_each(|(path, default, value)| set_key(script, (film, frame), &path, default, value))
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
            let (film, mut script) = (Film::load(&file, &[]).unwrap(), Script::new(file.clone(), Vec::new()));
            let mut free = FreeCamera::new(&film.viewing().viewpoint(24), 4.0);
            free.orbit(DVec2::new(0.3, 0.1));
            free.pan(DVec2::new(0.2, -0.1));
            set(&mut script, (&film, 24), film.shot_of(24).camera, &free)
                .and_then(|()| script.save())
                .unwrap();

            let keyed = Film::load(&file, &[]).unwrap();
            for (found, wanted) in [(24, free.viewpoint()), (0, film.viewing().viewpoint(0))] {
                let found = keyed.viewing().viewpoint(found);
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
