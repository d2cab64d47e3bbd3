//! Adds one light group's light on a view's surfaces, sky, shards, droplets and particles.

use super::screen_draw::{Blend, Geometry, ScreenBindings, draw_fullscreen, surface_draws};
use crate::render::{
    gpu::{
        commands::{Attachment, Commands},
        device::Gpu,
        formats,
        pipeline::{PipelineCache, PipelineDescription, PipelineKey},
    },
    plan::{features::LightingFeatures, sprites::SpriteBuffer, view_plan::ViewPlan},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LightingKey {
    geometry: Geometry,
    features: LightingFeatures,
}

impl LightingKey {
    /// What an entry point never reads is left out, so that it does not make a pipeline of its own.
    pub fn new(geometry: Geometry, all: LightingFeatures) -> Self {
        let without_gbuffer = LightingFeatures {
            has_emission: false,
            has_layers: false,
            has_transmission: false,
            has_liquid: false,
            has_lake: false,
            has_indirect: false,
            has_shares: false,
            has_leaves: false,
            has_catcher: false,
            traces_smooth_lobes: false,
            traces_thin_walls: false,
            ..all
        };
        let features = match geometry {
            Geometry::Surfaces | Geometry::PlainSurfaces | Geometry::LayeredSurfaces => LightingFeatures {
                has_backdrop: all.has_backdrop && all.has_catcher,
                hides_sky: all.hides_sky && all.has_catcher,
                ..all
            },
            Geometry::Sky if all.has_fog || all.is_submerged => without_gbuffer,
            // In clear air, no light changes the sky.
            Geometry::Sky => LightingFeatures {
                is_first_group: all.is_first_group,
                has_backdrop: all.has_backdrop,
                has_atmosphere: all.has_atmosphere,
                has_planet: all.has_planet,
                has_clouds: all.has_clouds,
                has_translucency: all.has_translucency,
                hides_sky: all.hides_sky,
                is_background: all.is_background,
                shows_normals: all.shows_normals,
                is_reflected: all.is_reflected,
                ..LightingFeatures::default()
            },
            Geometry::Picture => LightingFeatures {
                is_reflected: all.is_reflected,
                ..LightingFeatures::default()
            },
            // They are too small and too quick for a penumbra's bands to show.
            Geometry::Panes | Geometry::Droplets | Geometry::Sprites => LightingFeatures {
                soft_sun_shadows: false,
                has_few_cascades: false,
                soft_lamp_shadows: false,
                ..without_gbuffer
            },
        };
        Self { geometry, features }
    }
}

impl PipelineKey for LightingKey {
    const SHADER: &str = "lighting";

    fn describe(self) -> PipelineDescription {
        let entry = match self.geometry {
            Geometry::Surfaces | Geometry::PlainSurfaces | Geometry::LayeredSurfaces => "surface_fragment",
            Geometry::Sky => "sky_fragment",
            Geometry::Panes => "shard_fragment",
            Geometry::Droplets => "droplet_fragment",
            Geometry::Sprites => "sprite_fragment",
            Geometry::Picture => "sprites_fragment",
        };
        let blend = if self.geometry == Geometry::Sprites {
            Blend::Over
        } else {
            Blend::Add
        };
        self.geometry
            .describe(entry, blend.into_target(formats::RADIANCE), self.features)
    }
}

pub struct LightingPass {
    pipelines: PipelineCache<LightingKey>,
}

impl LightingPass {
    pub fn new(gpu: &Gpu, layout: &wgpu::PipelineLayout) -> Self {
        Self {
            pipelines: PipelineCache::new(gpu, layout),
        }
    }

    pub fn record(
        &mut self,
        commands: &mut Commands,
        target: Attachment<'_>,
        bindings: ScreenBindings<'_>,
        view: &ViewPlan<'_>,
        features: LightingFeatures,
    ) {
        self.draw_surfaces(bindings.begin_surface_pass(commands, "lighting", target), features);
        let mut pass = bindings.begin_pass(commands, "sky, shards and drops", target.again());
        let shows_sky = features.is_first_group && (!features.hides_sky || features.has_translucency);
        if shows_sky || features.has_fog || features.is_submerged {
            self.select(&mut pass, Geometry::Sky, features);
            draw_fullscreen(&mut pass);
        }
        if let Some(droplets) = &view.droplets {
            self.select(&mut pass, Geometry::Droplets, features);
            droplets.draw(&mut pass);
        }
        if let Some(panes) = view.panes.as_ref().filter(|panes| panes.has_lit_faces()) {
            self.select(&mut pass, Geometry::Panes, features);
            panes.draw_lit_faces(&mut pass);
        }
    }

    /// Draws sprites over one another, into a picture of their own.
    pub fn record_sprites(
        &mut self,
        commands: &mut Commands,
        picture: &wgpu::TextureView,
        bindings: ScreenBindings<'_>,
        sprites: &SpriteBuffer,
        features: LightingFeatures,
    ) {
        let mut pass = bindings.begin_pass(commands, "particles", Attachment::cleared_if(true, picture));
        self.select(&mut pass, Geometry::Sprites, features);
        sprites.draw(&mut pass);
    }

    /// Adds that picture, which is bound as the background.
    pub fn record_sprite_picture(
        &mut self,
        commands: &mut Commands,
        target: Attachment<'_>,
        bindings: ScreenBindings<'_>,
        features: LightingFeatures,
    ) {
        let mut pass = bindings.begin_pass(commands, "particles", target);
        self.select(&mut pass, Geometry::Picture, features);
        draw_fullscreen(&mut pass);
    }

    /// Lights what transmissive surfaces will refract: the opaque scene and the sky, with nothing in front of them.
    pub fn record_background(
        &mut self,
        commands: &mut Commands,
        target: &wgpu::TextureView,
        bindings: ScreenBindings<'_>,
        features: LightingFeatures,
    ) {
        let features = LightingFeatures {
            is_background: true,
            traces_smooth_lobes: false,
            traces_thin_walls: false,
            has_liquid: false,
            has_caustics: features.has_lake || features.is_submerged,
            has_lake: false,
            is_submerged: false,
            has_transmission: false,
            has_fog: false,
            has_translucency: false,
            hides_sky: false,
            ..features
        };
        let target = Attachment::cleared_if(features.is_first_group, target);
        self.draw_surfaces(
            bindings.begin_surface_pass(commands, "refraction background", target),
            features,
        );
        if features.is_first_group {
            let mut pass = bindings.begin_pass(commands, "refraction background", target.again());
            self.select(&mut pass, Geometry::Sky, features);
            draw_fullscreen(&mut pass);
        }
    }

    fn draw_surfaces(&mut self, mut pass: wgpu::RenderPass<'_>, features: LightingFeatures) {
        for draw in surface_draws(features) {
            self.select(&mut pass, draw.geometry, draw.features);
            draw_fullscreen(&mut pass);
        }
    }

    fn select(&mut self, pass: &mut wgpu::RenderPass<'_>, geometry: Geometry, features: LightingFeatures) {
        pass.set_pipeline(self.pipelines.get(LightingKey::new(geometry, features)));
    }
}
