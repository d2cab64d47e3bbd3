//! A camera that the mouse and the keyboard move, and that is no part of the film.

use glam::{DVec2, DVec3};

use crate::{
    anim::transform::{direction_from_degrees, looking_along},
    geometry::bounds::Sphere,
    scene::debug::half_height,
    snapshot::{Projection, Viewpoint},
};

/// For a drag of the picture's whole height.
const ORBIT_DEGREES: f64 = 180.0;

#[derive(Clone, Copy)]
pub struct FreeCamera {
    /// What it looks at and turns around.
    pub pivot: DVec3,
    distance: f64,
    /// Azimuth and elevation, from the pivot to the camera.
    angles: DVec2,
    lens: crate::snapshot::Lens,
}

/// Azimuth and elevation, in degrees.
pub fn angles_of(direction: DVec3) -> DVec2 {
    DVec2::new(
        direction.x.atan2(-direction.z),
        direction.y.atan2(direction.x.hypot(direction.z)),
    )
    .map(f64::to_degrees)
}

impl FreeCamera {
    pub fn new(from: &Viewpoint, distance: f64) -> Self {
        let outward = from.rotation * DVec3::Z;
        Self {
            pivot: from.position - outward * distance,
            distance,
            angles: angles_of(outward),
            lens: from.lens,
        }
    }

    pub fn viewpoint(&self) -> Viewpoint {
        let outward = direction_from_degrees(self.angles.x, self.angles.y);
        let (position, rotation) = (self.pivot + outward * self.distance, looking_along(-outward));
        Viewpoint {
            position,
            rotation,
            lens: self.lens,
            aperture_radius: 0.0,
            focus: self.distance,
        }
    }

    /// A drag is in heights of the picture, to the right and down.
    pub fn orbit(&mut self, drag: DVec2) {
        self.angles += drag * ORBIT_DEGREES;
        self.angles.y = self.angles.y.clamp(-89.9, 89.9);
    }

    /// What is at the pivot's depth stays under the pointer.
    pub fn pan(&mut self, drag: DVec2) {
        let view = self.viewpoint();
        self.pivot += view.rotation * DVec3::new(-drag.x, drag.y, 0.0) * 2.0 * half_height(&view, self.distance);
    }

    pub fn zoom(&mut self, factor: f64) {
        self.distance = (self.distance * factor).clamp(1e-3, 1e7);
        if let Projection::Orthographic { height, .. } = &mut self.lens.projection {
            *height *= factor;
        }
    }

    /// `way` is rightward, up and backward, in distances to the pivot. With `ground`, it keeps its height above that.
    pub fn fly(&mut self, way: DVec3, ground: Option<impl Fn(DVec3) -> f64>) {
        let (view, way) = (self.viewpoint(), way * self.distance);
        let Some(ground) = ground else {
            self.pivot += view.rotation * way.with_y(0.0) + DVec3::Y * way.y;
            return;
        };
        let level = looking_along(-direction_from_degrees(self.angles.x, 0.0)) * way.with_y(0.0);
        let height = (view.position.y - ground(view.position) + way.y).max(0.2);
        self.pivot += level.with_y(ground(view.position + level) + height - view.position.y);
    }

    pub fn frame(&mut self, Sphere { centre, radius }: Sphere) {
        self.pivot = centre;
        self.zoom(1.3 * radius / half_height(&self.viewpoint(), self.distance));
    }
}
