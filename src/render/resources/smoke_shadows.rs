//! The shadows of dust and smoke, on themselves and on all else: their optical depth as the first sun sees it, with
//! the mean and the spread of where that lies along each ray.

use glam::{DMat3, DVec3, UVec2, Vec2, Vec3, Vec4};

use crate::{base::picture::Grid, render::gpu::layout::shader_struct, snapshot::Snapshot};

/// As in smoke_shadows.wgsl.
const SIDE: u32 = 160;

shader_struct! {
    /// `SmokeShadows` in smoke_shadows.wgsl.
    pub struct SmokeShadowUniforms {
        /// Each gives one of a point's coordinates, from 0 to 1 over the map and away from the sun.
        axes: [Vec4; 3],
    }
}

pub struct SmokeShadows {
    /// The total optical depth; that times the mean depth of what gives it, and times its mean square.
    pub moments: Grid<Vec4>,
    map_from_world: DMat3,
    /// In the world, where all three coordinates are 0.
    corner: DVec3,
}

/// A particle in the sun's axes.
struct Splat {
    place: Vec3,
    radius: f32,
    optical_depth: f32,
}

impl SmokeShadows {
    /// `None` if nothing casts any.
    pub fn new(snapshot: &Snapshot) -> Option<Self> {
        let away = -snapshot.suns.first()?.direction;
        let (right, up) = away.any_orthonormal_pair();
        let world_from_sun = DMat3::from_cols(right, up, away);
        let soft = || {
            snapshot
                .particles
                .iter()
                .map(|particles| &particles.set)
                .filter(|set| set.is_soft)
        };
        let origin = soft().next()?.origin;
        let mut splats = Vec::new();
        for set in soft() {
            splats.extend(set.all.iter().map(|particle| Splat {
                place: (world_from_sun.transpose() * (set.origin - origin + particle.position.as_dvec3())).as_vec3(),
                radius: particle.radius,
                optical_depth: -(1.0 - particle.opacity).ln(),
            }));
        }
        let min = splats
            .iter()
            .map(|splat| splat.place - splat.radius)
            .fold(Vec3::MAX, Vec3::min);
        let max = splats
            .iter()
            .map(|splat| splat.place + splat.radius)
            .fold(Vec3::MIN, Vec3::max);
        // The border stays clear.
        let size = (max - min) * 1.06 + 1e-3;
        let corner = min.midpoint(max) - size / 2.0;

        let mut moments = Grid::filled(UVec2::splat(SIDE), Vec4::ZERO);
        for splat in &splats {
            let place = (splat.place - corner) / size;
            let reach = splat.radius / size;
            let spread = reach.z * reach.z / 4.0;
            let weights = Vec4::new(1.0, place.z, place.z * place.z + spread, 0.0) * splat.optical_depth;
            add_disc(
                &mut moments,
                place.truncate() * SIDE as f32,
                reach.truncate() * SIDE as f32,
                weights,
            );
        }
        Some(Self {
            moments,
            map_from_world: DMat3::from_diagonal(size.as_dvec3().recip()) * world_from_sun.transpose(),
            corner: origin + world_from_sun * corner.as_dvec3(),
        })
    }

    pub fn uniforms(&self, eye: DVec3) -> SmokeShadowUniforms {
        let axis = |row: usize| {
            let axis = self.map_from_world.row(row);
            axis.extend(axis.dot(eye - self.corner)).as_vec4()
        };
        SmokeShadowUniforms {
            axes: [0, 1, 2].map(axis),
        }
    }
}

/// In texels. One that is smaller than those is drawn wider and fainter.
fn add_disc(moments: &mut Grid<Vec4>, centre: Vec2, own_radii: Vec2, weights: Vec4) {
    let radii = own_radii.max(Vec2::splat(1.5));
    let weights = weights * (own_radii / radii).element_product();
    let first = (centre - radii).max(Vec2::ZERO).as_uvec2();
    let last = (centre + radii).as_uvec2().min(UVec2::splat(SIDE - 1));
    for y in first.y..=last.y {
        for x in first.x..=last.x {
            let texel = UVec2::new(x, y);
            let inside = (1.0 - ((texel.as_vec2() + 0.5 - centre) / radii).length_squared()).max(0.0);
            moments[texel] += weights * inside * inside;
        }
    }
}
