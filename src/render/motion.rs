//! Draws which instance each pixel of the camera's view shows, and where that is a moment later.

use glam::{DVec2, DVec4, UVec2, Vec2};

use super::{
    context::RenderContext,
    gpu::{
        commands::Commands,
        device::Gpu,
        readback::{Readback, Texels},
        uniforms::UniformBuffer,
    },
    passes::{
        aov::{AovPass, AovTargets, MotionTexel},
        mesh_draw::MeshDraw,
    },
    plan::{
        batches::Batcher,
        culling::expand_crowds,
        drawables::Drawables,
        motion_plan::{MotionPlan, Shown},
        view_plan::MeshBindings,
    },
    view::{Rect, View},
};
use crate::{
    base::error::Result,
    snapshot::{RenderSettings, Snapshot, sampling::Sample},
};

/// The scene at two times, with the same instances in the same order.
pub struct SnapshotPair {
    pub now: Snapshot,
    pub next: Snapshot,
}

impl SnapshotPair {
    pub fn new(mut now: Snapshot, mut next: Snapshot, settings: &RenderSettings, sample: &Sample) -> Self {
        expand_crowds(&mut now, Some(&mut next), settings, sample);
        Self { now, next }
    }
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
    /// Records the pass, over `rect` alone.
    pub fn record(
        pass: &mut AovPass,
        commands: &mut Commands,
        targets: AovTargets,
        rect: Rect,
        meshes: &MeshBindings<'_>,
        plan: MotionPlan,
    ) -> Self {
        let draw = MeshDraw {
            meshes,
            view_offset: plan.view_offset,
            batches: &plan.batches,
        };
        pass.record(commands, &targets, rect, &draw, &plan.next_buffers);
        Self {
            view: meshes.drawables.view.clone().cropped(rect),
            next_view: plan.next_view,
            targets,
            rows: plan.rows,
        }
    }

    /// Its pass must have been submitted.
    pub fn read_back(self, gpu: &Gpu) -> Result<MotionView> {
        let rect = self.view.scissor;
        Ok(MotionView {
            texels: Readback::start_part(gpu, &self.targets.motion, rect.min, rect.size())?.wait_in_place()?,
            drawn: self,
        })
    }
}

impl MotionView {
    /// The whole picture, apart from any sample's own drawing.
    pub fn draw(
        context: &mut RenderContext,
        settings: &RenderSettings,
        SnapshotPair { now, next }: &SnapshotPair,
        sample: &Sample,
        has_normals: bool,
    ) -> Result<Self> {
        let RenderContext {
            resources,
            targets,
            passes,
        } = context;
        let view = View::new(&now.camera, settings.size, sample);
        let mut uniforms = UniformBuffer::default();
        let drawables = Drawables::new(resources, &mut uniforms, now, sample, &view, None);
        let mut batcher = Batcher::new(&drawables);
        let batches = batcher.for_view(resources, &drawables.in_view(true), sample);
        let plan = MotionPlan::new(resources, &mut uniforms, &batcher, batches, next, sample);
        let meshes = MeshBindings {
            buffers: batcher.upload(resources),
            uniforms: resources.upload(uniforms),
            drawables,
        };

        let gpu = &resources.gpu;
        // The picture's own targets are free between samples, and have the right formats.
        let targets = AovTargets {
            motion: targets.gbuffer.sized(gpu, settings.size),
            normals: has_normals.then(|| targets.gbuffer_emission.sized(gpu, settings.size)),
            depth: targets.depths[0].sized(gpu, settings.size),
        };
        let mut commands = Commands::new(gpu, "uploads");
        let drawn = DrawnMotion::record(&mut passes.aov, &mut commands, targets, view.scissor, &meshes, plan);
        commands.submit();
        gpu.recycle_buffers();
        drawn.read_back(gpu)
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
