//! Shares a view's suns and lamps out among its lighting passes.

use glam::UVec2;

use super::{
    cascades::ShadowScene,
    features::LightingFeatures,
    lamps::LampUniforms,
    lighting_uniforms::{LAMPS_PER_GROUP, LightingUniforms},
    sample_plan::SamplePlan,
    shadow_map::{DrawCollector, ShadowMap},
    sun::SunSample,
};

/// As in cascades.wgsl. Choosing among no more saves a fifth of the cost of lighting on lavapipe.
const FEW_CASCADES: usize = 4;

/// What one lighting pass adds to a view: at most one sun, and a few lamps.
pub struct LightGroup {
    /// Of its `LightingUniforms`.
    pub uniforms_offset: u32,
    pub features: LightingFeatures,
    pub sun_shadows: Option<SunShadows>,
}

pub struct SunShadows {
    pub atlas_size: UVec2,
    pub maps: Vec<ShadowMap>,
}

/// There is always at least one. `unlit` and `features` are the view's, with no sun or lamp.
pub fn light_groups(
    plan: &SamplePlan<'_>,
    draws: &mut DrawCollector<'_>,
    unlit: LightingUniforms,
    features: LightingFeatures,
) -> Vec<LightGroup> {
    let SamplePlan {
        settings,
        snapshot,
        sample,
        ..
    } = *plan;
    let drawables = draws.batcher.drawables();
    let view = &drawables.view;
    let has_shadows_in_air = (features.has_fog || features.has_translucency) && snapshot.has_shadows_in_air();
    let scene = ShadowScene {
        view,
        boxes: &drawables.boxes,
        occlusion: drawables.occlusion.as_ref(),
        floor: if has_shadows_in_air { None } else { drawables.floor() },
        has_shadows_in_air,
        // Maps that fill the air are large already, and each reflection has a set of its own.
        needs_terrain_texels: snapshot.fields.iter().any(|field| field.land.is_measured())
            && !sample.is_only_sample
            && !has_shadows_in_air
            && !features.is_reflected,
        max_atlas_side: draws.resources.gpu.max_texture_side(),
    };
    let all_lamps = plan.lamps.lamp_uniforms(view.eye);
    let count = snapshot
        .suns
        .len()
        .max(all_lamps.len().div_ceil(LAMPS_PER_GROUP))
        .max(1);

    let mut groups = Vec::new();
    for index in 0..count {
        let lamps = all_lamps.chunks(LAMPS_PER_GROUP).nth(index).unwrap_or_default();
        let mut uniforms = unlit.with_lamps(lamps);
        uniforms.number_lights(index, snapshot.suns.len() + index * LAMPS_PER_GROUP);
        let mut features = if index == 0 { features } else { direct_only(features) };
        features.lamp_count = lamps.len() as u8;
        features.soft_lamp_shadows = lamps.iter().any(LampUniforms::needs_soft_shadows);
        features.has_profiles = lamps.iter().any(LampUniforms::has_profile);
        let mut sun_shadows = None;
        if let Some(sun) = snapshot.suns.get(index) {
            let sun = SunSample::new(sun, &scene, sample);
            uniforms = uniforms.with_sun(&sun, view, sample);
            features.has_sun = true;
            features.soft_sun_shadows = sun.penumbra > 0.0;
            features.has_few_cascades = sun.cascades.list.len() <= FEW_CASCADES;
            sun_shadows = Some(SunShadows {
                atlas_size: sun.cascades.atlas_size,
                maps: sun.shadow_maps(draws, settings.culling),
            });
        }
        groups.push(LightGroup {
            uniforms_offset: draws.uniforms.push(&uniforms),
            features,
            sun_shadows,
        });
    }
    groups
}

/// The sky, emission and indirect light are added once, by the first group.
fn direct_only(features: LightingFeatures) -> LightingFeatures {
    LightingFeatures {
        is_first_group: false,
        has_panorama: false,
        has_backdrop: false,
        has_emission: false,
        traces_smooth_lobes: false,
        traces_thin_walls: false,
        ..features
    }
}
