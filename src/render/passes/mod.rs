//! One file for each pass, with the name of its root shader. A pass owns its pipelines, and records its draws.

pub mod aov;
pub mod depth_copy;
pub mod gbuffer;
pub mod lake;
pub mod layer_mask;
pub mod lighting;
pub mod reflection_mask;
pub mod scatter;
pub mod shadow;
pub mod throughput;
pub mod transmittance;

// What several passes share.
pub mod lighting_inputs;
pub mod mesh_draw;
pub mod screen_draw;

use aov::AovPass;
use depth_copy::DepthCopyPass;
use gbuffer::GBufferPass;
use lake::LakePass;
use layer_mask::LayerMaskPass;
use lighting::LightingPass;
use lighting_inputs::LightingBinder;
use reflection_mask::ReflectionMaskPass;
use scatter::ScatterPass;
use shadow::ShadowPass;
use throughput::ThroughputPass;
use transmittance::TransmittancePass;

use super::resources::Resources;

pub struct Passes {
    pub shadow: ShadowPass,
    pub gbuffer: GBufferPass,
    pub depth_copy: DepthCopyPass,
    pub layer_mask: LayerMaskPass,
    pub transmittance: TransmittancePass,
    pub lighting: LightingPass,
    pub reflection_mask: ReflectionMaskPass,
    pub lake: LakePass,
    pub throughput: ThroughputPass,
    pub scatter: ScatterPass,
    pub aov: AovPass,
    pub lighting_binder: LightingBinder,
}

impl Passes {
    pub fn new(
        Resources {
            gpu,
            uniforms_layout,
            materials,
            splat_layout,
            ..
        }: &Resources,
    ) -> Self {
        let lighting_binder = LightingBinder::new(gpu);
        // A view's uniforms, a material's, and its maps or a splat.
        let mesh_layouts = [&materials.maps_layout, splat_layout]
            .map(|last| gpu.pipeline_layout(&[uniforms_layout, uniforms_layout, last]));
        // A light group's uniforms, and what earlier passes drew.
        let screen_layout = gpu.pipeline_layout(&[uniforms_layout, &lighting_binder.layout]);
        Self {
            shadow: ShadowPass::new(gpu, &mesh_layouts),
            gbuffer: GBufferPass::new(gpu, &mesh_layouts),
            depth_copy: DepthCopyPass::new(gpu),
            layer_mask: LayerMaskPass::new(gpu),
            transmittance: TransmittancePass::new(gpu, &screen_layout),
            lighting: LightingPass::new(gpu, &screen_layout),
            reflection_mask: ReflectionMaskPass::new(gpu, &screen_layout),
            lake: LakePass::new(gpu, &screen_layout),
            throughput: ThroughputPass::new(gpu, &screen_layout),
            scatter: ScatterPass::new(gpu, &lighting_binder),
            aov: AovPass::new(gpu, &mesh_layouts),
            lighting_binder,
        }
    }
}
