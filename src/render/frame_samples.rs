//! Which samples a frame draws, and where their blur needs smoothing. One drawing of its motion decides.

use std::f32::consts::PI;

use glam::{DVec3, DVec4, UVec2, Vec2};

use super::{
    blur::{Gap, VISIBLE_GAP},
    context::RenderContext,
    gpu::tracer::TracerKind,
    motion::{MotionView, SnapshotPair},
    plan::{lamps, sun},
    view::{Rect, View},
};
use crate::{
    base::{error::Result, picture::Grid},
    snapshot::{
        RenderSettings, Snapshot,
        material::Alpha,
        sampling::{self, Sample},
    },
};

/// With fewer, the copies are too few to stand for what lies between them.
const MIN_SMOOTHED_SAMPLES: u32 = 4;

/// From so many on, half of the samples are enough for still edges.
const MIN_HALVED_SAMPLES: u32 = 16;

/// With half of the samples, an opacity moves in steps that are twice as large. So many of the pixels may show that.
const MAX_BLENDED_SHARE: f32 = 0.01;
const MIN_OPACITY: f64 = 0.02;

pub struct FrameSamples {
    pub list: Vec<Sample>,
    /// The part of the picture in which they leave gaps.
    pub gapped: Option<Rect>,
}

impl FrameSamples {
    pub fn choose(
        context: &mut RenderContext,
        settings: &RenderSettings,
        snapshot_of: impl Fn(&Sample) -> Snapshot,
    ) -> Result<Self> {
        let count = settings.samples;
        let mut samples = Self {
            list: sampling::samples(count),
            gapped: None,
        };
        if count < MIN_SMOOTHED_SAMPLES {
            return Ok(samples);
        }
        let [middle, last] = Sample::FOR_WHOLE_FRAME.each_ref().map(snapshot_of);
        let pair = SnapshotPair::new(middle, last, settings, &Sample::CENTRE);
        if context.gpu().tracer != TracerKind::Cpu {
            // The hardware path would sooner do needless work than wait to learn what is needed.
            samples.gapped = may_leave_gaps(&pair).then_some(Rect::at(UVec2::ZERO, settings.size));
            return Ok(samples);
        }
        let mut is_calm = count >= MIN_HALVED_SAMPLES && is_calm_at(count / 2, &pair, settings);
        let has_opacity = pair.now.materials.iter().any(|material| material.alpha == Alpha::Blend);
        if may_leave_gaps(&pair) || has_opacity {
            let mut sample = samples.list[0].centred();
            // So that even a faint layer is drawn.
            sample.dither.alpha = DVec4::splat(MIN_OPACITY);
            let motion = MotionView::draw(context, settings, &pair, &sample, false)?;
            let gaps = Gap::in_view(&motion, &pair.now.camera, 0.5, count);
            is_calm &=
                gaps.pixels.iter().all(Gap::allows_half_of_samples) && blended_share(&motion) < MAX_BLENDED_SHARE;
            samples.gapped = if is_calm {
                gapped_rect(&Gap::in_view(&motion, &pair.now.camera, 0.5, count / 2), count / 2)
            } else {
                gapped_rect(&gaps, count)
            };
        }
        if is_calm {
            samples.list = sampling::half_of_samples(count);
        }
        Ok(samples)
    }

    /// The same points, at the time of the next sample or at the shutter's end.
    pub fn moment_after(&self, sample: &Sample) -> Sample {
        let next = self.list.get(sample.index as usize + 1);
        Sample {
            time: next.map_or(1.0, |next| next.time),
            ..*sample
        }
    }
}

fn may_leave_gaps(SnapshotPair { now, next }: &SnapshotPair) -> bool {
    let mut pairs = now.instances.iter().zip(&next.instances);
    now.camera != next.camera
        || now.camera.aperture_radius > 0.0
        || pairs.any(|(now, next)| now.deform.is_some() || now.world_from_mesh != next.world_from_mesh)
}

/// Whether so many samples will do for all that a drawing of the motion cannot show: what hangs in the air, wide lights,
/// and the shadows and reflections of what moves out of view.
fn is_calm_at(count: u32, SnapshotPair { now, next }: &SnapshotPair, settings: &RenderSettings) -> bool {
    let view = View::new(&now.camera, settings.size, &Sample::CENTRE);
    let is_slow = |from: DVec3, to: DVec3| {
        let gap = from.distance(to) * 2.0 / f64::from(count);
        gap <= f64::from(VISIBLE_GAP) * view.pixel_at(from.distance(view.eye))
    };
    let instances_are_slow = now.instances.iter().zip(&next.instances).all(|(now, next)| {
        let [from, to] = [now, next].map(|instance| instance.world_bounds());
        is_slow(from.min, to.min) && is_slow(from.max, to.max)
    });
    let mut lamps = now.lamps.iter().zip(&next.lamps);
    instances_are_slow
        && !now.has_shadows_in_air()
        && now.materials.iter().all(|material| material.layers.liquid.is_none())
        && now.suns.iter().all(|each| sun::penumbra(each, count) == 0.0)
        && lamps.all(|(now, next)| lamps::is_bandless(now, count) && is_slow(now.position, next.position))
}

fn blended_share(motion: &MotionView) -> f32 {
    let size = motion.drawn.view.size;
    let pixels = (0..size.y).flat_map(|y| (0..size.x).map(move |x| UVec2::new(x, y)));
    let blended = pixels.filter(|&pixel| motion.shown_at(pixel).is_some_and(|shown| shown.is_blended));
    blended.count() as f32 / size.element_product() as f32
}

/// Around all that leaves gaps, wherever the shutter and the lens take it.
fn gapped_rect(gaps: &Grid<Gap>, count: u32) -> Option<Rect> {
    let mut min = gaps.size.as_vec2();
    let mut max = Vec2::ZERO;
    for (gap, index) in gaps.pixels.iter().zip(0..).filter(|(gap, _)| gap.share() > 0.0) {
        // Half of the streak, with room for a path that curves or speeds up, and the blur circle.
        let reach =
            gap.motion.length() * (count as f32 * 0.75 + 1.0) + gap.defocus * ((count as f32 / PI).sqrt() + 2.0) + 2.0;
        let pixel = UVec2::new(index % gaps.size.x, index / gaps.size.x).as_vec2();
        min = min.min(pixel - reach);
        max = max.max(pixel + reach);
    }
    min.cmplt(max).all().then(|| Rect {
        min: min.as_uvec2(),
        max: max.as_uvec2().min(gaps.size),
    })
}
