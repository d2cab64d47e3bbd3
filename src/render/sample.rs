//! Draws one sample: the lamps' shadows, and then each view's surfaces, glass, sun shadows and light.

use glam::UVec2;

use super::{
    Counts, Renderer,
    batches::{Batch, Batcher},
    cascades,
    droplets::DropletBuffer,
    lamps::Lamps,
    light_pass::{Inputs, Layer, Stroke},
    lighting_block::{LAMPS_A_PASS, LightingBlock},
    mesh_pass::{Output, Resources, Surfacing, ViewBlock},
    outlooks::{Outlook, outlooks},
    pane_mesh::PaneMesh,
    sample_scene::SampleScene,
    sheets::Sheets,
    sunlight::{ShadowDraws, Sunlight},
    targets::{Depth, attachment_from, begin_pass, color_attachment},
    uniforms::Uniforms,
    view::{View, Window},
};
use crate::scene::{
    debug::DebugView,
    instant::{Framing, Instant},
    sampling::Sample,
};

/// Around clear surfaces, for what they refract and blur, as a share of the picture's height.
const BEHIND_MARGIN: f64 = 0.1;

/// What the views of one sample share.
pub(super) struct Shared<'a> {
    framing: &'a Framing,
    instant: &'a Instant,
    sample: &'a Sample,
    sheets: &'a Sheets,
    outlooks: &'a [Outlook],
    lamps: Lamps,
    pub encoder: wgpu::CommandEncoder,
}

/// What a view leaves for cutting the stencils of the views within it.
pub(super) struct Drawn {
    pub uniforms: wgpu::BindGroup,
    pub inputs: wgpu::BindGroup,
    pub block: u32,
    pub layer: Layer,
    pub depth: wgpu::TextureView,
    panes: Option<PaneMesh>,
    counts: Counts,
}

/// One pass of light over a view: at most one sun, and a few lamps.
struct LightDraw {
    block: u32,
    layer: Layer,
    sun: Option<(Sunlight, Vec<ShadowDraws>)>,
}

impl Renderer {
    pub(super) fn draw_sample(
        &mut self,
        framing: &Framing,
        instant: &Instant,
        sample: &Sample,
        sheets: &Sheets,
    ) -> (wgpu::CommandBuffer, Counts) {
        let outlooks = &outlooks(View::new(&instant.camera, framing.size, sample), instant, framing.mirror_depth);
        let lamps = Lamps::new(&instant.lamps, framing, sample, self.gpu.longest_side());
        let encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut shared = Shared { framing, instant, sample, sheets, outlooks, lamps, encoder };
        let mut lineage: Vec<Drawn> = Vec::new();
        let in_lake = outlooks.last().filter(|outlook| outlook.lake.is_some());
        for outlook in outlooks.iter().filter(|outlook| outlook.lake.is_none()) {
            lineage.truncate(outlook.path.len());
            let stencil = lineage.last().map(|parent| self.cut_stencil(&mut shared.encoder, outlook, parent));
            lineage.push(self.draw_view(&mut shared, outlook, stencil.as_ref()));
            if let ([camera], Some(in_lake)) = (&lineage[..], in_lake)
                && camera.layer.has_lake
            {
                self.cut_ripples(&mut shared.encoder, in_lake, camera);
            }
        }
        if let Some(in_lake) = in_lake.filter(|_| lineage[0].layer.has_lake) {
            self.draw_lake(&mut shared, in_lake, &lineage[0]);
        }
        (shared.encoder.finish(), lineage[0].counts)
    }

    fn cut_stencil(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        outlook: &Outlook,
        parent: &Drawn,
    ) -> wgpu::TextureView {
        let stencil = self.targets.stencils[outlook.path.len()].sized(&self.gpu, outlook.view.size);
        let mut pass =
            begin_pass(encoder, "stencil", &[color_attachment(&stencil, true)], &parent.depth, Depth::TestOnly);
        if let Some(panes) = &parent.panes {
            outlook.view.window.scissor(&mut pass);
            pass.set_bind_group(0, &parent.uniforms, &[parent.block]);
            pass.set_bind_group(1, &parent.inputs, &[]);
            pass.set_vertex_buffer(0, panes.corners.slice(..));
            self.light_pass.choose(&self.gpu, &mut pass, Stroke::CutStencil, parent.layer);
            outlook.panes.iter().for_each(|&pane| pass.draw(panes.ranges[pane].clone(), 0..1));
        }
        drop(pass);
        stencil
    }

    pub(super) fn draw_view(
        &mut self,
        shared: &mut Shared<'_>,
        outlook: &Outlook,
        stencil: Option<&wgpu::TextureView>,
    ) -> Drawn {
        let Shared { framing, instant, sample, sheets, outlooks, .. } = *shared;
        let (view, is_reflected, mut uniforms) = (&outlook.view, stencil.is_some(), Uniforms::default());
        let scene = SampleScene::new(
            &self.gpu,
            (&mut self.materials, &mut self.tiles),
            &mut uniforms,
            (
                view.clone(),
                framing.frozen.filter(|_| !is_reflected).map(|frozen| View::new(&frozen, view.size, sample)),
            ),
            instant,
            sample,
        );
        let (mut drawn, mut batcher) = (scene.in_view(framing.culling), Batcher::new(&scene));
        drawn.retain(|&index| outlook.lake.is_none() || !scene.material(index).traits.is_liquid);
        let batches = batcher.batch_for_view(&self.gpu, &mut self.meshes, &drawn, sample);
        let (clear, opaque): (Vec<Batch>, Vec<Batch>) =
            batches.into_iter().partition(|batch| scene.material(batch.drawable).traits.is_clear);
        let seen = || {
            drawn
                .iter()
                .filter(|&&index| scene.placed[index].in_view)
                .map(|&index| (&scene.placed[index], scene.material(index)))
        };
        let seen_through = seen().filter(|(_, material)| material.traits.is_clear).map(|(placed, _)| placed);
        let behind_window = view.window_around(seen_through, f64::from(view.size.y) * BEHIND_MARGIN);
        let plain = ViewBlock::new(view, sample, framing.samples);
        let (view_block, wire_block) = (uniforms.push(&plain), uniforms.push(&plain.for_wires(view)));
        if !is_reflected {
            shared.lamps.plan(
                (&self.gpu, &mut self.meshes),
                (&scene, &mut batcher),
                outlooks,
                framing.culling,
                (&mut uniforms, plain),
            );
        }
        let is_mirrored = |pane: usize| {
            outlooks.iter().any(|each| {
                each.path.split_last().is_some_and(|(_, parent)| parent == outlook.path) && each.panes.contains(&pane)
            })
        };
        let panes = PaneMesh::new(&self.gpu, outlook, &instant.panes, is_mirrored);
        let has_shards = panes.as_ref().is_some_and(|panes| panes.has_shards);
        let droplets =
            DropletBuffer::new(&self.gpu, view, &instant.droplets).filter(|_| instant.lake_around_camera().is_none());
        let has_liquid = seen().any(|(_, material)| material.traits.is_liquid);
        let sheet = sheets.of(outlook);
        let layer = Layer {
            is_first: true,
            tints: instant.tints(view.eye).count() as u8,
            has_panorama: instant.sky.light.panorama.is_some(),
            has_backdrop: instant.sky.backdrop.panorama.is_some(),
            has_emission: seen().any(|(_, material)| material.emits),
            has_layers: seen().any(|(_, material)| material.has_layers),
            has_clear: seen().any(|(_, material)| material.traits.is_clear),
            shows_normals: framing.debug.has(DebugView::Normals),
            has_air: instant.sky.air.is_some(),
            has_fog: instant.fog.is_some(),
            has_sheet: sheet.is_some(),
            has_glass: panes.is_some() || droplets.is_some(),
            has_liquid,
            has_lake: has_liquid && !is_reflected && outlooks.iter().any(|each| each.lake.is_some()),
            is_submerged: !is_reflected && instant.lake_around_camera().is_some(),
            hides_sky: framing.transparent && !is_reflected,
            is_reflected,
            ..Layer::default()
        };
        let lights = self.plan_lights(shared, (outlook, &scene), &mut batcher, &mut uniforms, (layer, behind_window));

        let (gpu, encoder, targets) = (&self.gpu, &mut shared.encoder, &mut self.targets);
        let (uniforms, buffers) = (uniforms.upload(gpu, &self.uniforms_layout), batcher.upload(gpu));
        let resources = Resources { gpu, uniforms: &uniforms, scene: &scene, buffers: &buffers, later: None };
        let sum = if outlook.lake.is_some() { &mut targets.lake } else { &mut targets.sum };
        let [surfaces, depth, sum] = [&mut targets.surfaces, &mut targets.depths[outlook.path.len()], sum]
            .map(|target| target.sized(gpu, view.size));
        let emission = layer.has_emission.then(|| targets.emission.sized(gpu, view.size));
        let layers = layer.has_layers.then(|| targets.layers.sized(gpu, view.size));
        let behind = layer.has_clear.then(|| targets.behind.sized(gpu, view.size));
        let transmittance = layer.has_glass.then(|| targets.transmittance.sized(gpu, view.size));
        let atlas_sizes = lights.iter().flat_map(|light| &light.sun).map(|(sun, _)| sun.cascades.atlas_size);
        let sun_shadows =
            targets.sun_shadows[outlook.path.len()].holding(gpu, atlas_sizes.fold(UVec2::ONE, UVec2::max));
        let lamp_shadows = targets.lamp_shadows.sized(gpu, shared.lamps.atlas_size);
        let before_glass = Inputs {
            sun_shadows: &sun_shadows,
            lamp_shadows: &lamp_shadows,
            surfaces: &surfaces,
            depth: &depth,
            emission: emission.as_ref(),
            sheet: sheet.map(|sheet| &sheet.texels),
            stencil,
            transmittance: None,
            environments: sheets.environments.as_ref(),
            layers: layers.as_ref(),
            behind: None,
        };
        let inputs = self.light_pass.bind(
            gpu,
            &self.skies,
            Inputs { transmittance: transmittance.as_ref(), behind: behind.as_ref(), ..before_glass },
        );

        if !is_reflected && !shared.lamps.is_empty() {
            shared.lamps.draw_shadows(encoder, &lamp_shadows, &mut self.mesh_pass, &resources);
        }
        // Only pixels that a surface covers are read, so these need no clearing.
        let attachments =
            [Some(&surfaces), emission.as_ref(), layers.as_ref()].map(|target| color_attachment(target?, false));
        let shows_levels = framing.debug.has(DebugView::Levels);
        let surfacing = Surfacing {
            emission: layer.has_emission,
            layers: layer.has_layers,
            is_reflected,
            is_wire: false,
            shows_levels,
        };
        let draw_surfaces =
            |encoder: &mut wgpu::CommandEncoder, meshes: &mut super::MeshPass, usage: Depth, batches: &[Batch]| {
                let mut pass = begin_pass(encoder, "surfaces", &attachments, &depth, usage);
                view.window.scissor(&mut pass);
                meshes.draw(&mut pass, &resources, Output::Surfaces(surfacing), view_block, batches);
                if framing.debug.has(DebugView::Wireframe) {
                    meshes.draw(
                        &mut pass,
                        &resources,
                        Output::Surfaces(Surfacing { is_wire: true, ..surfacing }),
                        wire_block,
                        batches,
                    );
                }
            };
        draw_surfaces(encoder, &mut self.mesh_pass, Depth::Clear, &opaque);
        if let Some(behind) = &behind {
            let inputs = self.light_pass.bind(gpu, &self.skies, before_glass);
            for LightDraw { block, layer, sun } in &lights {
                if let Some((sun, draws)) = sun {
                    sun.draw_shadows(encoder, &sun_shadows, &mut self.mesh_pass, &resources, draws);
                }
                let mut pass =
                    begin_pass(encoder, "behind", &[color_attachment(behind, layer.is_first)], &depth, Depth::TestOnly);
                behind_window.scissor(&mut pass);
                pass.set_bind_group(0, &uniforms, &[*block]);
                pass.set_bind_group(1, &inputs, &[]);
                let layer = Layer {
                    is_behind: true,
                    has_liquid: false,
                    has_lake: false,
                    is_submerged: false,
                    has_clear: false,
                    has_fog: false,
                    has_glass: false,
                    hides_sky: false,
                    ..*layer
                };
                for stroke in [Stroke::LightSurface].into_iter().chain(layer.is_first.then_some(Stroke::ShowSky)) {
                    self.light_pass.choose(gpu, &mut pass, stroke, layer);
                    pass.draw(0..3, 0..1);
                }
            }
            draw_surfaces(encoder, &mut self.mesh_pass, Depth::Keep, &clear);
        }

        if let Some(target) = &transmittance {
            let mut pass = begin_pass(
                encoder,
                "glass",
                &[attachment_from(target, Some(wgpu::Color::WHITE))],
                &depth,
                Depth::TestOnly,
            );
            view.window.scissor(&mut pass);
            pass.set_bind_group(0, &uniforms, &[lights[0].block]);
            pass.set_bind_group(1, &self.light_pass.bind(gpu, &self.skies, before_glass), &[]);
            if let Some(panes) = &panes {
                pass.set_vertex_buffer(0, panes.corners.slice(..));
                self.light_pass.choose(gpu, &mut pass, Stroke::LetThrough, layer);
                pass.draw(0..panes.count, 0..1);
            }
            if let Some(droplets) = &droplets {
                self.light_pass.choose(gpu, &mut pass, Stroke::LetByDroplet, layer);
                droplets.draw(&mut pass);
            }
        }
        for LightDraw { block, layer, sun } in &lights {
            // One sun's maps are still there from the view behind.
            if let Some((sun, draws)) = sun.as_ref().filter(|_| behind.is_none() || instant.suns.len() > 1) {
                sun.draw_shadows(encoder, &sun_shadows, &mut self.mesh_pass, &resources, draws);
            }
            let starts_frame = layer.is_first && (sample.index == 0 && !is_reflected || outlook.lake.is_some());
            let mut pass =
                begin_pass(encoder, "light", &[color_attachment(&sum, starts_frame)], &depth, Depth::TestOnly);
            view.window.scissor(&mut pass);
            pass.set_bind_group(0, &uniforms, &[*block]);
            pass.set_bind_group(1, &inputs, &[]);
            let has_sky =
                layer.has_fog || layer.is_submerged || layer.is_first && (!layer.hides_sky || layer.has_glass);
            for stroke in [Stroke::LightSurface].into_iter().chain(has_sky.then_some(Stroke::ShowSky)) {
                self.light_pass.choose(gpu, &mut pass, stroke, *layer);
                pass.draw(0..3, 0..1);
            }
            if let Some(droplets) = &droplets {
                self.light_pass.choose(gpu, &mut pass, Stroke::LightDroplet, *layer);
                droplets.draw(&mut pass);
            }
            if let Some(panes) = panes.as_ref().filter(|_| has_shards) {
                pass.set_vertex_buffer(0, panes.corners.slice(..));
                self.light_pass.choose(gpu, &mut pass, Stroke::LightShard, *layer);
                pass.draw(0..panes.count, 0..1);
            }
        }
        let drawn = drawn.iter().filter(|&&index| scene.tile(index).is_none()).count();
        let counts =
            Counts { drawn, culled: instant.instances.len() + instant.culled - drawn, reflections: outlooks.len() - 1 };
        Drawn { uniforms, inputs, block: lights[0].block, layer, depth, panes, counts }
    }

    /// There is always at least one.
    fn plan_lights(
        &mut self,
        &Shared { framing, instant, sample, sheets, outlooks, ref lamps, .. }: &Shared<'_>,
        (outlook, scene): (&Outlook, &SampleScene<'_>),
        batcher: &mut Batcher<'_>,
        uniforms: &mut Uniforms,
        (first, behind_window): (Layer, Window),
    ) -> Vec<LightDraw> {
        let (gpu, view) = (&self.gpu, &outlook.view);
        let sheet = sheets.of(outlook).map_or(bytemuck::Zeroable::zeroed(), |sheet| sheet.block(view, sample));
        let sky = self.skies.prepare(gpu, &instant.sky, sample.choice[2]);
        let unlit = LightingBlock::new(view, (instant, sample), sky, (sheets, sheet), lamps).with_behind(behind_window);
        let unlit =
            unlit.with_lake(instant.lake_around_camera().or(outlooks.last().and_then(|last| last.lake.as_ref())), view);
        let fills_air = (first.has_fog || first.has_glass) && instant.fills_air();
        let shadowed =
            cascades::Scene { view, placed: &scene.placed, floor: scene.floor().filter(|_| !fills_air), fills_air };
        let (lamps, plain) = (lamps.blocks(view.eye), ViewBlock::new(view, sample, framing.samples));
        let plan = |index: usize| {
            let sun = instant.suns.get(index).map(|sun| {
                let sun = Sunlight::new(sun, &shadowed, sample, framing.samples, gpu.longest_side());
                let draws = sun.maps().map(|cascade| {
                    let casters = scene.choose(framing.culling, |index| cascade.casters.binary_search(&index).is_ok());
                    let batches =
                        batcher.batch_for_shadow(gpu, &mut self.meshes, &casters, cascade.texel, sun.direction);
                    (uniforms.push(&plain.through(sun.cascades.clip_from_eye(cascade))), batches)
                });
                let draws: Vec<ShadowDraws> = draws.collect();
                (sun, draws)
            });
            let lamps = lamps.chunks(LAMPS_A_PASS).nth(index).unwrap_or_default();
            let block = sun.as_ref().map_or(unlit, |(sun, _)| unlit.with_sun(sun, view, sample)).with_lamps(lamps);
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
                lamps: lamps.len() as u8,
                lamps_soften: lamps.iter().any(|lamp| lamp.softens()),
                ..if index == 0 { first } else { later }
            };
            LightDraw { block: uniforms.push(&block), layer, sun }
        };
        (0..instant.suns.len().max(lamps.len().div_ceil(LAMPS_A_PASS)).max(1)).map(plan).collect()
    }
}
