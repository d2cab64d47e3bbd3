//! The camera as one sample sees through it, and where each instance lies in that view.
//!
//! "Eye" space has the world's axes, and its origin at the sample's point on the lens. Positions become
//! single precision only there, so a scene may lie anywhere in the world.

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4, UVec2, dvec4};

use crate::{
    geometry::{bounds::Bounds, polygon},
    snapshot::{Projection, Viewpoint, sampling::Sample},
};

/// The pixels from `min` up to `max`.
#[derive(Clone, Copy)]
pub struct Window {
    pub min: UVec2,
    pub max: UVec2,
}

impl Window {
    pub fn scissor(self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_scissor_rect(self.min.x, self.min.y, self.max.x - self.min.x, self.max.y - self.min.y);
    }
}

#[derive(Clone)]
pub struct View {
    /// Of the whole picture.
    pub size: UVec2,
    /// The part of it that this view fills.
    pub window: Window,
    /// The plane of the mirror that it lies in, which is positive where things can be seen.
    pub mirror: Option<DVec4>,
    /// After an odd number of reflections.
    pub is_flipped: bool,
    /// Where the real lens is.
    pub lens: DVec3,
    pub eye: DVec3,
    pub right: DVec3,
    pub forward: DVec3,
    pub clip_from_eye: DMat4,
    /// From a pixel's place and its depth value.
    pub eye_from_pixel: DMat4,
    /// A pixel's side in metres is x + y × depth.
    pub pixel_size: DVec2,
    pub near: f64,
    /// Left, right, bottom and top, each positive inside.
    pub sides: [DVec4; 4],
}

impl View {
    pub fn new(camera: &Viewpoint, size: UVec2, sample: &Sample) -> Self {
        let (window, size, near) = (
            Window {
                min: UVec2::ZERO,
                max: size,
            },
            size.as_dvec2(),
            camera.lens.near,
        );
        let on_lens = sample.lens * camera.aperture_radius;
        let jitter = sample.pixel * 2.0 / size;
        let scale_of = |half_height: f64| DVec2::new(size.y / size.x, 1.0) / half_height;
        let (rows, pixel_size) = match camera.lens.projection {
            Projection::Perspective { fov } => {
                let scale = scale_of((fov / 2.0).to_radians().tan());
                // The shear keeps the plane of focus in place while the eye moves over the lens.
                let shift = jitter + on_lens * scale / camera.focus;
                let (x, y) = (dvec4(scale.x, 0.0, -shift.x, 0.0), dvec4(0.0, scale.y, -shift.y, 0.0));
                ([x, y, DVec4::W * near, DVec4::NEG_Z], DVec2::Y * 2.0 / scale.y / size.y)
            }
            Projection::Orthographic { height, far } => {
                let scale = scale_of(height / 2.0);
                let (x, y) = (dvec4(scale.x, 0.0, 0.0, jitter.x), dvec4(0.0, scale.y, 0.0, jitter.y));
                (
                    [x, y, dvec4(0.0, 0.0, 1.0, far) / (far - near), DVec4::W],
                    DVec2::X * height / size.y,
                )
            }
        };
        let clip_from_eye = DMat4::from_cols(rows[0], rows[1], rows[2], rows[3]).transpose()
            * DMat4::from_quat(camera.rotation.inverse());
        let clip_from_pixel = DMat4::from_translation(DVec3::new(-1.0, 1.0, 0.0))
            * DMat4::from_scale(DVec3::new(2.0 / size.x, -2.0 / size.y, 1.0));
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_eye.row(row));
        Self {
            size: window.max,
            window,
            mirror: None,
            is_flipped: false,
            lens: DVec3::ZERO,
            eye: camera.position + camera.rotation * on_lens.extend(0.0),
            right: camera.rotation * DVec3::X,
            forward: camera.rotation * DVec3::NEG_Z,
            clip_from_eye,
            eye_from_pixel: clip_from_eye.inverse() * clip_from_pixel,
            pixel_size,
            near,
            sides: [w + x, w - x, w + y, w - y],
        }
    }

    /// What shows in the polygons `outlines`, which lie in a plane that `normal` faces this view from. All are in eye
    /// space. `None` if they are out of view.
    pub fn reflected(&self, normal: DVec3, outlines: &[[DVec3; 4]]) -> Option<Self> {
        let planes = self
            .sides
            .into_iter()
            .chain([self.forward.extend(-self.near)])
            .chain(self.mirror);
        let clipped = |outline: &[DVec3; 4]| {
            planes.clone().fold(outline.to_vec(), |corners, plane| {
                polygon::clip(&corners, |point| plane.dot(point.extend(1.0)))
            })
        };
        let seen: Vec<DVec3> = outlines.iter().flat_map(clipped).collect();
        let (size, height) = (self.size.as_dvec2(), -normal.dot(*seen.first()?));
        let in_picture = |point: &DVec3| {
            let clip = self.clip_from_eye.project_point3(*point);
            ((DVec2::new(clip.x, -clip.y) + 1.0) / 2.0 * size).extend(point.dot(self.forward))
        };
        let spanned = Bounds::around(seen.iter().map(in_picture));
        let window = Window {
            min: (spanned.min.truncate() - 1.0).as_uvec2().max(self.window.min),
            max: (spanned.max.truncate() + 2.0).as_uvec2().min(self.window.max),
        };
        let flip = DMat4::from_mat3(DMat3::from_cols_array_2d(
            &DVec3::AXES.map(|axis| axis.reflect(normal).into()),
        ));
        let (clip_from_eye, shift) = (self.clip_from_eye * flip, -2.0 * height * normal);
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_eye.row(row));
        let [low, high] = [window.min, window.max].map(|corner| corner.as_dvec2() / size * 2.0 - 1.0);
        window.min.cmplt(window.max).all().then(|| Self {
            size: self.size,
            window,
            // The margin hides the wall that a mirror lies flat on.
            mirror: Some(normal.extend(-height - 2e-4 - 2e-5 * spanned.max.z)),
            is_flipped: !self.is_flipped,
            lens: self.lens - shift,
            eye: self.eye + shift,
            right: self.right.reflect(normal),
            forward: self.forward.reflect(normal),
            clip_from_eye,
            eye_from_pixel: flip * self.eye_from_pixel,
            pixel_size: self.pixel_size,
            near: spanned.min.z.max(self.near),
            sides: [x - w * low.x, w * high.x - x, y + w * high.y, -w * low.y - y],
        })
    }

    /// The pixels within `margin` of some boxes.
    pub fn window_around<'a>(&self, boxes: impl Iterator<Item = &'a Placed>, margin: f64) -> Window {
        let corners =
            boxes.flat_map(|each| (0..8).map(|corner| each.eye_from_mesh.transform_point3(each.bounds.corner(corner))));
        let mut spanned = Bounds::EMPTY;
        for clip in corners.map(|corner| self.clip_from_eye * corner.extend(1.0)) {
            if clip.w <= 1e-9 {
                return self.window;
            }
            spanned = spanned
                .including(((DVec2::new(clip.x, -clip.y) / clip.w + 1.0) / 2.0 * self.size.as_dvec2()).extend(0.0));
        }
        let [min, max] = [spanned.min - margin, spanned.max + margin].map(|corner| corner.truncate().as_uvec2());
        let min = min.clamp(self.window.min, self.window.max - 1);
        Window {
            min,
            max: max.clamp(min + 1, self.window.max),
        }
    }

    /// From a point toward the eye.
    pub fn toward_eye(&self, point: DVec3) -> DVec3 {
        if self.is_parallel() {
            -self.forward
        } else {
            -point.normalize_or_zero()
        }
    }

    pub fn is_parallel(&self) -> bool {
        self.pixel_size.y == 0.0
    }

    /// Metres.
    pub fn pixel_at(&self, depth: f64) -> f64 {
        self.pixel_size.x + self.pixel_size.y * depth
    }

    /// The corners of the picture at a depth.
    pub fn corners_at(&self, depth: f64) -> [DVec3; 4] {
        let [left, right, bottom, top] = self.sides;
        [(left, bottom), (right, bottom), (left, top), (right, top)].map(|(a, b)| {
            let planes = DMat3::from_cols(a.truncate(), b.truncate(), self.forward).transpose();
            planes.inverse() * DVec3::new(-a.w, -b.w, depth)
        })
    }

    pub fn place_box(&self, world_from_mesh: &DAffine3, bounds: Bounds) -> Placed {
        let eye_from_mesh = DAffine3 {
            translation: world_from_mesh.translation - self.eye,
            ..*world_from_mesh
        };
        let centre = eye_from_mesh.transform_point3(bounds.centre());
        let reach_along = |axis: DVec3| (eye_from_mesh.matrix3.transpose() * axis).abs().dot(bounds.size()) / 2.0;
        let (depth, reach) = (centre.dot(self.forward), reach_along(self.forward));
        let within = |side: &DVec4| side.dot(centre.extend(1.0)) + reach_along(side.truncate()) >= 0.0;
        let axes = [eye_from_mesh.x_axis, eye_from_mesh.y_axis, eye_from_mesh.z_axis];
        Placed {
            eye_from_mesh,
            bounds,
            scale: axes.map(DVec3::length).into_iter().fold(0.0, f64::max),
            diagonal: (DVec3::from_array(axes.map(DVec3::length)) * bounds.size()).length(),
            depths: [(depth - reach).max(self.near), depth + reach],
            in_view: depth + reach >= self.near && self.sides.iter().chain(&self.mirror).all(within),
            is_spare: false,
        }
    }
}

pub struct Placed {
    pub eye_from_mesh: DAffine3,
    /// In the mesh's space.
    pub bounds: Bounds,
    /// The most metres that one of the mesh's units spans.
    pub scale: f64,
    /// Of its box, in metres.
    pub diagonal: f64,
    /// The nearest and farthest that its box reaches along the view axis.
    pub depths: [f64; 2],
    pub in_view: bool,
    /// Whether it is there only because culling is off. Nothing is fitted to it.
    pub is_spare: bool,
}

impl Placed {
    /// Whether any of its box is on the positive side of a plane in eye space.
    pub fn reaches(&self, plane: DVec4) -> bool {
        let reach = (self.eye_from_mesh.matrix3.transpose() * plane.truncate())
            .abs()
            .dot(self.bounds.size())
            / 2.0;
        plane.dot(self.eye_from_mesh.transform_point3(self.bounds.centre()).extend(1.0)) + reach >= 0.0
    }

    /// Whether a point in eye space lies within its box.
    pub fn holds(&self, point: DVec3) -> bool {
        self.bounds.holds(self.eye_from_mesh.inverse().transform_point3(point))
    }
}
