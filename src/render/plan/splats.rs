//! A point cloud as one pass sees it: a picture of its spheres' depths, normals and colours, which the pass copies.

use std::sync::Arc;

use glam::{DMat4, UVec2, Vec3, Vec4};

use super::drawables::Drawables;
use crate::{
    base::{picture::Grid, profile},
    geometry::point_cloud::{CloudPose, PointCloud},
    render::{
        gpu::{formats, layout::shader_struct},
        resources::Resources,
        splatting::{Fragment, Projection, Splatting, Visible},
        view::{Rect, View},
    },
    snapshot::{Instance, material::Alpha, point_colors::PointColors},
    trace::pack_direction,
};

shader_struct! {
    /// `SplatPlace` in splat.wgsl.
    pub struct SplatPlace {
        ndc_corners: Vec4,
        first_pixel: UVec2,
        _padding: UVec2,
    }
}

/// Where a pass draws.
#[derive(Clone, Copy)]
pub struct SplatTarget {
    pub clip_from_eye: DMat4,
    /// Within its attachments.
    pub viewport: Rect,
    /// Within the viewport.
    pub scissor: Rect,
    pub is_shadow_map: bool,
    /// From 0 to 1. It picks the points of a cloud that is not opaque.
    pub dither: f32,
}

#[derive(Clone)]
pub struct Splat {
    pub bind_group: wgpu::BindGroup,
    /// A view's, for its motion.
    source: Option<Arc<Source>>,
}

struct Source {
    projection: Projection,
    visible: Visible,
    place: wgpu::Buffer,
    surfaces: wgpu::TextureView,
}

/// A sphere, where a pixel's ray meets it.
struct Spot {
    point: usize,
    depth: f32,
    /// In the cloud's space.
    normal: Vec3,
}

impl Splat {
    /// `None` if none of the drawable's cloud is there.
    pub fn new(resources: &Resources, drawables: &Drawables<'_>, drawable: usize, target: SplatTarget) -> Option<Self> {
        let instance = &drawables.snapshot.instances[drawable];
        let material = &drawables.snapshot.materials[instance.material];
        let (cloud, pose) = posed_cloud(instance);
        let eye_from_mesh = DMat4::from(drawables.boxes[drawable].eye_from_mesh);
        let projection = Projection::new(&(target.clip_from_eye * eye_from_mesh), target.viewport.size())?;
        let clip_plane = drawables.view.clip_plane.filter(|_| !target.is_shadow_map);
        let opacity = if material.alpha == Alpha::Blend {
            material.color.w
        } else {
            1.0
        };
        let splatting = Splatting {
            cloud,
            pose,
            projection: &projection,
            clip_plane: clip_plane.map(|plane| (eye_from_mesh.transpose() * plane).as_vec4()),
            opacity: opacity
                * if target.is_shadow_map {
                    1.0 - material.shadow_transmittance()
                } else {
                    1.0
                },
            dither: target.dither,
        };
        let visible = profile::stage("splatting", || splatting.draw(target.scissor))?;

        let gpu = &resources.gpu;
        let size = visible.rect.size();
        let place = gpu.pooled_buffer(
            wgpu::BufferUsages::UNIFORM,
            &[SplatPlace::new(visible.rect, target.viewport)],
        );
        if target.is_shadow_map {
            let depth = |x: u32, y: u32| match visible.fragments.at(x, y) {
                Fragment {
                    point: Fragment::NO_POINT,
                    ..
                } => 0.0,
                Fragment { distance, .. } => projection.depth_at(distance),
            };
            let depths = gpu.texture(
                "splat",
                size,
                wgpu::TextureFormat::R32Uint,
                1,
                &Grid::from_fn(size, depth).pixels,
            );
            let bind_group = bind(resources, &place, &depths, &depths);
            return Some(Self {
                bind_group,
                source: None,
            });
        }
        let colors = PointColors::new(cloud, material);
        let normal_matrix = glam::DMat3::from_mat4(eye_from_mesh).inverse().transpose();
        // Only its direction matters, and a cloud of atoms may be scaled by more than a float can square.
        let normal_matrix = (normal_matrix * normal_matrix.x_axis.length().recip()).as_mat3();
        let texels = texels_of(&projection, &visible, instance, |spot| {
            let [red, green, blue] = colors
                .at(spot.point)
                .to_array()
                .map(|part| (part * 65_535.0 + 0.5) as u32);
            [
                spot.depth.to_bits(),
                pack_direction(normal_matrix * spot.normal),
                red | green << 16,
                blue,
            ]
        });
        let surfaces = gpu.texture("splat", size, formats::GBUFFER, 1, &texels.pixels);
        Some(Self {
            bind_group: bind(resources, &place, &surfaces, &surfaces),
            source: Some(Arc::new(Source {
                projection,
                visible,
                place,
                surfaces,
            })),
        })
    }

    /// With where each of its pixels has gone by a later time, when its instance is `later` and the camera has `view`.
    pub fn with_motion(&self, resources: &Resources, now: &Instance, later: &Instance, view: &View) -> Self {
        let source = self.source.as_ref().expect("a shadow map has no motion");
        let clip_from_mesh = (view.clip_from_eye * DMat4::from(view.eye_from_mesh(&later.world_from_mesh))).as_mat4();
        let (cloud, pose) = posed_cloud(later);
        let texels = texels_of(&source.projection, &source.visible, now, |spot| {
            let (centre, radius) = cloud.sphere(spot.point, pose);
            let clip = clip_from_mesh * (centre + spot.normal * radius).extend(1.0);
            [clip.x, clip.y, clip.w, 0.0].map(f32::to_bits)
        });
        let motion = resources
            .gpu
            .texture("splat motion", texels.size, formats::GBUFFER, 1, &texels.pixels);
        Self {
            bind_group: bind(resources, &source.place, &source.surfaces, &motion),
            source: None,
        }
    }
}

impl SplatPlace {
    /// `rect` is within `viewport`.
    fn new(rect: Rect, viewport: Rect) -> Self {
        let [min, max] = [rect.min, rect.max].map(|pixel| pixel.as_vec2() / viewport.size().as_vec2() * 2.0 - 1.0);
        Self {
            ndc_corners: Vec4::new(min.x, -min.y, max.x, -max.y),
            first_pixel: viewport.min + rect.min,
            _padding: UVec2::ZERO,
        }
    }
}

fn posed_cloud(instance: &Instance) -> (&PointCloud, CloudPose) {
    let cloud = instance.mesh.cloud.as_ref().expect("only a cloud is splatted");
    (cloud, CloudPose::of(instance.deform.as_deref()))
}

/// Zeros where there is no sphere.
fn texels_of(
    projection: &Projection,
    visible: &Visible,
    instance: &Instance,
    texel: impl Fn(Spot) -> [u32; 4] + Sync,
) -> Grid<[u32; 4]> {
    let (cloud, pose) = posed_cloud(instance);
    let at = |x: u32, y: u32| {
        let Fragment { distance, point } = visible.fragments.at(x, y);
        if point == Fragment::NO_POINT {
            return [0; 4];
        }
        let (origin, direction) = projection.ray(visible.rect.min + UVec2::new(x, y));
        let (centre, radius) = cloud.sphere(point as usize, pose);
        texel(Spot {
            point: point as usize,
            depth: projection.depth_at(distance),
            normal: ((origin - centre + direction * distance) / radius).normalize_or(Vec3::Y),
        })
    };
    profile::stage("splatting", || Grid::from_fn(visible.rect.size(), at))
}

fn bind(
    resources: &Resources,
    place: &wgpu::Buffer,
    surfaces: &wgpu::TextureView,
    motion: &wgpu::TextureView,
) -> wgpu::BindGroup {
    let textures = [surfaces, motion].map(wgpu::BindingResource::TextureView);
    resources.gpu.bind_group(
        &resources.splat_layout,
        [place.as_entire_binding()].into_iter().chain(textures),
    )
}
