//! Draws which instance each pixel of the camera's view shows, and where that is a moment later.

use std::{collections::VecDeque, sync::Arc};

use glam::{DVec2, DVec4, UVec2, Vec2};

use super::{
    context::RenderContext,
    gpu::{
        commands::Commands,
        readback::{Readback, Texels},
        uniforms::UniformBuffer,
    },
    passes::{
        aov::{AovTargets, MotionTexel},
        mesh_draw::MeshDraw,
    },
    plan::{
        batches::Batcher, culling::CrowdCuller, drawables::Drawables, view_plan::MeshBindings,
        view_uniforms::ViewUniforms,
    },
    view::{Rect, View, axis_scales},
};
use crate::{
    base::error::Result,
    snapshot::{Instance, Pane, RenderSettings, Snapshot, material::Alpha, sampling::Sample},
};

/// A flat metal that is smoother than this is a mirror.
const MAX_MIRROR_ROUGHNESS: f32 = 0.1;
/// A mesh is flat if its thickness is under this share of its width.
const MAX_FLAT_SHARE: f64 = 0.1;

/// The scene at two times, with the same instances in the same order.
pub struct SnapshotPair {
    pub now: Snapshot,
    pub next: Snapshot,
}

impl SnapshotPair {
    pub fn new(mut now: Snapshot, mut next: Snapshot, settings: &RenderSettings, sample: &Sample) -> Self {
        if !now.crowds.is_empty() {
            let culler = CrowdCuller::new(&now, settings, sample);
            let mut decisions = VecDeque::new();
            now.expand_crowds(false, |group| *decisions.push_back_mut(culler.keeps(group.sphere)));
            next.expand_crowds(false, |_| decisions.pop_front().unwrap_or(false));
        }
        Self { now, next }
    }
}

/// What a row of the instance buffer draws.
pub struct Shown {
    pub label: Arc<str>,
    pub is_blended: bool,
    /// Whether it is glass or a mirror. What shows in those has a depth and a motion of its own.
    pub shows_an_image: bool,
}

/// Still on the adapter.
pub struct DrawnMotion {
    /// Its scissor is the part that was drawn.
    pub view: View,
    pub next_view: View,
    pub targets: AovTargets,
    pub rows: Vec<Shown>,
}

/// The same, read back.
pub struct MotionView {
    pub drawn: DrawnMotion,
    /// Of the part that was drawn.
    texels: Texels<MotionTexel>,
}

/// Where a pixel's point has gone.
#[derive(Clone, Copy, Default)]
pub struct Displacement {
    /// To the right and down.
    pub pixels: Vec2,
    /// One over its depth by then, in perspective. The sky has 0.
    pub inverse_depth: f32,
}

impl DrawnMotion {
    pub fn new(
        context: &mut RenderContext,
        settings: &RenderSettings,
        SnapshotPair { now, next }: &SnapshotPair,
        sample: &Sample,
        rect: Rect,
        motion: &wgpu::TextureView,
        normals: Option<wgpu::TextureView>,
    ) -> Self {
        let RenderContext {
            resources,
            targets,
            passes,
        } = context;
        let view = View::new(&now.camera, settings.size, sample).cropped(rect);
        let next_view = View::new(&next.camera, settings.size, sample);
        let mut uniforms = UniformBuffer::default();
        let drawables = Drawables::new(resources, &mut uniforms, now, sample, &view, None);
        let view_offset = uniforms.push(&ViewUniforms::new(&view, sample).with_next_frame(&next_view));
        let mut batcher = Batcher::new(&drawables);
        let batches = batcher.for_view(resources, &drawables.in_view(true), sample);

        let buffers = batcher.upload(resources);
        let next_buffers = batcher.upload_as(resources, &next.instances, &drawables.place(next, &next_view));
        let shown = |&drawable: &usize| {
            let instance = now.instances.get(drawable);
            Shown {
                label: drawables.label(drawable).clone(),
                is_blended: instance.is_some_and(|each| now.materials[each.material].alpha == Alpha::Blend),
                shows_an_image: instance.is_some_and(|each| shows_an_image(now, each)),
            }
        };
        let rows = batcher.rows().iter().map(shown).collect();
        let meshes = MeshBindings {
            drawables,
            uniforms: resources.upload(uniforms),
            buffers,
        };
        let gpu = &resources.gpu;
        let targets = AovTargets {
            motion: motion.clone(),
            normals,
            depth: targets.depths[0].sized(gpu, settings.size),
        };
        let draw = MeshDraw {
            meshes: &meshes,
            view_offset,
            batches: &batches,
        };
        let mut commands = Commands::new(gpu, "uploads");
        passes.aov.record(&mut commands, &targets, rect, &draw, &next_buffers);
        commands.submit();
        Self {
            view,
            next_view,
            targets,
            rows,
        }
    }
}

impl MotionView {
    pub fn draw(
        context: &mut RenderContext,
        settings: &RenderSettings,
        pair: &SnapshotPair,
        sample: &Sample,
        rect: Rect,
    ) -> Result<Self> {
        Self::draw_targets(context, settings, pair, sample, rect, false)
    }

    /// The whole picture, from the centre of each pixel.
    pub fn draw_with_normals(
        context: &mut RenderContext,
        settings: &RenderSettings,
        pair: &SnapshotPair,
    ) -> Result<Self> {
        let whole = Rect::at(UVec2::ZERO, settings.size);
        Self::draw_targets(context, settings, pair, &Sample::CENTRE, whole, true)
    }

    fn draw_targets(
        context: &mut RenderContext,
        settings: &RenderSettings,
        pair: &SnapshotPair,
        sample: &Sample,
        rect: Rect,
        has_normals: bool,
    ) -> Result<Self> {
        let gpu = context.gpu().clone();
        // The picture's own targets are free between samples, and have the right formats.
        let motion = context.targets.gbuffer.sized(&gpu, settings.size);
        let normals = has_normals.then(|| context.targets.gbuffer_emission.sized(&gpu, settings.size));
        let drawn = DrawnMotion::new(context, settings, pair, sample, rect, &motion, normals);
        gpu.recycle_buffers();
        Ok(Self {
            texels: Readback::start_part(&gpu, &motion, rect.min, rect.size())?.wait_in_place()?,
            drawn,
        })
    }

    /// `None` for the sky.
    pub fn row_at(&self, pixel: UVec2) -> Option<usize> {
        self.texels.at(pixel - self.drawn.view.scissor.min).instance_row()
    }

    pub fn shown_at(&self, pixel: UVec2) -> Option<&Shown> {
        self.row_at(pixel).map(|row| &self.drawn.rows[row])
    }

    /// A point that has passed behind the camera has none.
    pub fn displacement_at(&self, pixel: UVec2) -> Displacement {
        let texel = self.texels.at(pixel - self.drawn.view.scissor.min);
        let is_surface = texel.instance_row().is_some();
        let clip = if is_surface {
            DVec4::new(texel.next_x.into(), texel.next_y.into(), 0.0, texel.next_w.into())
        } else {
            self.drawn.next_view.clip_from_eye * self.drawn.view.unproject(pixel, 0.0)
        };
        if clip.w <= 0.0 {
            return Displacement::default();
        }
        let to = self.drawn.view.pixel_from_ndc(DVec2::new(clip.x, clip.y) / clip.w);
        Displacement {
            pixels: (to - pixel.as_dvec2() - 0.5).as_vec2(),
            inverse_depth: if is_surface { texel.next_w.recip() } else { 0.0 },
        }
    }
}

fn shows_an_image(snapshot: &Snapshot, instance: &Instance) -> bool {
    let material = &snapshot.materials[instance.material];
    let is_backing_of = |pane: &Pane| pane.glass.is_none() && pane.position == instance.world_from_mesh.translation;
    let is_polished = material.metallic > 0.5 && material.roughness < MAX_MIRROR_ROUGHNESS;
    material.is_transmissive() || is_polished && is_flat(instance) || snapshot.panes.iter().any(is_backing_of)
}

fn is_flat(instance: &Instance) -> bool {
    let scale = axis_scales(&instance.world_from_mesh);
    let mut sides = (instance.mesh.bounds.size() * scale).to_array();
    sides.sort_by(f64::total_cmp);
    sides[0] < MAX_FLAT_SHARE * sides[1]
}
