//! The camera as one sample sees through it, and where each instance lies in that view.
//!
//! "Eye" space has the world's axes, and its origin at the sample's point on the lens. Positions become
//! single precision only there, so a scene may lie anywhere in the world.

use glam::{DAffine3, DMat3, DMat4, DVec2, DVec3, DVec4, UVec2, dvec4};

use crate::{
    geometry::{bounds::Bounds, polygon},
    snapshot::{Projection, Viewpoint, sampling::Sample},
    trace::{PackedSurface, Receiver},
};

/// A mirror's clip plane stands this many metres in front of it, and this share of its distance more. That hides the
/// wall that it lies flat on, in spite of rounding.
const CLIP_OFFSET: f64 = 2e-4;
const CLIP_OFFSET_PER_METRE: f64 = 2e-5;

/// The pixels from `min` up to, but not including, `max`.
#[derive(Clone, Copy)]
pub struct Rect {
    pub min: UVec2,
    pub max: UVec2,
}

impl Rect {
    pub fn at(corner: UVec2, size: UVec2) -> Self {
        Self {
            min: corner,
            max: corner + size,
        }
    }

    pub fn size(self) -> UVec2 {
        self.max - self.min
    }

    /// Counted from its corner.
    pub fn inside(self, pixel: UVec2) -> Option<UVec2> {
        (pixel.cmpge(self.min) & pixel.cmplt(self.max))
            .all()
            .then(|| pixel - self.min)
    }

    pub fn set_scissor(self, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_scissor_rect(self.min.x, self.min.y, self.size().x, self.size().y);
    }

    pub fn set_viewport(self, pass: &mut wgpu::RenderPass<'_>) {
        let corner = self.min.as_vec2();
        let size = self.size().as_vec2();
        pass.set_viewport(corner.x, corner.y, size.x, size.y, 0.0, 1.0);
    }
}

/// How many metres a pixel spans at each depth.
#[derive(Clone, Copy)]
pub struct PixelFootprint {
    /// Zero in perspective.
    pub constant: f64,
    /// The angle that a pixel spans. Zero in an orthographic view.
    pub per_depth: f64,
}

#[derive(Clone)]
pub struct View {
    /// Of the whole picture.
    pub size: UVec2,
    /// The part of it that this view fills.
    pub scissor: Rect,
    /// The plane of the mirror that it lies in, which is positive where things can be seen.
    pub clip_plane: Option<DVec4>,
    /// After an odd number of reflections.
    pub is_flipped: bool,
    /// Where the real lens is, in eye space. It is the origin unless the view is reflected.
    pub lens: DVec3,
    /// In the world.
    pub eye: DVec3,
    pub right: DVec3,
    pub forward: DVec3,
    pub clip_from_eye: DMat4,
    /// From a pixel's place and its depth value.
    pub eye_from_pixel: DMat4,
    pub footprint: PixelFootprint,
    pub near: f64,
    /// The frustum's left, right, bottom and top planes, each positive inside.
    pub sides: [DVec4; 4],
}

impl View {
    pub fn new(camera: &Viewpoint, size: UVec2, sample: &Sample) -> Self {
        let pixels = size.as_dvec2();
        let near = camera.lens.near;
        let on_lens = camera.bokeh.shape(sample.lens) * camera.aperture_radius;
        let jitter = (sample.pixel - camera.shift * pixels.y) * 2.0 / pixels;
        let scale_for = |half_height: f64| DVec2::new(pixels.y / pixels.x, 1.0) / half_height;
        let (projection, footprint) = match camera.lens.projection {
            Projection::Perspective { fov } => {
                let scale = scale_for((fov / 2.0).to_radians().tan());
                // The shear keeps the plane of focus in place while the eye moves over the lens.
                let shear = jitter + on_lens * scale / camera.focus;
                // Reversed Z, with the far plane at infinity.
                let projection = from_rows(
                    dvec4(scale.x, 0.0, -shear.x, 0.0),
                    dvec4(0.0, scale.y, -shear.y, 0.0),
                    DVec4::W * near,
                    DVec4::NEG_Z,
                );
                (
                    projection,
                    PixelFootprint {
                        constant: 0.0,
                        per_depth: 2.0 / scale.y / pixels.y,
                    },
                )
            }
            Projection::Orthographic { height, far } => {
                let scale = scale_for(height / 2.0);
                let projection = from_rows(
                    dvec4(scale.x, 0.0, 0.0, jitter.x),
                    dvec4(0.0, scale.y, 0.0, jitter.y),
                    dvec4(0.0, 0.0, 1.0, far) / (far - near),
                    DVec4::W,
                );
                (
                    projection,
                    PixelFootprint {
                        constant: height / pixels.y,
                        per_depth: 0.0,
                    },
                )
            }
        };
        let clip_from_eye = projection * DMat4::from_quat(camera.rotation.inverse());
        let clip_from_pixel = DMat4::from_translation(DVec3::new(-1.0, 1.0, 0.0))
            * DMat4::from_scale(DVec3::new(2.0 / pixels.x, -2.0 / pixels.y, 1.0));
        let [x, y, w] = [0, 1, 3].map(|row| clip_from_eye.row(row));
        Self {
            size,
            scissor: Rect::at(UVec2::ZERO, size),
            clip_plane: None,
            is_flipped: false,
            lens: DVec3::ZERO,
            eye: camera.position + camera.rotation * on_lens.extend(0.0),
            right: camera.rotation * DVec3::X,
            forward: camera.rotation * DVec3::NEG_Z,
            clip_from_eye,
            eye_from_pixel: clip_from_eye.inverse() * clip_from_pixel,
            footprint,
            near,
            sides: [w + x, w - x, w + y, w - y],
        }
    }

    /// What shows in the polygons `outlines`, which lie in a plane that `normal` faces this view from. All are in eye
    /// space. `None` if they are out of view.
    pub fn reflected(&self, normal: DVec3, outlines: &[[DVec3; 4]]) -> Option<Self> {
        let mut frustum = self.sides.to_vec();
        frustum.push(self.forward.extend(-self.near));
        frustum.extend(self.clip_plane);
        let visible: Vec<DVec3> = outlines
            .iter()
            .flat_map(|outline| clip_polygon(outline, &frustum))
            .collect();
        let eye_height = -normal.dot(*visible.first()?);

        let pixel_and_depth = |point: &DVec3| {
            let ndc = self.clip_from_eye.project_point3(*point);
            self.pixel_from_ndc(ndc.truncate()).extend(point.dot(self.forward))
        };
        let spanned = Bounds::around(visible.iter().map(pixel_and_depth));
        // A pixel of margin on each side, and the cast rounds down.
        let scissor = Rect {
            min: (spanned.min.truncate() - 1.0).as_uvec2().max(self.scissor.min),
            max: (spanned.max.truncate() + 2.0).as_uvec2().min(self.scissor.max),
        };
        if scissor.min.cmpge(scissor.max).any() {
            return None;
        }

        let reflected_axes = DVec3::AXES.map(|axis| axis.reflect(normal).into());
        let reflection = DMat4::from_mat3(DMat3::from_cols_array_2d(&reflected_axes));
        let clip_from_eye = self.clip_from_eye * reflection;
        let eye_shift = -2.0 * eye_height * normal;
        Some(Self {
            size: self.size,
            scissor,
            clip_plane: Some(normal.extend(-eye_height - CLIP_OFFSET - CLIP_OFFSET_PER_METRE * spanned.max.z)),
            is_flipped: !self.is_flipped,
            lens: self.lens - eye_shift,
            eye: self.eye + eye_shift,
            right: self.right.reflect(normal),
            forward: self.forward.reflect(normal),
            clip_from_eye,
            eye_from_pixel: reflection * self.eye_from_pixel,
            footprint: self.footprint,
            near: spanned.min.z.max(self.near),
            sides: sides_around(scissor, self.size, &clip_from_eye),
        })
    }

    /// With only a part of the picture in view.
    pub fn cropped(self, scissor: Rect) -> Self {
        Self {
            scissor,
            sides: sides_around(scissor, self.size, &self.clip_from_eye),
            ..self
        }
    }

    /// What a pixel's centre shows at a value of the depth buffer, in homogeneous eye space.
    pub fn unproject(&self, pixel: UVec2, depth: f32) -> DVec4 {
        self.eye_from_pixel * (pixel.as_dvec2() + 0.5).extend(depth.into()).extend(1.0)
    }

    /// From normalised device coordinates, whose Y runs up.
    pub fn pixel_from_ndc(&self, ndc: DVec2) -> DVec2 {
        (DVec2::new(ndc.x, -ndc.y) + 1.0) / 2.0 * self.size.as_dvec2()
    }

    /// The pixels within `margin` of some boxes.
    pub fn rect_around<'a>(&self, boxes: impl Iterator<Item = &'a PlacedBox>, margin: f64) -> Rect {
        let mut spanned = Bounds::EMPTY;
        for corner in boxes.flat_map(|placed| (0..8).map(|index| placed.corner(index))) {
            let clip = self.clip_from_eye * corner.extend(1.0);
            let is_behind_eye = clip.w <= 1e-9;
            if is_behind_eye {
                return self.scissor;
            }
            let pixel = self.pixel_from_ndc(DVec2::new(clip.x, clip.y) / clip.w);
            spanned = spanned.including(pixel.extend(0.0));
        }
        let min = (spanned.min - margin).truncate().as_uvec2();
        let max = (spanned.max + margin).truncate().as_uvec2();
        let min = min.clamp(self.scissor.min, self.scissor.max - 1);
        Rect {
            min,
            max: max.clamp(min + 1, self.scissor.max),
        }
    }

    /// What a pixel shows, from its value in the depth buffer. Its position counts from `origin`.
    pub fn receiver(&self, pixel: DVec2, depth: f32, surface: PackedSurface, origin: DVec3) -> Receiver {
        let point = (self.eye_from_pixel * dvec4(pixel.x, pixel.y, depth.into(), 1.0)).project();
        Receiver {
            position: (self.eye - origin + point).as_vec3(),
            toward_eye: self.toward_eye(point).as_vec3(),
            surface,
            pixel: self.pixel_at(point.dot(self.forward)) as f32,
        }
    }

    /// From a point toward the eye.
    pub fn toward_eye(&self, point: DVec3) -> DVec3 {
        if self.is_orthographic() {
            -self.forward
        } else {
            -point.normalize_or_zero()
        }
    }

    pub fn is_reflected(&self) -> bool {
        self.clip_plane.is_some()
    }

    pub fn is_orthographic(&self) -> bool {
        self.footprint.per_depth == 0.0
    }

    /// A pixel's side at a depth, in metres.
    pub fn pixel_at(&self, depth: f64) -> f64 {
        self.footprint.constant + self.footprint.per_depth * depth
    }

    /// The corners of the picture at a depth.
    pub fn corners_at(&self, depth: f64) -> [DVec3; 4] {
        let [left, right, bottom, top] = self.sides;
        let corner = |a: DVec4, b: DVec4| {
            let planes = DMat3::from_cols(a.truncate(), b.truncate(), self.forward).transpose();
            planes.inverse() * DVec3::new(-a.w, -b.w, depth)
        };
        [
            corner(left, bottom),
            corner(right, bottom),
            corner(left, top),
            corner(right, top),
        ]
    }

    pub fn eye_from_mesh(&self, world_from_mesh: &DAffine3) -> DAffine3 {
        DAffine3 {
            translation: world_from_mesh.translation - self.eye,
            ..*world_from_mesh
        }
    }

    pub fn place_box(&self, world_from_mesh: &DAffine3, bounds: Bounds) -> PlacedBox {
        let eye_from_mesh = self.eye_from_mesh(world_from_mesh);
        let centre = eye_from_mesh.transform_point3(bounds.centre());
        let extent_along = |axis: DVec3| half_extent(&eye_from_mesh, bounds, axis);
        let depth = centre.dot(self.forward);
        let extent = extent_along(self.forward);
        let reaches = |plane: &DVec4| plane.dot(centre.extend(1.0)) + extent_along(plane.truncate()) >= 0.0;
        let scales = axis_scales(&eye_from_mesh);
        PlacedBox {
            eye_from_mesh,
            bounds,
            scale: scales.to_array().into_iter().fold(0.0, f64::max),
            diagonal: (scales * bounds.size()).length(),
            near_depth: (depth - extent).max(self.near),
            far_depth: depth + extent,
            in_view: depth + extent >= self.near && self.sides.iter().chain(&self.clip_plane).all(reaches),
            is_unculled_extra: false,
        }
    }
}

/// The planes that bound a part of a picture of that size.
fn sides_around(rect: Rect, size: UVec2, clip_from_eye: &DMat4) -> [DVec4; 4] {
    let [x, y, w] = [0, 1, 3].map(|row| clip_from_eye.row(row));
    let [low, high] = [rect.min, rect.max].map(|corner| corner.as_dvec2() / size.as_dvec2() * 2.0 - 1.0);
    [x - w * low.x, w * high.x - x, y + w * high.y, -w * low.y - y]
}

/// A drawable's oriented bounding box, in one view.
pub struct PlacedBox {
    pub eye_from_mesh: DAffine3,
    /// In the mesh's space.
    pub bounds: Bounds,
    /// The most metres that one of the mesh's units spans.
    pub scale: f64,
    /// Metres.
    pub diagonal: f64,
    /// How far it reaches along the view axis.
    pub near_depth: f64,
    pub far_depth: f64,
    pub in_view: bool,
    /// Whether it is there only because culling is off. No shadow map is fitted to it.
    pub is_unculled_extra: bool,
}

impl PlacedBox {
    /// In eye space.
    pub fn corner(&self, index: usize) -> DVec3 {
        self.eye_from_mesh.transform_point3(self.bounds.corner(index))
    }

    pub fn mean_scale(&self) -> f64 {
        axis_scales(&self.eye_from_mesh).element_sum() / 3.0
    }

    /// To the eye, of the box around it that has eye space's axes.
    pub fn nearest_point(&self) -> DVec3 {
        let in_eye = self.bounds.transformed(&self.eye_from_mesh);
        DVec3::ZERO.max(in_eye.min).min(in_eye.max)
    }

    /// Whether any of it is on the positive side of a plane in eye space.
    pub fn reaches(&self, plane: DVec4) -> bool {
        let centre = self.eye_from_mesh.transform_point3(self.bounds.centre());
        plane.dot(centre.extend(1.0)) + half_extent(&self.eye_from_mesh, self.bounds, plane.truncate()) >= 0.0
    }

    /// Whether a point in eye space lies within it.
    pub fn contains(&self, point: DVec3) -> bool {
        self.bounds.holds(self.eye_from_mesh.inverse().transform_point3(point))
    }
}

/// The metres that one of a mesh's units spans, along each of its axes.
pub fn axis_scales(matrix: &DAffine3) -> DVec3 {
    DVec3::from([matrix.x_axis, matrix.y_axis, matrix.z_axis].map(DVec3::length))
}

/// How far a box reaches from its centre along an axis of eye space.
fn half_extent(eye_from_mesh: &DAffine3, bounds: Bounds, axis: DVec3) -> f64 {
    (eye_from_mesh.matrix3.transpose() * axis).abs().dot(bounds.size()) / 2.0
}

pub fn from_rows(x: DVec4, y: DVec4, z: DVec4, w: DVec4) -> DMat4 {
    DMat4::from_cols(x, y, z, w).transpose()
}

/// The part of a convex polygon that is on the positive side of every plane.
pub fn clip_polygon(corners: &[DVec3], planes: &[DVec4]) -> Vec<DVec3> {
    let mut corners = corners.to_vec();
    for plane in planes {
        corners = polygon::clip(&corners, |point| plane.dot(point.extend(1.0)));
    }
    corners
}
