//! A planet's air on the GPU: the atlas of one frame's view, and the uniforms that each sample reads it by.

use glam::{DVec3, UVec2, Vec2, Vec3};
use half::f16;

use crate::{
    base::profile,
    render::gpu::{device::Gpu, layout::shader_struct},
    sky::{
        air::Air,
        sky_view::{Horizon, SkyView},
    },
    snapshot::{AirSpec, PlanetSky},
};

/// The atlas holds its values so many times as large, as twilight would be lost below a half float's range.
const GAIN: f32 = 1024.0;

shader_struct! {
    /// `Planet` in planet.wgsl.
    pub struct PlanetUniforms {
        up: Vec3,
        height: f32,
        stretch: Vec3,
        radius: f32,
        sunward: Vec3,
        thickness: f32,
        toward_sun: Vec3,
        step_root: f32,
        tint: Vec3,
        scale: f32,
        horizon: Vec2,
        reaches: Vec2,
    }
}

/// An eye, in a space that is stretched along the polar axis until the planet is a sphere.
struct SphericalView {
    stretch: DVec3,
    up: DVec3,
    /// Kilometres above the solid sphere.
    height: f64,
    toward_sun: DVec3,
}

impl SphericalView {
    fn new(sky: &PlanetSky, eye: DVec3) -> Self {
        let flattening = sky.globe.ellipsoid.flattening;
        let stretch = sky.globe.world_from_body.z_axis * (flattening / (1.0 - flattening)).sqrt();
        let stretched = |vector: DVec3| vector + stretch * stretch.dot(vector);
        let from_centre = stretched(eye - sky.globe.centre);
        Self {
            stretch,
            up: from_centre.normalize_or(DVec3::Y),
            height: (from_centre.length() - sky.air.radius - sky.air.floor) / 1000.0,
            toward_sun: stretched(sky.toward_sun).normalize(),
        }
    }
}

impl PlanetUniforms {
    pub fn new(sky: &PlanetSky, eye: DVec3) -> Self {
        let shell = Air::of(sky.air).shell;
        let SphericalView {
            stretch,
            up,
            height,
            toward_sun,
        } = SphericalView::new(sky, eye);
        let horizon = Horizon::new(&shell, height);
        Self {
            up: up.as_vec3(),
            height: horizon.height as f32,
            stretch: stretch.as_vec3(),
            radius: shell.radius as f32,
            sunward: toward_sun
                .reject_from_normalized(up)
                .normalize_or(up.any_orthonormal_vector())
                .as_vec3(),
            thickness: shell.thickness() as f32,
            toward_sun: toward_sun.as_vec3(),
            step_root: shell.step_power(horizon.height).recip() as f32,
            tint: sky.tint / GAIN,
            scale: GAIN.recip(),
            horizon: glam::DVec2::from_angle(horizon.angle).as_vec2(),
            reaches: Vec2::from(horizon.reaches.map(|reach| reach as f32)),
        }
    }
}

/// All that the atlas depends on.
#[derive(Clone, Copy, PartialEq)]
struct AtlasKey {
    air: AirSpec,
    height: f64,
    cos_sun: f32,
    ground_height: f64,
}

pub struct AirAtlas {
    pub view: wgpu::TextureView,
    key: Option<AtlasKey>,
}

impl AirAtlas {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            view: upload(gpu, UVec2::ONE, &[Vec3::ZERO]),
            key: None,
        }
    }

    pub fn update(&mut self, gpu: &Gpu, sky: &PlanetSky) {
        let eye = SphericalView::new(sky, sky.eye);
        let key = AtlasKey {
            air: sky.air,
            height: eye.height,
            cos_sun: eye.up.dot(eye.toward_sun) as f32,
            ground_height: (sky.ground_altitude - sky.air.floor) / 1000.0,
        };
        if self.key.replace(key) != Some(key) {
            let air = Air::of(key.air);
            let atlas = profile::stage("air", || {
                SkyView::new(&air, key.height, key.cos_sun).atlas(&air, key.ground_height)
            });
            self.view = upload(gpu, atlas.size, &atlas.pixels);
        }
    }
}

fn upload(gpu: &Gpu, size: UVec2, pixels: &[Vec3]) -> wgpu::TextureView {
    let encode = |rgb: &Vec3| {
        (*rgb * GAIN)
            .min(Vec3::splat(f16::MAX.into()))
            .extend(0.0)
            .to_array()
            .map(f16::from_f32)
    };
    let texels: Vec<[f16; 4]> = pixels.iter().map(encode).collect();
    gpu.texture("air", size, wgpu::TextureFormat::Rgba16Float, 1, &texels)
}
