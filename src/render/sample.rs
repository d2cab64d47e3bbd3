//! Draws one sample: for each of its views, decides what is seen and which passes and targets that needs.

use glam::UVec2;

use super::{
    DrawCounts, Renderer,
    batches::{Batch, Batcher},
    commands::{Commands, Depth},
    depth_copy::DepthCopier,
    droplets::DropletBuffer,
    lamps::Lamps,
    light_pass::{Inputs, Layer, Stroke},
    mesh_pass::{Resources, Surfacing, ViewBlock},
    outlooks::{Outlook, outlooks},
    pane_mesh::PaneMesh,
    sample_scene::SampleScene,
    sheets::Sheets,
    targets::color_attachment,
    uniforms::Uniforms,
    view::View,
    view_passes::ViewPasses,
};
use crate::snapshot::{DebugView, RenderSettings, Snapshot, sampling::Sample};

/// Around clear surfaces, for what they refract and blur, as a share of the picture's height.
const BEHIND_MARGIN: f64 = 0.1;

/// What the views of one sample share.
pub(super) struct Shared<'a> {
    pub settings: &'a RenderSettings,
    pub snapshot: &'a Snapshot,
    pub sample: &'a Sample,
    pub sheets: &'a Sheets,
    pub outlooks: &'a [Outlook],
    pub lamps: Lamps,
    pub commands: Commands,
}

/// What a view leaves for cutting the stencils of the views within it.
pub(super) struct Drawn {
    pub uniforms: wgpu::BindGroup,
    pub inputs: wgpu::BindGroup,
    pub block: u32,
    pub layer: Layer,
    pub depth: wgpu::TextureView,
    panes: Option<PaneMesh>,
    counts: DrawCounts,
}

impl Renderer {
    pub(super) fn draw_sample(
        &mut self,
        settings: &RenderSettings,
        snapshot: &Snapshot,
        sample: &Sample,
        sheets: &Sheets,
    ) -> (wgpu::SubmissionIndex, DrawCounts) {
        let outlooks = &outlooks(
            View::new(&snapshot.camera, settings.size, sample),
            snapshot,
            settings.mirror_depth,
        );
        let lamps = Lamps::new(&snapshot.lamps, settings, sample, self.gpu.longest_side());
        let commands = Commands::new(&self.gpu, "uploads");
        let mut shared = Shared {
            settings,
            snapshot,
            sample,
            sheets,
            outlooks,
            lamps,
            commands,
        };
        let mut lineage: Vec<Drawn> = Vec::new();
        let in_lake = outlooks.last().filter(|outlook| outlook.lake.is_some());
        for outlook in outlooks.iter().filter(|outlook| outlook.lake.is_none()) {
            lineage.truncate(outlook.path.len());
            let stencil = lineage
                .last()
                .map(|parent| self.cut_stencil(&mut shared.commands, outlook, parent));
            lineage.push(self.draw_view(&mut shared, outlook, stencil.as_ref()));
            if let ([camera], Some(in_lake)) = (&lineage[..], in_lake)
                && camera.layer.has_lake
            {
                self.cut_ripples(&mut shared.commands, in_lake, camera);
            }
        }
        if let Some(in_lake) = in_lake.filter(|_| lineage[0].layer.has_lake) {
            self.draw_lake(&mut shared, in_lake, &lineage[0]);
        }
        (shared.commands.submit(), lineage[0].counts)
    }

    fn cut_stencil(&mut self, commands: &mut Commands, outlook: &Outlook, parent: &Drawn) -> wgpu::TextureView {
        let stencil = self.targets.stencils[outlook.path.len()].sized(&self.gpu, outlook.view.size);
        let mut pass = commands.begin_pass(
            "stencil",
            &[color_attachment(&stencil, true)],
            &parent.depth,
            Depth::TestOnly,
        );
        if let Some(panes) = &parent.panes {
            outlook.view.window.scissor(&mut pass);
            pass.set_bind_group(0, &parent.uniforms, &[parent.block]);
            pass.set_bind_group(1, &parent.inputs, &[]);
            pass.set_vertex_buffer(0, panes.corners.slice(..));
            self.light_pass
                .choose(&self.gpu, &mut pass, Stroke::CutStencil, parent.layer);
            outlook
                .panes
                .iter()
                .for_each(|&pane| pass.draw(panes.ranges[pane].clone(), 0..1));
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
        let Shared {
            settings,
            snapshot,
            sample,
            sheets,
            outlooks,
            ..
        } = *shared;
        let (view, is_reflected, mut uniforms) = (&outlook.view, stencil.is_some(), Uniforms::default());
        let scene = SampleScene::new(
            &self.gpu,
            (&mut self.materials, &mut self.tiles),
            &mut uniforms,
            (
                view.clone(),
                settings
                    .frozen
                    .filter(|_| !is_reflected)
                    .map(|frozen| View::new(&frozen, view.size, sample)),
            ),
            snapshot,
            sample,
        );
        let (mut drawn, mut batcher) = (scene.in_view(settings.culling), Batcher::new(&scene));
        drawn.retain(|&index| outlook.lake.is_none() || !scene.material(index).traits.is_liquid);
        let batches = batcher.batch_for_view(&self.gpu, &mut self.meshes, &drawn, sample);
        let (clear, opaque): (Vec<Batch>, Vec<Batch>) = batches
            .into_iter()
            .partition(|batch| scene.material(batch.drawable).traits.is_clear);
        let seen = || {
            drawn
                .iter()
                .filter(|&&index| scene.placed[index].in_view)
                .map(|&index| (&scene.placed[index], scene.material(index)))
        };
        let seen_through = seen()
            .filter(|(_, material)| material.traits.is_clear)
            .map(|(placed, _)| placed);
        let behind_window = view.window_around(seen_through, f64::from(view.size.y) * BEHIND_MARGIN);
        let plain = ViewBlock::new(view, sample, settings.samples);
        let (view_block, wire_block) = (uniforms.push(&plain), uniforms.push(&plain.for_wires(view)));
        if !is_reflected {
            shared.lamps.plan(
                (&self.gpu, &mut self.meshes),
                (&scene, &mut batcher),
                outlooks,
                settings.culling,
                (&mut uniforms, plain),
            );
        }
        let is_mirrored = |pane: usize| {
            outlooks.iter().any(|each| {
                each.path.split_last().is_some_and(|(_, parent)| parent == outlook.path) && each.panes.contains(&pane)
            })
        };
        let panes = PaneMesh::new(&self.gpu, outlook, &snapshot.panes, is_mirrored);
        let droplets =
            DropletBuffer::new(&self.gpu, view, &snapshot.droplets).filter(|_| snapshot.lake_around_camera().is_none());
        let has_liquid = seen().any(|(_, material)| material.traits.is_liquid);
        let sheet = sheets.of(outlook);
        let layer = Layer {
            is_first: true,
            tints: snapshot.tints(view.eye).count() as u8,
            has_panorama: snapshot.sky.light.panorama.is_some(),
            has_backdrop: snapshot.sky.backdrop.panorama.is_some(),
            has_emission: seen().any(|(_, material)| material.emits),
            has_layers: seen().any(|(_, material)| material.has_layers),
            has_clear: seen().any(|(_, material)| material.traits.is_clear),
            shows_normals: settings.debug.has(DebugView::Normals),
            has_air: snapshot.sky.air.is_some(),
            has_fog: snapshot.fog.is_some(),
            has_sheet: sheet.is_some(),
            has_glass: panes.is_some() || droplets.is_some(),
            has_liquid,
            has_lake: has_liquid && !is_reflected && outlooks.iter().any(|each| each.lake.is_some()),
            is_submerged: !is_reflected && snapshot.lake_around_camera().is_some(),
            hides_sky: settings.transparent && !is_reflected,
            is_reflected,
            ..Layer::default()
        };
        let lights = self.plan_lights(
            shared,
            (outlook, &scene),
            &mut batcher,
            &mut uniforms,
            (layer, behind_window),
        );

        let (gpu, commands, targets) = (&self.gpu, &mut shared.commands, &mut self.targets);
        let (uniforms, buffers) = (uniforms.upload(gpu, &self.uniforms_layout), batcher.upload(gpu));
        let resources = Resources {
            gpu,
            uniforms: &uniforms,
            scene: &scene,
            buffers: &buffers,
            later: None,
        };
        let sum = if outlook.lake.is_some() {
            &mut targets.lake
        } else {
            &mut targets.sum
        };
        let [surfaces, depth, sum] = [&mut targets.surfaces, &mut targets.depths[outlook.path.len()], sum]
            .map(|target| target.sized(gpu, view.size));
        let emission = layer.has_emission.then(|| targets.emission.sized(gpu, view.size));
        let layers = layer.has_layers.then(|| targets.layers.sized(gpu, view.size));
        let behind = layer.has_clear.then(|| targets.behind.sized(gpu, view.size));
        let transmittance = layer.has_glass.then(|| targets.transmittance.sized(gpu, view.size));
        let atlas_sizes = lights
            .iter()
            .flat_map(|light| &light.sun)
            .map(|(sun, _)| sun.cascades.atlas_size);
        let sun_shadows =
            targets.sun_shadows[outlook.path.len()].holding(gpu, atlas_sizes.fold(UVec2::ONE, UVec2::max));
        let lamp_shadows = targets.lamp_shadows.sized(gpu, shared.lamps.atlas_size);
        let depth_copy = (!gpu.loads_tested_depth).then(|| DepthCopier::blank_like(gpu, &depth));
        let before_glass = Inputs {
            sun_shadows: &sun_shadows,
            lamp_shadows: &lamp_shadows,
            surfaces: &surfaces,
            depth: depth_copy.as_ref().unwrap_or(&depth),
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
            Inputs {
                transmittance: transmittance.as_ref(),
                behind: behind.as_ref(),
                ..before_glass
            },
        );

        if !is_reflected && !shared.lamps.is_empty() {
            shared
                .lamps
                .draw_shadows(commands, &lamp_shadows, &mut self.mesh_pass, &resources);
        }
        let mut passes = ViewPasses {
            commands,
            mesh_pass: &mut self.mesh_pass,
            light_pass: &mut self.light_pass,
            resources: &resources,
            view,
            depth: &depth,
            depth_copy: depth_copy.as_ref().map(|copy| (&self.depth_copier, copy)),
            sun_shadows: &sun_shadows,
            lights: &lights,
            panes: panes.as_ref(),
            droplets: droplets.as_ref(),
        };
        let surfacing = Surfacing {
            emission: layer.has_emission,
            layers: layer.has_layers,
            is_reflected,
            is_wire: false,
            shows_levels: settings.debug.has(DebugView::Levels),
        };
        let blocks = (
            view_block,
            settings.debug.has(DebugView::Wireframe).then_some(wire_block),
        );
        let surface_targets = [Some(&surfaces), emission.as_ref(), layers.as_ref()];
        passes.surfaces(surface_targets, Depth::Clear, surfacing, blocks, &opaque);
        if let Some(behind) = &behind {
            passes.behind(
                behind,
                behind_window,
                &passes.light_pass.bind(gpu, &self.skies, before_glass),
            );
            passes.surfaces(surface_targets, Depth::Keep, surfacing, blocks, &clear);
        }
        if let Some(transmittance) = &transmittance {
            passes.glass(
                transmittance,
                layer,
                &passes.light_pass.bind(gpu, &self.skies, before_glass),
            );
        }
        // One sun's maps are still there from the view behind.
        let has_shadows = behind.is_some() && snapshot.suns.len() <= 1;
        passes.light(
            &sum,
            sample.index == 0 && !is_reflected || outlook.lake.is_some(),
            has_shadows,
            &inputs,
        );
        let drawn = drawn.iter().filter(|&&index| scene.tile(index).is_none()).count();
        let counts = DrawCounts {
            drawn,
            culled: snapshot.instances.len() + snapshot.culled - drawn,
            reflections: outlooks.len() - 1,
        };
        Drawn {
            uniforms,
            inputs,
            block: lights[0].block,
            layer,
            depth,
            panes,
            counts,
        }
    }
}
