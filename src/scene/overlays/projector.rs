//! Where the world's points lie in a frame, through any kind of camera.

use glam::{DVec2, DVec3};

use crate::{
    scene::viewing::FilmView,
    snapshot::{Viewpoint, panoramic::Panoramic},
};

/// Points of the picture are shares of one eye's, from its top left.
pub struct Projector {
    pub camera: Viewpoint,
    panoramic: Option<Panoramic>,
    aspect: f64,
}

impl Projector {
    pub fn new(view: &FilmView<'_>, frame: u32) -> Self {
        let layout = view.layout(frame);
        Self {
            camera: view.viewpoint(frame),
            panoramic: layout.panoramic,
            aspect: layout.eye_aspect(view.full_size),
        }
    }

    /// It may lie outside the picture. `None` behind a flat camera.
    pub fn project(&self, point: DVec3) -> Option<DVec2> {
        let local = self.camera.in_view_space(point);
        match self.panoramic {
            Some(panoramic) => Some(panoramic.point(local, self.aspect)),
            None => (local.z < 0.0).then(|| self.camera.on_picture(local, self.aspect)),
        }
    }

    /// In heights of the picture. It is negative outside.
    pub fn distance_from_edge(&self, point: DVec2) -> f64 {
        match self.panoramic {
            Some(Panoramic::Equirectangular) => f64::INFINITY,
            Some(Panoramic::Fisheye { .. }) => {
                (1.0 - Panoramic::in_circle(point, self.aspect).length()) * self.aspect.min(1.0) / 2.0
            }
            None => (point.min(1.0 - point) * DVec2::new(self.aspect, 1.0)).min_element(),
        }
    }

    /// Where the line of sight to a point starts. An orthographic camera's are parallel.
    pub fn eye_for(&self, point: DVec3) -> DVec3 {
        let on_picture = self.project(point).filter(|_| self.panoramic.is_none());
        on_picture.map_or(self.camera.position, |on_picture| {
            self.camera.ray(on_picture, self.aspect)[0]
        })
    }

    /// How a point's image moves for each metre along a direction, in heights of the picture.
    pub fn image_velocity(&self, point: DVec3, direction: DVec3) -> Option<DVec2> {
        let step = 1e-6 * point.distance(self.camera.position).max(1.0);
        let mut change = self.project(point + direction * step)? - self.project(point)?;
        // Across a 360° picture's edge.
        change.x -= change.x.round();
        Some(change * DVec2::new(self.aspect, 1.0) / step)
    }

    /// The direction that runs to the right across the line of sight to a point.
    pub fn rightward_at(&self, point: DVec3) -> DVec3 {
        let toward = self.camera.in_view_space(point).normalize_or(DVec3::NEG_Z);
        self.camera.rotation
            * self
                .panoramic
                .map_or(DVec3::X, |panoramic| panoramic.facing(toward).x_axis)
    }

    /// The start and the direction of the ray through the picture's middle.
    pub fn middle_ray(&self) -> [DVec3; 2] {
        self.camera.ray(DVec2::splat(0.5), self.aspect)
    }
}
