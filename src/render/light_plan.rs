//! Shares a view's suns and lamps out among passes, and chooses what casts each sun's shadows.

use super::{
    Renderer,
    batches::Batcher,
    cascades,
    light_pass::Layer,
    lighting_block::{LAMPS_A_PASS, LightingBlock},
    mesh_pass::ViewBlock,
    outlooks::Outlook,
    sample::Shared,
    sample_scene::SampleScene,
    sunlight::{ShadowDraws, Sunlight},
    uniforms::Uniforms,
    view::Window,
};

/// One pass of light over a view: at most one sun, and a few lamps.
pub struct LightDraw {
    pub block: u32,
    pub layer: Layer,
    pub sun: Option<(Sunlight, Vec<ShadowDraws>)>,
}

impl Renderer {
    /// There is always at least one.
    pub(super) fn plan_lights(
        &mut self,
        &Shared {
            settings,
            snapshot,
            sample,
            sheets,
            outlooks,
            ref lamps,
            ..
        }: &Shared<'_>,
        (outlook, scene): (&Outlook, &SampleScene<'_>),
        batcher: &mut Batcher<'_>,
        uniforms: &mut Uniforms,
        (first, behind_window): (Layer, Window),
    ) -> Vec<LightDraw> {
        let (gpu, view) = (&self.gpu, &outlook.view);
        let sheet = sheets
            .of(outlook)
            .map_or(bytemuck::Zeroable::zeroed(), |sheet| sheet.block(view, sample));
        let sky = self.skies.prepare(gpu, &snapshot.sky, sample.choice[2]);
        let unlit =
            LightingBlock::new(view, (snapshot, sample), sky, (sheets, sheet), lamps).with_behind(behind_window);
        let unlit = unlit.with_lake(
            snapshot
                .lake_around_camera()
                .or(outlooks.last().and_then(|last| last.lake.as_ref())),
            view,
        );
        let fills_air = (first.has_fog || first.has_glass) && snapshot.fills_air();
        let shadowed = cascades::Scene {
            view,
            placed: &scene.placed,
            floor: scene.floor().filter(|_| !fills_air),
            fills_air,
            // Maps that fill the air are large already, and each reflection has a set of its own.
            is_fine: !snapshot.fields.is_empty() && !sample.is_only_sample && !fills_air && !first.is_reflected,
        };
        let (lamps, plain) = (lamps.blocks(view.eye), ViewBlock::new(view, sample, settings.samples));
        let plan = |index: usize| {
            let sun = snapshot.suns.get(index).map(|sun| {
                let sun = Sunlight::new(sun, &shadowed, sample, settings.samples, gpu.longest_side());
                let draws = sun.maps().map(|cascade| {
                    let casters = scene.choose(settings.culling, |index| cascade.casters.binary_search(&index).is_ok());
                    let batches =
                        batcher.batch_for_shadow(gpu, &mut self.meshes, &casters, cascade.texel, sun.direction);
                    (
                        uniforms.push(&plain.through(sun.cascades.clip_from_eye(cascade))),
                        batches,
                    )
                });
                let draws: Vec<ShadowDraws> = draws.collect();
                (sun, draws)
            });
            let lamps = lamps.chunks(LAMPS_A_PASS).nth(index).unwrap_or_default();
            let block = sun
                .as_ref()
                .map_or(unlit, |(sun, _)| unlit.with_sun(sun, view, sample))
                .with_lamps(lamps);
            let later = Layer {
                is_first: false,
                has_panorama: false,
                has_backdrop: false,
                has_emission: false,
                has_sheet: false,
                ..first
            };
            let layer = Layer {
                has_sun: sun.is_some(),
                softens: sun.as_ref().is_some_and(|(sun, _)| sun.spread > 0.0),
                is_shallow: sun.as_ref().is_some_and(|(sun, _)| sun.cascades.is_shallow()),
                lamps: lamps.len() as u8,
                lamps_soften: lamps.iter().any(|lamp| lamp.softens()),
                ..if index == 0 { first } else { later }
            };
            LightDraw {
                block: uniforms.push(&block),
                layer,
                sun,
            }
        };
        (0..snapshot.suns.len().max(lamps.len().div_ceil(LAMPS_A_PASS)).max(1))
            .map(plan)
            .collect()
    }
}
