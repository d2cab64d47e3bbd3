//! A lake's mirror image. Unlike a mirror's, it is drawn into a picture of its own, so that ripples can shift it.

use super::{
    Renderer,
    commands::{Commands, Depth},
    light_pass::{Inputs, Layer, Stroke},
    lighting_block::LightingBlock,
    outlooks::Outlook,
    sample::{Drawn, Shared},
    targets::{attachment_from, color_attachment},
    uniforms::Uniforms,
};

impl Renderer {
    /// While the targets still hold the camera's own surfaces.
    pub(super) fn cut_ripples(&mut self, commands: &mut Commands, outlook: &Outlook, camera: &Drawn) {
        let ripples = self.targets.ripples.sized(&self.gpu, outlook.view.size);
        let mut pass = commands.begin_pass(
            "ripples",
            &[color_attachment(&ripples, true)],
            &camera.depth,
            Depth::TestOnly,
        );
        outlook.view.window.scissor(&mut pass);
        pass.set_bind_group(0, &camera.uniforms, &[camera.block]);
        pass.set_bind_group(1, &camera.inputs, &[]);
        self.light_pass
            .choose(&self.gpu, &mut pass, Stroke::CutRipples, camera.layer);
        pass.draw(0..3, 0..1);
    }

    pub(super) fn draw_lake(&mut self, shared: &mut Shared<'_>, outlook: &Outlook, camera: &Drawn) {
        let view = &outlook.view;
        let open = self.targets.stencils[1].sized(&self.gpu, view.size);
        shared.commands.begin_pass(
            "open stencil",
            &[attachment_from(&open, Some(wgpu::Color::WHITE))],
            &camera.depth,
            Depth::TestOnly,
        );
        self.draw_view(shared, outlook, Some(&open));

        let (gpu, targets, mut uniforms) = (&self.gpu, &mut self.targets, Uniforms::default());
        let block = uniforms.push(&<LightingBlock as bytemuck::Zeroable>::zeroed().with_behind(view.window));
        let [image, ripples, surfaces, sum] = [
            &mut targets.lake,
            &mut targets.ripples,
            &mut targets.surfaces,
            &mut targets.sum,
        ]
        .map(|target| target.sized(gpu, view.size));
        let depth = &camera.depth;
        // The image also stands in for what this pass never loads.
        let inputs = Inputs {
            sun_shadows: &image,
            lamp_shadows: &image,
            surfaces: &surfaces,
            depth: &image,
            emission: None,
            sheet: None,
            stencil: Some(&ripples),
            transmittance: None,
            environments: None,
            layers: None,
            behind: Some(&image),
        };
        let mut pass = shared
            .commands
            .begin_pass("lake", &[color_attachment(&sum, false)], depth, Depth::TestOnly);
        view.window.scissor(&mut pass);
        pass.set_bind_group(0, &uniforms.upload(gpu, &self.uniforms_layout), &[block]);
        pass.set_bind_group(1, &self.light_pass.bind(gpu, &self.skies, inputs), &[]);
        self.light_pass
            .choose(gpu, &mut pass, Stroke::AddLake, Layer::default());
        pass.draw(0..3, 0..1);
    }
}
