//! One sample's point on a sun, and the shadow maps drawn from there.

use glam::{DVec3, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::{
    cascades::{Cascade, Cascades, MAX_CASCADES, ShadowScene},
    shadow_map::{DrawCollector, ShadowMap},
    view_uniforms::FootprintUniforms,
};
use crate::{
    render::{
        gpu::layout::shader_struct,
        view::{Rect, View},
    },
    snapshot::{Sun, sampling::Sample},
};

/// The share of the gap between two samples' points that each pixel's own jitter fills. Tuned by eye.
const PENUMBRA_FILL: f64 = 0.8;
/// A tangent. Narrower than this, the samples' own shadows lie less than a texel apart, and show no bands.
const BANDLESS_PENUMBRA: f64 = 0.004;

/// The blocker search looks for casters about as far from a receiver as the eye is, which is about this many texels.
const BLOCKER_DISTANCE_TEXELS: f64 = 500.0;
/// As in cascades.wgsl.
const MAX_SEARCH_TEXELS: f64 = 48.0;

/// As in lights.wgsl. It keeps the highlight on a perfect mirror finite.
const MIN_HIGHLIGHT_ALPHA: f64 = 2e-4;

shader_struct! {
    /// `SunShadow` in cascades.wgsl.
    pub struct SunShadowUniforms {
        light_from_eye: [Vec4; 3],
        footprint: FootprintUniforms,
        penumbra: f32,
        penumbra_dither: f32,
        _padding: Vec2,
        cascades: [CascadeUniforms; MAX_CASCADES],
    }
}

shader_struct! {
    struct CascadeUniforms {
        origin: Vec2,
        texels_per_metre: f32,
        texel: f32,
        rect_min: Vec2,
        rect_max: Vec2,
        base_height: f32,
        height_range: f32,
        start: f32,
        _padding: f32,
    }
}

impl CascadeUniforms {
    fn new(
        &Cascade {
            start,
            texel,
            volume,
            corner,
            size,
            ..
        }: &Cascade,
    ) -> Self {
        let empty = Self {
            texel: texel as f32,
            start: start as f32,
            ..Self::default()
        };
        if size == UVec2::ZERO {
            return empty;
        }
        Self {
            origin: (corner.as_dvec2() - volume.min.xy() / texel).as_vec2(),
            texels_per_metre: (1.0 / texel) as f32,
            rect_min: corner.as_vec2(),
            rect_max: (corner + size).as_vec2(),
            base_height: volume.min.z as f32,
            height_range: volume.size().z as f32,
            ..empty
        }
    }

    /// No depth reaches it.
    fn unused() -> Self {
        Self {
            texel: 1.0,
            start: f32::MAX,
            ..Self::default()
        }
    }
}

pub struct SunSample {
    pub direction: DVec3,
    pub illuminance: Vec3,
    /// The GGX alpha that joins the samples' separate highlights into a disc.
    pub highlight_alpha: f32,
    /// The tangent of the cone over which pixels spread their shadow rays; 0 where the samples suffice.
    pub penumbra: f64,
    pub cascades: Cascades,
}

/// A tangent. Each of N samples stands for a disc of 1 / √N the radius.
fn stratum(sun: &Sun, samples: u32) -> f64 {
    sun.radius.tan() / f64::from(samples).sqrt()
}

/// As in `SunSample`.
pub fn penumbra(sun: &Sun, samples: u32) -> f64 {
    if samples == 1 {
        return 0.0;
    }
    (stratum(sun, samples) * PENUMBRA_FILL - BANDLESS_PENUMBRA).max(0.0)
}

impl SunSample {
    pub fn new(sun: &Sun, scene: &ShadowScene<'_>, sample: &Sample) -> Self {
        // Points even on the disc's projection, each divided by its cosine, give a facing surface exactly its lux.
        let (across, up) = sun.direction.any_orthonormal_pair();
        let offset = sample.light * sun.radius.sin();
        let cosine = (1.0 - offset.length_squared()).sqrt();
        let direction = sun.direction * cosine + across * offset.x + up * offset.y;
        let penumbra = penumbra(sun, sample.count);
        let search_texels = (penumbra * BLOCKER_DISTANCE_TEXELS).min(MAX_SEARCH_TEXELS);
        Self {
            direction,
            illuminance: sun.illuminance / cosine as f32,
            // A microfacet tilts by half the angle that it turns light through.
            highlight_alpha: (stratum(sun, sample.count) / 2.0).max(MIN_HIGHLIGHT_ALPHA) as f32,
            penumbra,
            cascades: Cascades::fit(scene, direction, sample, search_texels),
        }
    }

    pub fn shadow_uniforms(&self, view: &View, sample: &Sample) -> SunShadowUniforms {
        let Cascades {
            light_from_eye, list, ..
        } = &self.cascades;
        SunShadowUniforms {
            light_from_eye: [0, 1, 2].map(|column| light_from_eye.col(column).extend(0.0).as_vec4()),
            footprint: FootprintUniforms::new(view),
            penumbra: self.penumbra as f32,
            penumbra_dither: sample.dither.penumbra as f32,
            _padding: Vec2::ZERO,
            cascades: std::array::from_fn(|index| {
                list.get(index).map_or(CascadeUniforms::unused(), CascadeUniforms::new)
            }),
        }
    }

    /// For the cascades in which a shadow can fall.
    pub fn shadow_maps(&self, draws: &mut DrawCollector<'_>, culling: bool) -> Vec<ShadowMap> {
        let mut maps = Vec::new();
        for cascade in self.cascades.list.iter().filter(|cascade| cascade.size != UVec2::ZERO) {
            let is_caster = |drawable: usize| cascade.casters.binary_search(&drawable).is_ok();
            let casters = draws.batcher.drawables().select(culling, is_caster);
            let batches = draws
                .batcher
                .for_sun(draws.resources, &casters, cascade.texel, self.direction);
            let rect = Rect::at(cascade.corner, cascade.size);
            maps.push(draws.shadow_map(rect, self.cascades.clip_from_eye(cascade), batches));
        }
        maps
    }
}
