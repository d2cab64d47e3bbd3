//! The uniforms that light one view: `Lighting` in lights.wgsl, and its parts.

use std::f32::consts::PI;

use glam::{DVec2, Mat4, Vec2, Vec3, Vec3Swizzles, Vec4};

use super::{
    indirect_buffer::IndirectUniforms,
    lamps::{LampAtlasUniforms, LampUniforms},
    sample_plan::SamplePlan,
    sun::{SunSample, SunShadowUniforms},
    view_uniforms::FootprintUniforms,
    views::RenderView,
};
use crate::{
    render::{
        gpu::layout::shader_struct,
        resources::{
            air::PlanetUniforms, clouds::CloudUniforms, sky::SkyUniforms, smoke_shadows::SmokeShadowUniforms,
            volumes::Volumes,
        },
        view::{Rect, View},
    },
    snapshot::{Atmosphere, Banks, Fog, MAX_TINTS, Tint, sampling::Sample},
};

pub const LAMPS_PER_GROUP: usize = 6;

/// As in fog_density.wgsl.
const BANK_WAVES: usize = 6;

/// Nits a lux. The real sun's 15,000 would leave its edge jagged at any count of samples.
const MAX_SUN_DISC_RADIANCE: f32 = 100.0;

shader_struct! {
    pub struct LightingUniforms {
        eye_from_pixel: Mat4,
        clip_from_eye: Mat4,
        clip_plane: Vec4,
        footprint: FootprintUniforms,
        forward: Vec3,
        orthographic: f32,
        toward_sun: Vec3,
        sun_highlight_alpha: f32,
        illuminance: Vec3,
        probe_scale: f32,
        ambient_probe_scale: f32,
        ambient_sky_visibility: f32,
        background_min: Vec2,
        background_max: Vec2,
        _padding: Vec2,
        lake: LakeUniforms,
        sky: SkyUniforms,
        atmosphere: AtmosphereUniforms,
        planet: PlanetUniforms,
        clouds: CloudUniforms,
        smoke_shadows: SmokeShadowUniforms,
        fog: FogUniforms,
        indirect: IndirectUniforms,
        sun_shadow: SunShadowUniforms,
        lamp_atlas: LampAtlasUniforms,
        lamps: [LampUniforms; LAMPS_PER_GROUP],
        tints: [TintUniforms; MAX_TINTS],
    }
}

impl LightingUniforms {
    /// With no sun and no lamps yet.
    pub fn new(plan: &SamplePlan<'_>, render_view: &RenderView, sky: SkyUniforms) -> Self {
        let SamplePlan {
            snapshot,
            sample,
            indirect,
            ..
        } = *plan;
        let view = &render_view.view;
        let probes = indirect.probes.as_ref();
        let ambient_scale = probes.filter(|probes| probes.has_ambient).map(|probes| probes.scale);
        let mut uniforms = Self {
            eye_from_pixel: view.eye_from_pixel.as_mat4(),
            clip_from_eye: view.clip_from_eye.as_mat4(),
            clip_plane: view.clip_plane.unwrap_or_default().as_vec4(),
            footprint: FootprintUniforms::new(view),
            forward: view.forward.as_vec3(),
            orthographic: view.is_orthographic().into(),
            probe_scale: probes.map_or(0.0, |probes| probes.scale),
            ambient_probe_scale: ambient_scale.unwrap_or(0.0),
            ambient_sky_visibility: ambient_scale.is_none().into(),
            sky,
            lamp_atlas: plan.lamps.uniforms(),
            ..Self::default()
        };
        if let Some(lake) = snapshot
            .lake_around_camera()
            .or_else(|| plan.lake_view()?.lake.as_ref())
        {
            uniforms.lake = LakeUniforms {
                absorption: lake.absorption,
                level: (lake.surface.min.y - view.eye.y) as f32,
                color: lake.color,
                caustics: lake.caustics,
                eye: (view.eye.xz() - lake.surface.centre().xz()).as_vec2(),
                time: lake.time,
                swell: lake.swell,
            };
        }
        if let Some(atmosphere) = &snapshot.sky.atmosphere {
            uniforms.atmosphere = AtmosphereUniforms::new(atmosphere, view);
        }
        if let Some(planet) = &snapshot.sky.planet {
            uniforms.planet = PlanetUniforms::new(planet, view.eye);
        }
        if let Some(fog) = &snapshot.fog {
            uniforms.fog = FogUniforms::new(fog, view, sample);
        }
        if let Some(buffer) = indirect.buffer_for(render_view) {
            uniforms.indirect = buffer.uniforms(view, sample);
        }
        for (slot, tint) in uniforms.tints.iter_mut().zip(snapshot.tints(view.eye)) {
            *slot = TintUniforms::new(tint);
        }
        uniforms
    }

    pub fn with_sun(self, sun: &SunSample, view: &View, sample: &Sample) -> Self {
        Self {
            toward_sun: sun.direction.as_vec3(),
            sun_highlight_alpha: sun.highlight_alpha,
            illuminance: sun.illuminance,
            sun_shadow: sun.shadow_uniforms(view, sample),
            ..self
        }
    }

    pub fn with_volumes(mut self, volumes: &Volumes, view: &View, sample: &Sample) -> Self {
        if let Some(clouds) = &volumes.clouds {
            self.clouds = clouds.uniforms(view.eye, sample);
        }
        if let Some(shadows) = &volumes.smoke_shadows {
            self.smoke_shadows = shadows.uniforms(view.eye);
        }
        self
    }

    /// The part of the `background` texture that has been drawn.
    pub fn with_background(self, rect: Rect) -> Self {
        Self {
            background_min: rect.min.as_vec2() + 0.5,
            background_max: rect.max.as_vec2() - 0.5,
            ..self
        }
    }

    /// Among all the suns and then all the lamps.
    pub fn number_lights(&mut self, sun: usize, first_lamp: usize) {
        self.indirect.sun_bit = sun as u32;
        self.indirect.first_lamp_bit = first_lamp as u32;
    }

    pub fn with_lamps(mut self, lamps: &[LampUniforms]) -> Self {
        self.lamps[..lamps.len()].copy_from_slice(lamps);
        self
    }
}

shader_struct! {
    struct LakeUniforms {
        absorption: Vec3,
        level: f32,
        color: Vec3,
        caustics: f32,
        eye: Vec2,
        time: f32,
        swell: f32,
    }
}

shader_struct! {
    struct AtmosphereUniforms {
        extinction: Vec3,
        falloff: f32,
        toward_sun: Vec3,
        sun_radius: f32,
        sun_radiance: Vec3,
        eye_height: f32,
        star_brightness: f32,
        pixel_angle: f32,
        _padding: Vec2,
        stars_from_world: [Vec4; 3],
    }
}

impl AtmosphereUniforms {
    fn new(atmosphere: &Atmosphere, view: &View) -> Self {
        let sun = atmosphere.sun;
        // A smaller disc would slip between the pixels.
        let sun_radius = sun.radius.max(view.footprint.per_depth) as f32;
        let solid_angle = PI * sun_radius * sun_radius;
        Self {
            extinction: atmosphere.extinction,
            falloff: 1.0 / atmosphere.scale_height,
            toward_sun: sun.direction.as_vec3(),
            sun_radius,
            sun_radiance: sun.illuminance * (1.0 / solid_angle).min(MAX_SUN_DISC_RADIANCE),
            eye_height: (view.eye.y - atmosphere.floor) as f32,
            star_brightness: atmosphere.stars,
            pixel_angle: view.footprint.per_depth as f32,
            _padding: Vec2::ZERO,
            stars_from_world: [0, 1, 2].map(|column| atmosphere.stars_from_world.col(column).extend(0.0)),
        }
    }
}

shader_struct! {
    struct FogUniforms {
        color: Vec3,
        density: f32,
        falloff: f32,
        eye_height: f32,
        anisotropy: f32,
        dither: f32,
        bank_waves: [Vec4; BANK_WAVES],
    }
}

impl FogUniforms {
    fn new(
        &Fog {
            density,
            floor,
            height,
            color,
            anisotropy,
            banks,
        }: &Fog,
        view: &View,
        sample: &Sample,
    ) -> Self {
        Self {
            color,
            density,
            falloff: height.recip(),
            eye_height: (view.eye.y - floor) as f32,
            anisotropy,
            dither: sample.dither.fog as f32,
            bank_waves: std::array::from_fn(|index| banks.map_or(Vec4::ZERO, |banks| bank_wave(&banks, index, view))),
        }
    }
}

/// Its wave vector along X and Z, its phase at the eye, and its amplitude. Each is shorter than the last, and a golden
/// angle from it.
fn bank_wave(banks: &Banks, index: usize, view: &View) -> Vec4 {
    let number = index as f64;
    let wave_vector = DVec2::from_angle(0.4 + 2.4 * number) * 1.37f64.powf(number) * 1.6 / banks.size;
    let phase = (wave_vector.dot(view.eye.xz() - banks.drift) + number * number) % std::f64::consts::TAU;
    let amplitude = banks.strength * 1.25 * 0.88f32.powi(index as i32);
    wave_vector.as_vec2().extend(phase as f32).extend(amplitude)
}

shader_struct! {
    struct TintUniforms {
        across: Vec4,
        up: Vec4,
        plane: Vec4,
        color: Vec3,
        _padding: f32,
    }
}

impl TintUniforms {
    fn new(
        Tint {
            across,
            up,
            plane,
            color,
        }: Tint,
    ) -> Self {
        Self {
            across,
            up,
            plane,
            color,
            _padding: 0.0,
        }
    }
}
