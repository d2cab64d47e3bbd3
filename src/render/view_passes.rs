//! Records the passes that draw one view of one sample.

use super::{
    batches::Batch,
    commands::{Commands, Depth},
    depth_copy::DepthCopier,
    droplets::DropletBuffer,
    light_pass::{Layer, LightPass, Stroke},
    light_plan::LightDraw,
    mesh_pass::{MeshPass, Output, Resources, Surfacing},
    pane_mesh::PaneMesh,
    targets::{attachment_from, color_attachment},
    view::{View, Window},
};

pub struct ViewPasses<'a> {
    pub commands: &'a mut Commands,
    pub mesh_pass: &'a mut MeshPass,
    pub light_pass: &'a mut LightPass,
    pub resources: &'a Resources<'a>,
    pub view: &'a View,
    pub depth: &'a wgpu::TextureView,
    /// What later passes load in its place, where they cannot load it.
    pub depth_copy: Option<(&'a DepthCopier, &'a wgpu::TextureView)>,
    pub sun_shadows: &'a wgpu::TextureView,
    pub lights: &'a [LightDraw],
    pub panes: Option<&'a PaneMesh>,
    pub droplets: Option<&'a DropletBuffer>,
}

impl ViewPasses<'_> {
    /// With a block of uniforms for wires, it draws those too.
    pub fn surfaces(
        &mut self,
        targets: [Option<&wgpu::TextureView>; 3],
        usage: Depth,
        surfacing: Surfacing,
        (block, wire_block): (u32, Option<u32>),
        batches: &[Batch],
    ) {
        // Only pixels that a surface covers are read, so these need no clearing.
        let attachments = targets.map(|target| color_attachment(target?, false));
        let mut pass = self.commands.begin_pass("surfaces", &attachments, self.depth, usage);
        self.view.window.scissor(&mut pass);
        self.mesh_pass
            .draw(&mut pass, self.resources, Output::Surfaces(surfacing), block, batches);
        if let Some(block) = wire_block {
            let wires = Output::Surfaces(Surfacing {
                is_wire: true,
                ..surfacing
            });
            self.mesh_pass.draw(&mut pass, self.resources, wires, block, batches);
        }
        drop(pass);
        self.depth_copy
            .inspect(|(copier, copy)| copier.copy(self.resources.gpu, self.commands, self.depth, copy));
    }

    /// Lights what clear surfaces will show.
    pub fn behind(&mut self, target: &wgpu::TextureView, window: Window, inputs: &wgpu::BindGroup) {
        for light in self.lights {
            self.shadows(light);
            let attachments = [color_attachment(target, light.layer.is_first)];
            let mut pass = self
                .commands
                .begin_pass("behind", &attachments, self.depth, Depth::TestOnly);
            window.scissor(&mut pass);
            pass.set_bind_group(0, self.resources.uniforms, &[light.block]);
            pass.set_bind_group(1, inputs, &[]);
            let layer = Layer {
                is_behind: true,
                has_liquid: false,
                has_lake: false,
                is_submerged: false,
                has_clear: false,
                has_fog: false,
                has_glass: false,
                hides_sky: false,
                ..light.layer
            };
            for stroke in [Stroke::LightSurface]
                .into_iter()
                .chain(layer.is_first.then_some(Stroke::ShowSky))
            {
                self.light_pass.choose(self.resources.gpu, &mut pass, stroke, layer);
                pass.draw(0..3, 0..1);
            }
        }
    }

    /// Finds what the panes and the droplets in front of each pixel let through.
    pub fn glass(&mut self, target: &wgpu::TextureView, layer: Layer, inputs: &wgpu::BindGroup) {
        let attachments = [attachment_from(target, Some(wgpu::Color::WHITE))];
        let mut pass = self
            .commands
            .begin_pass("glass", &attachments, self.depth, Depth::TestOnly);
        self.view.window.scissor(&mut pass);
        pass.set_bind_group(0, self.resources.uniforms, &[self.lights[0].block]);
        pass.set_bind_group(1, inputs, &[]);
        if let Some(panes) = self.panes {
            pass.set_vertex_buffer(0, panes.corners.slice(..));
            self.light_pass
                .choose(self.resources.gpu, &mut pass, Stroke::LetThrough, layer);
            pass.draw(0..panes.count, 0..1);
        }
        if let Some(droplets) = self.droplets {
            self.light_pass
                .choose(self.resources.gpu, &mut pass, Stroke::LetByDroplet, layer);
            droplets.draw(&mut pass);
        }
    }

    /// Adds the view's light to `sum`, or starts that anew.
    pub fn light(&mut self, sum: &wgpu::TextureView, starts_sum: bool, has_shadows: bool, inputs: &wgpu::BindGroup) {
        for light @ &LightDraw { block, layer, .. } in self.lights {
            if !has_shadows {
                self.shadows(light);
            }
            let attachments = [color_attachment(sum, starts_sum && layer.is_first)];
            let mut pass = self
                .commands
                .begin_pass("light", &attachments, self.depth, Depth::TestOnly);
            self.view.window.scissor(&mut pass);
            pass.set_bind_group(0, self.resources.uniforms, &[block]);
            pass.set_bind_group(1, inputs, &[]);
            let has_sky =
                layer.has_fog || layer.is_submerged || layer.is_first && (!layer.hides_sky || layer.has_glass);
            for stroke in [Stroke::LightSurface]
                .into_iter()
                .chain(has_sky.then_some(Stroke::ShowSky))
            {
                self.light_pass.choose(self.resources.gpu, &mut pass, stroke, layer);
                pass.draw(0..3, 0..1);
            }
            if let Some(droplets) = self.droplets {
                self.light_pass
                    .choose(self.resources.gpu, &mut pass, Stroke::LightDroplet, layer);
                droplets.draw(&mut pass);
            }
            if let Some(panes) = self.panes.filter(|panes| panes.has_shards) {
                pass.set_vertex_buffer(0, panes.corners.slice(..));
                self.light_pass
                    .choose(self.resources.gpu, &mut pass, Stroke::LightShard, layer);
                pass.draw(0..panes.count, 0..1);
            }
        }
    }

    fn shadows(&mut self, light: &LightDraw) {
        if let Some((sun, draws)) = &light.sun {
            sun.draw_shadows(self.commands, self.sun_shadows, self.mesh_pass, self.resources, draws);
        }
    }
}
