//! The uniforms that light one view: `Lighting` in lights.wgsl, and its parts.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::{
    lamps::{LampBlock, Lamps},
    sheets::{SheetBlock, Sheets},
    skies::SkyBlock,
    sunlight::{ShadowBlock, Sunlight},
    view::{View, Window},
};
use crate::snapshot::{Atmosphere, Fog, MOST_TINTS, Snapshot, sampling::Sample, water::Lake};

pub const LAMPS_A_PASS: usize = 6;

/// Nits a lux. The real sun's 15,000 would leave its edge jagged at any count of samples.
const BRIGHTEST_DISC: f32 = 100.0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LightingBlock {
    eye_from_pixel: [f32; 16],
    clip_from_eye: [f32; 16],
    mirror: [f32; 4],
    forward: Vec3,
    parallel: f32,
    toward_sun: Vec3,
    sun_blur: f32,
    illuminance: Vec3,
    environment_scale: f32,
    glow: [f32; 4],
    pixel_size: [f32; 4],
    behind_window: [f32; 4],
    lake: [f32; 4],
    lake_color: [f32; 4],
    sky: SkyBlock,
    air: AirBlock,
    fog: [f32; 8],
    sheet: SheetBlock,
    shadow: ShadowBlock,
    lamp_atlas: [f32; 4],
    lamps: [LampBlock; LAMPS_A_PASS],
    tints: [[[f32; 4]; 4]; MOST_TINTS],
}

/// `Atmosphere` in atmosphere.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct AirBlock {
    extinction: Vec3,
    thinning: f32,
    toward_sun: Vec3,
    sun_radius: f32,
    sun_radiance: Vec3,
    eye_height: f32,
    stars: [f32; 4],
}

impl AirBlock {
    fn new(air: &Atmosphere, view: &View) -> Self {
        // A smaller disc would slip between the pixels.
        let radius = air.sun.radius.max(view.pixel_size.y) as f32;
        Self {
            extinction: air.extinction,
            thinning: 1.0 / air.scale_height,
            toward_sun: air.sun.direction.as_vec3(),
            sun_radius: radius,
            sun_radiance: air.sun.illuminance * (1.0 / (std::f32::consts::PI * radius * radius)).min(BRIGHTEST_DISC),
            eye_height: (view.eye.y - air.floor) as f32,
            stars: [air.stars, view.pixel_size.y as f32, 0.0, 0.0],
        }
    }
}

impl LightingBlock {
    /// With no sun and no lamps yet.
    pub fn new(
        view: &View,
        (snapshot, sample): (&Snapshot, &Sample),
        sky: SkyBlock,
        (sheets, sheet): (&Sheets, SheetBlock),
        lamps: &Lamps,
    ) -> Self {
        let fog = |Fog {
                       density,
                       floor,
                       height,
                       color,
                       anisotropy,
                   }: Fog| {
            let eye_height = (view.eye.y - floor) as f32;
            [
                color.x,
                color.y,
                color.z,
                density,
                height.recip(),
                eye_height,
                anisotropy,
                sample.choice[2] as f32,
            ]
        };
        let mut block = Self {
            eye_from_pixel: view.eye_from_pixel.as_mat4().to_cols_array(),
            clip_from_eye: view.clip_from_eye.as_mat4().to_cols_array(),
            mirror: view.mirror.unwrap_or_default().as_vec4().into(),
            forward: view.forward.as_vec3(),
            parallel: view.is_parallel().into(),
            environment_scale: sheets.environment_scale,
            glow: sheets.glow.rest.extend(sheets.glow.sky).into(),
            pixel_size: [view.pixel_size.x as f32, view.pixel_size.y as f32, 0.0, 0.0],
            sky,
            air: snapshot
                .sky
                .air
                .as_ref()
                .map_or(AirBlock::zeroed(), |air| AirBlock::new(air, view)),
            fog: snapshot.fog.map(fog).unwrap_or_default(),
            sheet,
            lamp_atlas: lamps.atlas_block(),
            ..Self::zeroed()
        };
        for (slot, tint) in block.tints.iter_mut().zip(snapshot.tints(view.eye)) {
            *slot = [tint.axes[0], tint.axes[1], tint.axes[2], tint.color.extend(0.0)].map(Into::into);
        }
        block
    }

    pub fn with_sun(self, sun: &Sunlight, view: &View, sample: &Sample) -> Self {
        let shadow = sun.shadow_block(view, sample);
        Self {
            toward_sun: sun.direction.as_vec3(),
            sun_blur: sun.blur,
            illuminance: sun.illuminance,
            shadow,
            ..self
        }
    }

    pub fn with_behind(self, window: Window) -> Self {
        let (first, last) = (window.min.as_vec2() + 0.5, window.max.as_vec2() - 0.5);
        Self {
            behind_window: [first.x, first.y, last.x, last.y],
            ..self
        }
    }

    pub fn with_lake(self, lake: Option<&Lake>, view: &View) -> Self {
        let Some(lake) = lake else { return self };
        Self {
            lake: lake.absorption.extend((lake.surface.min.y - view.eye.y) as f32).into(),
            lake_color: lake.color.extend(0.0).into(),
            ..self
        }
    }

    pub fn with_lamps(mut self, lamps: &[LampBlock]) -> Self {
        self.lamps[..lamps.len()].copy_from_slice(lamps);
        self
    }
}
