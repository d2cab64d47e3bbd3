//! One sample's point on a sun, and the shadow maps drawn from there.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, UVec2, Vec3, Vec3Swizzles};

use super::{
    batches::Batch,
    cascades::{Cascade, Cascades, MOST_CASCADES, Scene},
    commands::{Commands, Depth},
    mesh_pass::{MeshPass, Output, Resources},
    view::View,
};
use crate::snapshot::{Sun, sampling::Sample};

/// `Shadow` in shadow.wgsl.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ShadowBlock {
    light_from_eye: [[f32; 4]; 3],
    spread: [f32; 4],
    cascades: [[[f32; 4]; 3]; MOST_CASCADES],
}

pub struct Sunlight {
    pub direction: DVec3,
    pub illuminance: Vec3,
    /// The GGX alpha that joins the samples' separate highlights into a disc.
    pub blur: f32,
    /// The tangent of the cone over which pixels spread their shadow rays; 0 where the samples suffice.
    pub spread: f64,
    pub cascades: Cascades,
}

/// A cascade's view block and its draws.
pub type ShadowDraws = (u32, Vec<Batch>);

impl Sunlight {
    pub fn new(sun: &Sun, scene: &Scene<'_>, sample: &Sample, samples: u32, longest_side: u32) -> Self {
        // Points even on the disc's projection, each divided by its cosine, give a facing surface exactly its lux.
        let (across, up) = sun.direction.any_orthonormal_pair();
        let offset = sample.light * sun.radius.sin();
        let cosine = (1.0 - offset.length_squared()).sqrt();
        let direction = sun.direction * cosine + across * offset.x + up * offset.y;
        let share = sun.radius.tan() / f64::from(samples).sqrt();
        // Narrower than this, the samples' own shadows lie less than a texel apart.
        let spread = if samples == 1 {
            0.0
        } else {
            (share * 0.8 - 0.004).max(0.0)
        };
        let cascades = Cascades::fit(scene, direction, sample, (spread * 500.0).min(48.0), longest_side);
        Self {
            direction,
            illuminance: sun.illuminance / cosine as f32,
            blur: (share / 2.0).max(2e-4) as f32,
            spread,
            cascades,
        }
    }

    pub fn shadow_block(&self, view: &View, sample: &Sample) -> ShadowBlock {
        let describe = |cascade: &Cascade| {
            let Cascade {
                start,
                texel,
                volume,
                corner,
                size,
                ..
            } = *cascade;
            if size == UVec2::ZERO {
                return [[0.0, 0.0, 0.0, texel], [0.0; 4], [0.0, 0.0, start, 0.0]];
            }
            let (origin, low, high) = (
                corner.as_dvec2() - volume.min.xy() / texel,
                corner.as_dvec2(),
                (corner + size).as_dvec2(),
            );
            [
                [origin.x, origin.y, 1.0 / texel, texel],
                [low.x, low.y, high.x, high.y],
                [volume.min.z, volume.size().z, start, 0.0],
            ]
        };
        let unused = [[0.0, 0.0, 0.0, 1.0], [0.0; 4], [0.0, 0.0, f32::MAX.into(), 0.0]];
        let single = |numbers: [f64; 4]| numbers.map(|number| number as f32);
        ShadowBlock {
            light_from_eye: [0, 1, 2].map(|column| single(self.cascades.light_from_eye.col(column).extend(0.0).into())),
            spread: single([self.spread, sample.choice[3], view.pixel_size.x, view.pixel_size.y]),
            cascades: std::array::from_fn(|index| self.cascades.list.get(index).map_or(unused, describe).map(single)),
        }
    }

    pub fn draw_shadows(
        &self,
        commands: &mut Commands,
        atlas: &wgpu::TextureView,
        meshes: &mut MeshPass,
        resources: &Resources<'_>,
        draws: &[ShadowDraws],
    ) {
        let mut pass = commands.begin_pass("shadows", &[], atlas, Depth::Clear);
        for (Cascade { corner, size, .. }, (view, batches)) in self.maps().zip(draws) {
            pass.set_viewport(corner.x as f32, corner.y as f32, size.x as f32, size.y as f32, 0.0, 1.0);
            pass.set_scissor_rect(corner.x, corner.y, size.x, size.y);
            meshes.draw(&mut pass, resources, Output::Depth, *view, batches);
        }
    }

    /// The cascades in which a shadow can fall.
    pub fn maps(&self) -> impl Iterator<Item = &Cascade> {
        self.cascades.list.iter().filter(|cascade| cascade.size != UVec2::ZERO)
    }
}
