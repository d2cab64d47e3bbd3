//! The light that arrives at each site of the lattice, traced when first needed.
//!
//! A probe's rays find surfaces, and coarser probes light those. A surface uses only probes that a ray can reach from
//! it, so light never passes a wall. A probe depends only on its site and the world, never on the camera.

use std::{
    f32::consts::PI,
    sync::{Arc, LazyLock},
};

use glam::{Vec2, Vec3};

use super::{
    bvh::Ray,
    ground::Ground,
    lattice::{Memo, Site, level_within, spacing},
    sphere::{BIN_SIDE, BINS, Cells, Facing, Surround, bin_toward, scatter},
    tracer::Hit,
    world::{World, lifted},
};
use crate::base::color::luminance;

pub static FINE: LazyLock<Cells> = LazyLock::new(|| Cells::new(3 * BIN_SIDE));
static COARSE: LazyLock<Cells> = LazyLock::new(|| Cells::new(6));
static NEIGHBOURS: LazyLock<Vec<[usize; 4]>> =
    LazyLock::new(|| (0..FINE.count()).map(|cell| FINE.neighbours(cell)).collect());

/// A cell that differs from its neighbour by this share of all the light is traced again, with more rays. That
/// finds the edges of windows and of patches of sun.
const SHARP_EDGE: f32 = 0.004;
const MOST_REFINED: usize = 120;

/// A coarse probe looks at one spark in so many.
const COARSE_SPARK_STRIDE: usize = 5;

/// For each kind of coarse probe, the spacing of those that light a hit, as a share of the ray's length.
const SPREADS: [f32; 2] = [1.0 / 6.0, 1.0 / 3.0];

/// How many finer grids are tried where no probe of a grid can be reached.
pub const DESCENT: i32 = 4;

/// About 130 MB of fine probes, and 50 MB of coarse ones.
const MOST_KEPT: [usize; 2] = [40_000, 200_000];

/// The radiance of a white matt surface that faces along +X, -X, +Y, -Y, +Z and -Z (Mitchell and others, 2006).
type Cube = [Vec3; 6];

fn sides_of(normal: Vec3) -> [(usize, f32); 3] {
    [0, 1, 2].map(|axis| (2 * axis + usize::from(normal[axis] < 0.0), normal[axis]))
}

pub struct Probes {
    pub world: World,
    coarse_sky: Vec<Vec3>,
    fine: Memo<Arc<Surround>>,
    /// The second kind light what the first kind see.
    coarse: [Memo<Cube>; 2],
}

impl Probes {
    pub fn new(world: World) -> Self {
        let mut coarse_sky = vec![Vec3::ZERO; COARSE.count()];
        for (cell, radiance) in world.lights.sky.iter().enumerate() {
            let coarse = COARSE.toward(FINE.direction(cell, Vec2::splat(0.5)));
            coarse_sky[coarse] += *radiance * FINE.solid_angles[cell] / COARSE.solid_angles[coarse];
        }
        Self {
            world,
            coarse_sky,
            fine: Memo::default(),
            coarse: Default::default(),
        }
    }

    pub fn limit_memory(&mut self) {
        self.fine.limit_to(MOST_KEPT[0]);
        self.coarse.iter_mut().for_each(|memo| memo.limit_to(MOST_KEPT[1]));
    }

    pub fn at(&self, site: Site) -> Arc<Surround> {
        self.fine.get(site, || Arc::new(self.trace_fine(site)))
    }

    /// The radiance of a white matt surface at a hit, in all but direct light. `finest` is the narrowest grid to use.
    pub fn ambient(&self, met: (&Ray, &Hit), finest: f32, chance: Vec2) -> Vec3 {
        self.ambient_from(0, met, finest, chance)
    }

    fn ambient_from(&self, kind: usize, (ray, hit): (&Ray, &Hit), finest: f32, chance: Vec2) -> Vec3 {
        let (world, mut point) = (&self.world, lifted(ray, hit));
        if !world.fields.is_empty() {
            let (bounds, at) = (world.set.bounds, point.as_dvec3());
            if bounds.is_empty() || at.distance(bounds.centre()) > bounds.size().length() {
                return world.lights.open_sky.matt(Facing::new(hit.normal));
            }
            point.y = point.y.max(world.ground_height(point) + 0.01);
        }
        let widest = level_within(finest.max(hit.distance * SPREADS[kind]));
        let chances = Vec3::new(chance.x, chance.y, (chance.x * 4096.0).fract());
        for level in (widest - DESCENT..=widest).rev() {
            let (low, within) = Site::below(point + hit.normal * spacing(level) * 0.05, level);
            // Drawing one corner by its weight interpolates, over many rays.
            let drawn = chances.cmplt(within).bitmask() as i32;
            let reachable =
                |site: &Site| (site.position() - point).dot(hit.normal) > 0.0 && world.connects(point, site.position());
            if let Some(site) = [0, 1, 2, 4, 3, 5, 6, 7]
                .into_iter()
                .map(|flip| low.corner(drawn ^ flip))
                .find(reachable)
            {
                let cube = self.coarse[kind].get(site, || self.trace_coarse(kind, site));
                return sides_of(hit.normal)
                    .into_iter()
                    .map(|(side, along)| cube[side] * along * along)
                    .sum();
            }
        }
        Vec3::ZERO
    }

    fn trace_fine(&self, site: Site) -> Surround {
        let (world, origin, seed) = (&self.world, site.position(), site.seed());
        let (ground, density) = (world.ground_below(origin), FINE.count() as f32 / (4.0 * PI));
        let look = |cell: usize, within: Vec2, chance: Vec2| {
            let ray = Ray {
                origin,
                direction: FINE.direction(cell, within),
            };
            let Some(hit) = world.first(&ray, f32::MAX, &ground) else {
                return world.lights.sky[cell] * world.lights.through_glass(&ray, f32::MAX);
            };
            let bounced = hit.albedo * self.ambient((&ray, &hit), spacing(site.level), chance);
            (world.first_bounce((&ray, &hit), &ground, (chance.y * 4096.0).fract(), [density, 1.0]) + bounced)
                * world.lights.through_glass(&ray, hit.distance)
        };
        let mut cells: Vec<Vec3> = (0..FINE.count())
            .map(|cell| look(cell, scatter(seed, cell), scatter(!seed, cell)))
            .collect();

        let levels: Vec<f32> = cells.iter().map(|radiance| luminance(*radiance)).collect();
        let contrast = |cell: usize| {
            NEIGHBOURS[cell]
                .iter()
                .map(|&next| (levels[cell] - levels[next]).abs())
                .fold(0.0, f32::max)
        };
        let threshold = levels.iter().sum::<f32>() * SHARP_EDGE;
        let mut edges: Vec<(f32, usize)> = (0..cells.len())
            .map(|cell| (contrast(cell), cell))
            .filter(|(contrast, _)| *contrast > threshold)
            .collect();
        edges.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, cell) in edges.into_iter().take(MOST_REFINED) {
            // Eight points, each in a row and a column of its own.
            let part = |part: usize| {
                let index = cells.len() + 8 * cell + part;
                let within = (Vec2::new(part as f32, (part * 3 % 8) as f32) + scatter(seed, index)) / 8.0;
                look(cell, within, scatter(!seed, index))
            };
            cells[cell] = (0..8).map(part).sum::<Vec3>() / 8.0;
        }

        let mut fluxes = [Vec3::ZERO; BINS];
        for (cell, radiance) in cells.into_iter().enumerate() {
            let (row, column) = (cell / (3 * BIN_SIDE), cell % (3 * BIN_SIDE));
            fluxes[row / 3 * BIN_SIDE + column / 3] += radiance * FINE.solid_angles[cell];
        }
        world.look_at_sparks(origin, density, 1, |direction, flux| {
            fluxes[bin_toward(direction)] += flux
        });
        Surround::new(fluxes)
    }

    /// The last kind takes its own light for that of the surfaces it sees, which sums all further bounces as a
    /// geometric series.
    fn trace_coarse(&self, kind: usize, site: Site) -> Cube {
        let (world, origin, seed) = (&self.world, site.position(), site.seed());
        let (ground, density): (Option<Ground>, _) = (world.ground_below(origin), COARSE.count() as f32 / (4.0 * PI));
        let (mut first, mut returned, mut weights) = ([Vec3::ZERO; 6], [[Vec3::ZERO; 6]; 6], [0.0; 6]);
        for (cell, solid_angle) in COARSE.solid_angles.iter().enumerate() {
            let ray = Ray {
                origin,
                direction: COARSE.direction(cell, scatter(seed, cell)),
            };
            let (hit, shares) = (
                world.first(&ray, f32::MAX, &ground),
                [density, 1.0 / COARSE_SPARK_STRIDE as f32],
            );
            let radiance = hit.as_ref().map_or(self.coarse_sky[cell], |hit| {
                let chance = scatter(!seed, cell);
                let ambient = if kind == 0 {
                    self.ambient_from(1, (&ray, hit), 2.0 * spacing(site.level), chance)
                } else {
                    Vec3::ZERO
                };
                world.first_bounce((&ray, hit), &ground, (chance.y * 4096.0).fract(), shares) + hit.albedo * ambient
            }) * world
                .lights
                .through_glass(&ray, hit.as_ref().map_or(f32::MAX, |hit| hit.distance));
            for (side, along) in sides_of(ray.direction) {
                let weight = along.abs() * solid_angle;
                (first[side], weights[side]) = (first[side] + radiance * weight, weights[side] + weight);
                let Some(hit) = hit.as_ref().filter(|_| kind == 1) else {
                    continue;
                };
                for (lit_side, facing) in sides_of(hit.normal) {
                    returned[side][lit_side] += hit.albedo * (weight * facing * facing);
                }
            }
        }
        world.look_at_sparks(origin, density, COARSE_SPARK_STRIDE, |direction, flux| {
            sides_of(direction)
                .into_iter()
                .for_each(|(side, along)| first[side] += flux * along.abs());
        });
        (0..16).fold([Vec3::ZERO; 6], |cube, _| {
            let bounced = |side: usize| {
                returned[side]
                    .iter()
                    .zip(cube)
                    .map(|(share, light)| *share * light)
                    .sum::<Vec3>()
            };
            std::array::from_fn(|side| (first[side] + bounced(side)) / weights[side])
        })
    }
}
