//! A planet's air on the GPU: the atlas of one frame's view, and the uniforms that each sample reads it by.
//!
//! The frame's clouds and the shadows of its smoke share that texture, as the lighting pass binds as many as every adapter can.

use std::sync::Arc;

use glam::{DVec3, UVec2, Vec2, Vec3, Vec4};
use half::f16;
use rayon::prelude::*;

use super::volumes::Volumes;
use crate::{
    base::{picture::Grid, profile},
    render::gpu::{device::Gpu, layout::shader_struct},
    sky::{
        air::Air,
        sky_view::{Horizon, SkyView},
    },
    snapshot::{AirSpec, PlanetSky},
};

/// The atlas holds its values so many times as large, as twilight would be lost below a half float's range.
const GAIN: f32 = 1024.0;

/// Of the air's own part, as in planet.wgsl.
const ATLAS_SIZE: UVec2 = UVec2::new(608, 640);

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
    air: Grid<Vec4>,
    volumes: Arc<Volumes>,
    /// Whether `view` has both as they are now.
    is_uploaded: bool,
}

impl AirAtlas {
    pub fn new(gpu: &Gpu) -> Self {
        let air = Grid::filled(UVec2::ONE, Vec4::ZERO);
        Self {
            view: upload(gpu, &air),
            key: None,
            air,
            volumes: Arc::default(),
            is_uploaded: true,
        }
    }

    pub fn volumes(&self) -> &Volumes {
        &self.volumes
    }

    pub fn set_volumes(&mut self, volumes: Arc<Volumes>) {
        self.is_uploaded &= volumes.is_empty() && self.volumes.is_empty();
        self.volumes = volumes;
    }

    pub fn update(&mut self, gpu: &Gpu, planet: Option<&PlanetSky>) {
        if let Some(sky) = planet {
            self.update_air(sky);
        }
        if std::mem::replace(&mut self.is_uploaded, true) {
            return;
        }
        let mut parts = vec![(&self.air, UVec2::ZERO)];
        parts.extend(
            self.volumes
                .smoke_shadows
                .as_ref()
                .map(|shadows| (&shadows.moments, ATLAS_SIZE.with_y(0))),
        );
        parts.extend(
            self.volumes
                .clouds
                .as_ref()
                .map(|clouds| (&clouds.atlas, ATLAS_SIZE.with_x(0))),
        );
        let size = parts
            .iter()
            .map(|(part, corner)| part.size + corner)
            .fold(UVec2::ONE, UVec2::max);
        let mut whole = Grid::filled(size, Vec4::ZERO);
        for (part, corner) in parts {
            whole.paste(part, corner);
        }
        self.view = upload(gpu, &whole);
    }

    fn update_air(&mut self, sky: &PlanetSky) {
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
            self.air = Grid::from_fn(atlas.size, |x, y| (atlas.at(x, y) * GAIN).extend(0.0));
            self.is_uploaded = false;
        }
    }
}

fn upload(gpu: &Gpu, atlas: &Grid<Vec4>) -> wgpu::TextureView {
    let encode = |texel: &Vec4| texel.min(Vec4::splat(f16::MAX.into())).to_array().map(f16::from_f32);
    let texels: Vec<[f16; 4]> = atlas.pixels.par_iter().map(encode).collect();
    gpu.texture("air", atlas.size, wgpu::TextureFormat::Rgba16Float, 1, &texels)
}
