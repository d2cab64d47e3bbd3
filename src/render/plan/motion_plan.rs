//! What the `aov` pass needs in order to draw where a view's points are a moment later.

use std::sync::Arc;

use super::{
    batches::{Batch, Batcher, InstanceBuffers},
    drawables::Drawables,
    view_uniforms::ViewUniforms,
};
use crate::{
    render::{
        gpu::uniforms::UniformBuffer,
        resources::Resources,
        view::{View, axis_scales},
    },
    snapshot::{Instance, Pane, Snapshot, material::Alpha, sampling::Sample},
};

/// A flat metal that is smoother than this is a mirror.
const MAX_MIRROR_ROUGHNESS: f32 = 0.1;
/// A mesh is flat if its thickness is under this share of its width.
const MAX_FLAT_SHARE: f64 = 0.1;

/// What a row of the instance buffer draws.
pub struct Shown {
    pub label: Arc<str>,
    pub is_blended: bool,
    /// Whether it is glass or a mirror. What shows in those has a depth and a motion of its own.
    pub shows_an_image: bool,
}

pub struct MotionPlan {
    pub batches: Vec<Batch>,
    /// Of its `ViewUniforms`.
    pub view_offset: u32,
    pub next_view: View,
    pub next_buffers: InstanceBuffers,
    pub rows: Vec<Shown>,
}

impl MotionPlan {
    /// `batches` are among those that `batcher` has made so far. `next` has the same instances in the same order.
    pub fn new(
        resources: &mut Resources,
        uniforms: &mut UniformBuffer,
        batcher: &Batcher<'_>,
        mut batches: Vec<Batch>,
        next: &Snapshot,
        sample: &Sample,
    ) -> Self {
        let drawables = batcher.drawables();
        let next_view = View::new(&next.camera, drawables.view.size, sample);
        for Batch { splat, drawable, .. } in &mut batches {
            if let Some(splat) = splat {
                let [now, later] = [drawables.snapshot, next].map(|snapshot| &snapshot.instances[*drawable]);
                *splat = splat.with_motion(resources, now, later, &next_view);
            }
        }
        Self {
            batches,
            view_offset: uniforms.push(&ViewUniforms::new(&drawables.view, sample).with_next_frame(&next_view)),
            next_buffers: batcher.upload_later(resources, next, &next_view),
            next_view,
            rows: batcher.rows().iter().map(|&row| Shown::new(drawables, row)).collect(),
        }
    }
}

impl Shown {
    fn new(drawables: &Drawables<'_>, drawable: usize) -> Self {
        let snapshot = drawables.snapshot;
        let instance = snapshot.instances.get(drawable);
        Self {
            label: drawables.label(drawable).clone(),
            is_blended: instance.is_some_and(|each| snapshot.materials[each.material].alpha == Alpha::Blend),
            shows_an_image: instance.is_some_and(|each| shows_an_image(snapshot, each)),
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
