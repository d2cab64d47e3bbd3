//! All that the passes need in order to draw one view of one sample.

use super::{
    batches::{Batch, Batcher, InstanceBuffers},
    drawables::Drawables,
    droplets::DropletBuffer,
    features::LightingFeatures,
    indirect_buffer::IndirectBuffer,
    light_groups::{LightGroup, light_groups},
    lighting_uniforms::LightingUniforms,
    motion_plan::MotionPlan,
    pane_mesh::PaneMesh,
    sample_plan::SamplePlan,
    shadow_map::{DrawCollector, ShadowMap},
    sprites::SpriteBuffer,
    view_uniforms::ViewUniforms,
    views::RenderView,
};
use crate::{
    render::{
        gpu::uniforms::UniformBuffer,
        resources::{Resources, materials::BoundMaterial},
        view::{Rect, View},
    },
    snapshot::{DebugView, material::Refraction, sampling::Sample},
};

/// Around transmissive surfaces, for what they refract and blur, as a share of the picture's height.
const REFRACTION_MARGIN: f64 = 0.1;

/// Batches can be drawn with this.
pub struct MeshBindings<'a> {
    pub drawables: Drawables<'a>,
    pub uniforms: wgpu::BindGroup,
    pub buffers: InstanceBuffers,
}

pub struct ViewPlan<'a> {
    pub meshes: MeshBindings<'a>,
    /// Of its `ViewUniforms`, and of those for a wireframe over it.
    pub view_offset: u32,
    pub wireframe_offset: Option<u32>,
    pub opaque: Vec<Batch>,
    /// Those that are drawn after the refraction background, if there is one.
    pub transmissive: Vec<Batch>,
    /// The pixels that transmissive surfaces may refract.
    pub refraction_rect: Rect,
    /// Those whose lobes rays may follow.
    pub smooth_rect: Rect,
    pub panes: Option<PaneMesh>,
    pub droplets: Option<DropletBuffer>,
    pub sprites: Option<SpriteBuffer>,
    /// Only the camera's own view draws these. Its reflections share them.
    pub lamp_shadows: Option<Vec<ShadowMap>>,
    /// With no sun or lamp.
    pub features: LightingFeatures,
    pub light_groups: Vec<LightGroup>,
    /// For the camera's own view, if the samples leave gaps.
    pub motion: Option<MotionPlan>,
    pub instances_drawn: usize,
}

impl<'a> ViewPlan<'a> {
    pub fn new(resources: &mut Resources, plan: &SamplePlan<'a>, render_view: &RenderView) -> Self {
        let SamplePlan {
            settings,
            snapshot,
            sample,
            ..
        } = *plan;
        let view = &render_view.view;
        let is_camera = !render_view.is_reflected();
        let frozen = settings
            .frozen
            .filter(|_| is_camera)
            .map(|camera| View::new(&camera, view.size, sample));
        let mut uniforms = UniformBuffer::default();
        let mut drawables = Drawables::new(resources, &mut uniforms, snapshot, sample, view, frozen.as_ref());
        drawables.has_glass_shadows = plan.indirect.buffer_for(render_view).is_none();
        drawables.is_in_lake = render_view.lake.is_some();

        let mut selected = drawables.in_view(settings.culling);
        if render_view.lake.is_some() {
            selected.retain(|&drawable| !drawables.material(drawable).features.is_liquid);
        }
        let visible: Vec<usize> = selected
            .iter()
            .copied()
            .filter(|&drawable| drawables.boxes[drawable].in_view)
            .collect();
        let rect_around = |margin: f64, is_wanted: fn(&BoundMaterial) -> bool| {
            let wanted = visible
                .iter()
                .filter(|&&drawable| is_wanted(drawables.material(drawable)));
            view.rect_around(wanted.map(|&drawable| &drawables.boxes[drawable]), margin)
        };
        let refraction_margin = f64::from(view.size.y) * REFRACTION_MARGIN;
        let refraction_rect = rect_around(refraction_margin, |material| material.features.is_transmissive);
        let smooth_rect = rect_around(1.0, |material| material.may_be_smooth);

        let panes = PaneMesh::new(&resources.gpu, plan, render_view);
        let droplets = match snapshot.lake_around_camera() {
            Some(_) => None,
            None => DropletBuffer::new(&resources.gpu, view, &snapshot.droplets),
        };
        let sprites = SpriteBuffer::new(&resources.gpu, view, &snapshot.particles, sample);
        let materials: Vec<&BoundMaterial> = visible.iter().map(|&drawable| drawables.material(drawable)).collect();
        let features = LightingFeatures {
            has_translucency: panes.is_some() || droplets.is_some() || sprites.is_some(),
            has_smoke: resources.sky.air.volumes().smoke_shadows.is_some(),
            ..lighting_features(plan, render_view, &materials)
        };
        resources.profiles.update(&resources.gpu, &snapshot.lamps);
        let sky = resources.sky.prepare(&resources.gpu, &snapshot.sky, sample);
        let unlit = LightingUniforms::new(plan, render_view, sky)
            .with_background(refraction_rect)
            .with_volumes(resources.sky.air.volumes(), view, sample);

        let view_uniforms = ViewUniforms::new(view, sample);
        let view_offset = uniforms.push(&view_uniforms);
        let has_wireframe = settings.debug.has(DebugView::Wireframe);
        let wireframe_offset = has_wireframe.then(|| uniforms.push(&view_uniforms.for_wireframe(view)));
        let mut draws = DrawCollector {
            resources,
            batcher: Batcher::new(&drawables),
            uniforms,
            view_uniforms,
        };
        let batches = draws.batcher.for_view(draws.resources, &selected, sample);
        let motion = plan.later.filter(|_| is_camera).map(|later| {
            let moving = batches_within(&mut draws, later.rect, &visible, &batches, sample);
            MotionPlan::new(
                draws.resources,
                &mut draws.uniforms,
                &draws.batcher,
                moving,
                later.snapshot,
                sample,
            )
        });
        let is_drawn_later =
            |batch: &Batch| features.has_transmission && drawables.material(batch.drawable).features.is_transmissive;
        let (transmissive, opaque) = batches.into_iter().partition(is_drawn_later);
        let draws_lamps = is_camera && !plan.lamps.is_empty();
        let lamp_shadows = draws_lamps.then(|| plan.lamps.shadow_maps(&mut draws, &plan.views, settings.culling));
        let light_groups = light_groups(plan, &mut draws, unlit, features);

        let buffers = draws.batcher.upload(draws.resources);
        let uniforms = draws.resources.upload(draws.uniforms);
        Self {
            instances_drawn: selected
                .iter()
                .filter(|&&drawable| drawables.tile(drawable).is_none())
                .count(),
            meshes: MeshBindings {
                drawables,
                uniforms,
                buffers,
            },
            view_offset,
            wireframe_offset,
            opaque,
            transmissive,
            refraction_rect,
            smooth_rect,
            panes,
            droplets,
            sprites,
            lamp_shadows,
            features,
            light_groups,
            motion,
        }
    }

    pub fn view(&self) -> &View {
        &self.meshes.drawables.view
    }
}

/// `all` draw the `visible` drawables, and serve again unless some of those lie outside `rect`.
fn batches_within(
    draws: &mut DrawCollector<'_>,
    rect: Rect,
    visible: &[usize],
    all: &[Batch],
    sample: &Sample,
) -> Vec<Batch> {
    let drawables = draws.batcher.drawables();
    let sides = drawables.view.clone().cropped(rect).sides;
    let is_within = |&drawable: &usize| sides.iter().all(|&side| drawables.boxes[drawable].reaches(side));
    let within: Vec<usize> = visible.iter().copied().filter(is_within).collect();
    if within.len() == visible.len() {
        return all.to_vec();
    }
    draws.batcher.for_view(draws.resources, &within, sample)
}

/// `materials` are those in view.
fn lighting_features(
    plan: &SamplePlan<'_>,
    render_view: &RenderView,
    materials: &[&BoundMaterial],
) -> LightingFeatures {
    let SamplePlan { settings, snapshot, .. } = *plan;
    let is_reflected = render_view.is_reflected();
    let has_liquid = materials.iter().any(|material| material.features.is_liquid);
    let shows_normals = settings.debug.has(DebugView::Normals);
    let buffer = plan.indirect.buffer_for(render_view);
    let has_smooth_lobes =
        |buffer: &IndirectBuffer| buffer.skips_smooth_lobes || materials.iter().any(|each| each.is_smooth);
    let traces = !render_view.is_faint() && !shows_normals && buffer.is_some_and(has_smooth_lobes);
    let needs_background = |refraction: Refraction| !traces || render_view.needs_background_for(refraction, snapshot);
    LightingFeatures {
        is_first_group: true,
        tint_count: snapshot.tints(render_view.view.eye).count() as u8,
        has_panorama: snapshot.sky.light.panorama.is_some(),
        has_backdrop: snapshot.sky.backdrop.panorama.is_some(),
        has_atmosphere: snapshot.sky.atmosphere.is_some(),
        has_planet: snapshot.sky.planet.is_some(),
        has_regolith: snapshot.fields.iter().any(|field| field.is_regolith),
        has_clouds: snapshot.clouds.is_some(),
        has_fog: snapshot.fog.is_some(),
        dims_lights: snapshot.fog.is_some(),
        has_fog_banks: snapshot.fog.is_some_and(|fog| fog.banks.is_some()),
        has_indirect: buffer.is_some(),
        has_shares: buffer.is_some_and(|buffer| buffer.first_shares_row.is_some()),
        has_leaves: materials.iter().any(|material| material.is_translucent),
        has_catcher: materials.iter().any(|material| material.is_shadow_catcher),
        traces_smooth_lobes: traces,
        traces_thin_walls: !needs_background(Refraction::ThinWall),
        has_emission: materials.iter().any(|material| material.emits),
        has_layers: materials.iter().any(|material| material.has_layers),
        has_transmission: materials
            .iter()
            .filter_map(|material| material.refraction)
            .any(needs_background),
        has_liquid,
        has_lake: has_liquid && !is_reflected && plan.lake_view().is_some(),
        has_caustics: !is_reflected && snapshot.lake_around_camera().is_some(),
        is_submerged: !is_reflected && snapshot.lake_around_camera().is_some(),
        is_reflected,
        hides_sky: settings.transparent && !is_reflected,
        shows_normals,
        ..LightingFeatures::default()
    }
}
