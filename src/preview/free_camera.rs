//! An orbit and fly camera that the mouse and the keyboard move, and that is no part of the film.

use glam::{DVec2, DVec3};

use crate::{
    anim::transform::{direction_from_degrees, looking_along},
    geometry::bounds::Sphere,
    scene::{debug::half_height, eval::Evaluator, film::Film},
    snapshot::{Lens, Projection, Viewpoint},
};

/// The turn for a drag as long as the image is high.
const ORBIT_DEGREES: f64 = 180.0;
/// Degrees. Straight up or down, the view would have no heading.
const MAX_ELEVATION: f64 = 89.9;
/// The range of the distance to the pivot, in metres.
const MIN_DISTANCE: f64 = 1e-3;
const MAX_DISTANCE: f64 = 1e7;
/// Metres, when flying over terrain.
const MIN_GROUND_CLEARANCE: f64 = 0.2;
/// The view's height over the diameter of what it frames. Chosen by eye.
const FRAMING_MARGIN: f64 = 1.3;

/// Metres to the pivot, where nothing suggests a distance.
pub const DEFAULT_DISTANCE: f64 = 5.0;

/// A direction, in degrees.
#[derive(Clone, Copy)]
pub struct OrbitAngles {
    pub azimuth: f64,
    pub elevation: f64,
}

impl OrbitAngles {
    /// The inverse of `direction_from_degrees`.
    pub fn of(direction: DVec3) -> Self {
        let horizontal = direction.x.hypot(direction.z);
        Self {
            azimuth: direction.x.atan2(-direction.z).to_degrees(),
            elevation: direction.y.atan2(horizontal).to_degrees(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct FreeCamera {
    /// The point that it looks at and orbits.
    pub pivot: DVec3,
    distance: f64,
    /// From the pivot to the camera.
    angles: OrbitAngles,
    lens: Lens,
}

impl FreeCamera {
    /// At `view`, with its pivot `distance` ahead.
    pub fn new(view: &Viewpoint, distance: f64) -> Self {
        let backward = view.rotation * DVec3::Z;
        Self {
            pivot: view.position - backward * distance,
            distance,
            angles: OrbitAngles::of(backward),
            lens: view.lens,
        }
    }

    /// Where one of the film's cameras is. The pivot is as far away as that camera's target, if it has one.
    pub fn from_film_camera(film: &Film, evaluator: &mut Evaluator<'_>, entity: usize) -> Self {
        // These are chosen by eye. The distances are in metres.
        const DISTANCE_PER_ALTITUDE: f64 = 3.0;
        const MIN_START_DISTANCE: f64 = 0.1;

        let view = evaluator.viewpoint(entity, film.aspect());
        let target = film.graph.camera(entity).and_then(|camera| camera.aim(evaluator));
        let altitude = view.position.y - evaluator.ground_at(view.position);
        let distance = match target {
            Some(target) => target.distance(view.position),
            None if altitude.is_finite() => DISTANCE_PER_ALTITUDE * altitude,
            None => DEFAULT_DISTANCE,
        };
        Self::new(&view, distance.max(MIN_START_DISTANCE))
    }

    pub fn viewpoint(&self) -> Viewpoint {
        let backward = direction_from_degrees(self.angles.azimuth, self.angles.elevation);
        Viewpoint {
            position: self.pivot + backward * self.distance,
            rotation: looking_along(-backward),
            lens: self.lens,
            focus: self.distance,
            ..Viewpoint::default()
        }
    }

    /// `drag` is rightward and down, in heights of the image.
    pub fn orbit(&mut self, drag: DVec2) {
        let turn = drag * ORBIT_DEGREES;
        self.angles.azimuth += turn.x;
        self.angles.elevation = (self.angles.elevation + turn.y).clamp(-MAX_ELEVATION, MAX_ELEVATION);
    }

    /// `drag` is as for `orbit`. Whatever is at the pivot's depth stays under the pointer.
    pub fn pan(&mut self, drag: DVec2) {
        let view = self.viewpoint();
        let direction = view.rotation * DVec3::new(-drag.x, drag.y, 0.0);
        self.pivot += direction * 2.0 * half_height(&view, self.distance);
    }

    /// A factor above 1 moves away from the pivot.
    pub fn zoom(&mut self, factor: f64) {
        self.distance = (self.distance * factor).clamp(MIN_DISTANCE, MAX_DISTANCE);
        if let Projection::Orthographic { height, .. } = &mut self.lens.projection {
            *height *= factor;
        }
    }

    /// `motion` is along the view's right, the world's up and the view's backward, in distances to the pivot.
    pub fn fly(&mut self, motion: DVec3) {
        let metres = motion * self.distance;
        self.pivot += self.viewpoint().rotation * metres.with_y(0.0) + DVec3::Y * metres.y;
    }

    /// Like `fly`, but the camera moves level and keeps its height above the ground.
    pub fn fly_over(&mut self, motion: DVec3, ground_at: impl Fn(DVec3) -> f64) {
        let position = self.viewpoint().position;
        let metres = motion * self.distance;
        let heading = looking_along(-direction_from_degrees(self.angles.azimuth, 0.0));
        let level_step = heading * metres.with_y(0.0);
        let clearance = (position.y - ground_at(position) + metres.y).max(MIN_GROUND_CLEARANCE);
        let climb = ground_at(position + level_step) + clearance - position.y;
        self.pivot += level_step.with_y(climb);
    }

    /// Fits a sphere into the view's height, from the same direction.
    pub fn frame(&mut self, sphere: Sphere) {
        self.pivot = sphere.centre;
        self.zoom(FRAMING_MARGIN * sphere.radius / half_height(&self.viewpoint(), self.distance));
    }
}
