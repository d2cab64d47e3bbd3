//! The arrows and rings that move and turn the selected thing. Places are heights of the image, from its top left.

use std::f64::consts::TAU;

use glam::{DMat3, DQuat, DVec2, DVec3, EulerRot};

use crate::{anim::transform::rotation_of, scene::viewing::FilmView};

// In heights of the image.
const ARROW_LENGTH: f64 = 0.17;
const RING_RADIUS: f64 = 0.1;
/// An arrow that is shorter points at the eye, and a drag along it would throw the thing far away.
const MIN_ARROW_LENGTH: f64 = 0.03;
const GRAB_DISTANCE: f64 = 0.015;

const RING_SEGMENTS: u32 = 48;

#[derive(Clone)]
pub struct Handles(pub Vec<Handle>);

#[derive(Clone)]
pub struct Handle {
    /// The part of the `position` or the `rotation` that it changes.
    pub axis: usize,
    pub outline: Vec<DVec2>,
    centre: DVec2,
    motion: Motion,
}

#[derive(Clone, Copy)]
enum Motion {
    /// How far the thing's image moves for each unit of `position`.
    Move(DVec2),
    /// 1 if the angle grows clockwise on the screen, and otherwise -1.
    Turn(f64),
}

impl Handles {
    /// `None` if the thing is behind the camera.
    pub fn new(view: &FilmView<'_>, frame: u32, entity: usize) -> Option<Self> {
        let camera = view.viewpoint(frame);
        let project = |point: DVec3| {
            let local = camera.in_view_space(point);
            (local.z < 0.0).then(|| camera.on_picture(local, view.aspect()) * DVec2::new(view.aspect(), 1.0))
        };
        let mut evaluator = view.evaluator(frame);
        let world_from_thing = evaluator.world_from(entity.into());
        let origin = world_from_thing.translation;
        let centre = project(origin)?;
        let metres_per_height = camera.height_at(-camera.in_view_space(origin).z);
        let world_from_parent = evaluator.world_from_parent(entity);

        let arrow = |axis: usize| {
            let unit = world_from_parent.matrix3.col(axis);
            let units = ARROW_LENGTH * metres_per_height / unit.length();
            let tip = project(origin + unit * units).filter(|tip| tip.distance(centre) > MIN_ARROW_LENGTH)?;
            let step = 1e-4 * units;
            let motion = Motion::Move((project(origin + unit * step)? - centre) / step);
            Some(Handle {
                axis,
                outline: vec![centre, tip],
                centre,
                motion,
            })
        };
        let gimbals = gimbal_axes(rotation_of(&world_from_parent), rotation_of(&world_from_thing));
        let ring = |axis: usize| {
            let normal = gimbals.col(axis);
            let spoke = normal.any_orthonormal_vector() * RING_RADIUS * metres_per_height;
            let point = |step: u32| {
                project(origin + spoke.rotate_axis(normal, TAU * f64::from(step) / f64::from(RING_SEGMENTS)))
            };
            let outline = (0..=RING_SEGMENTS).map(point).collect::<Option<_>>()?;
            Some(Handle {
                axis,
                outline,
                centre,
                motion: Motion::Turn(normal.dot(origin - camera.position).signum()),
            })
        };
        Some(Self((0..3).filter_map(arrow).chain((0..3).filter_map(ring)).collect()))
    }
}

/// What each angle of Ry·Rx·Rz turns about, in the world.
fn gimbal_axes(parent: DQuat, thing: DQuat) -> DMat3 {
    let (yaw, ..) = (parent.inverse() * thing).to_euler(EulerRot::YXZ);
    DMat3::from_cols(
        parent * DQuat::from_rotation_y(yaw) * DVec3::X,
        parent * DVec3::Y,
        thing * DVec3::Z,
    )
}

impl Handle {
    /// The key that it writes.
    pub fn key(&self) -> &'static str {
        match self.motion {
            Motion::Move(_) => "position",
            Motion::Turn(_) => "rotation",
        }
    }

    /// `None` if it is too far to grab.
    pub fn distance_to(&self, pointer: DVec2) -> Option<f64> {
        let to_segment = |ends: &[DVec2]| {
            let along = ends[1] - ends[0];
            let share = ((pointer - ends[0]).dot(along) / along.length_squared().max(1e-12)).clamp(0.0, 1.0);
            pointer.distance(ends[0] + along * share)
        };
        self.outline
            .windows(2)
            .map(to_segment)
            .reduce(f64::min)
            .filter(|&distance| distance < GRAB_DISTANCE)
    }

    /// Of its part of the key, as the pointer goes from one place to another.
    pub fn change(&self, from: DVec2, to: DVec2) -> f64 {
        match self.motion {
            Motion::Move(per_unit) => (to - from).dot(per_unit) / per_unit.length_squared(),
            Motion::Turn(sense) => {
                let [from, to] = [from, to].map(|place| place - self.centre);
                sense * from.perp_dot(to).atan2(from.dot(to)).to_degrees()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    #[test]
    fn a_drag_moves_a_child_in_its_parents_units_and_turns_it_by_the_pointers_angle() {
        let film = Studio::new(&format!(
            "{FRONT_CAMERA}object.table.scale = 2\nobject.cup.parent = 'table'"
        ))
        .load(&[])
        .film;
        let cup = film.graph.names.find("cup").ok().flatten().unwrap().entity;
        let handles = Handles::new(&film.viewing(), 0, cup).unwrap().0;
        let find = |key: &str, axis: usize| handles.iter().find(|each| each.key() == key && each.axis == axis);
        // The image is 6.4 m high there.
        assert_near(
            find("position", 1)
                .unwrap()
                .change(DVec2::new(0.5, 0.4), DVec2::new(0.7, 0.15)),
            0.8,
            1e-6,
        );
        assert!(find("position", 2).is_none());
        assert_near(
            find("rotation", 2)
                .unwrap()
                .change(DVec2::new(0.6, 0.5), DVec2::new(0.5, 0.3)),
            90.0,
            1e-6,
        );
    }
}
