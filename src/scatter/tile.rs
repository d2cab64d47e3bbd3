//! One square of the quadtree, and what stands on it.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec2, DVec3, I64Vec2, Vec3, Vec4};

use super::{
    Scatter,
    planting::{Plant, Planting, Rules},
    sight::USUAL_PIXEL_ANGLE,
};
use crate::{
    flora::{self, Part, loose_mesh},
    geometry::mesh::{Mesh, Proxies, Triangles},
};

/// So many tiles' sides make the distance at which their level gives way.
const TILES_TO_LIMIT: f64 = 5.0;

/// Copies with no more triangles than this are merged. They are too small to be seen swaying.
const MAX_MERGED_TRIANGLES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tile {
    pub level: u32,
    /// Along X and Z.
    pub index: I64Vec2,
}

pub enum Contents {
    Copies(Vec<Plant>),
    Merged { origin: DVec3, parts: Vec<Part> },
}

impl Tile {
    /// Metres.
    pub fn side(self, scatter: &Scatter, rules: &Rules) -> f64 {
        scatter.pixel_limit(self.level, rules) / USUAL_PIXEL_ANGLE / TILES_TO_LIMIT
    }

    pub fn corner(self, scatter: &Scatter, rules: &Rules) -> DVec2 {
        self.index.as_dvec2() * self.side(scatter, rules)
    }

    pub fn children(self) -> [Self; 4] {
        [I64Vec2::ZERO, I64Vec2::X, I64Vec2::Y, I64Vec2::ONE].map(|offset| Self {
            level: self.level - 1,
            index: 2 * self.index + offset,
        })
    }
}

impl Contents {
    pub fn new(scatter: &Scatter, planting: &Planting<'_>, tile: Tile) -> Self {
        let rules = planting.rules;
        let least_spacing = scatter.pixel_limit(tile.level, rules) * scatter.species.min_spacing_pixels;
        let thinning = ((least_spacing / rules.spacing()) as u64).max(1).ilog2();
        let area = [
            tile.corner(scatter, rules),
            (tile.index + 1).as_dvec2() * tile.side(scatter, rules),
        ];
        let mut plants = planting.within(area, thinning);
        let widening = f64::from(1 << thinning.min(30));
        for plant in &mut plants {
            // One that is widened would otherwise stand out of a slope.
            let slope = if scatter.species.follows_slope || thinning > 0 {
                plant.slope
            } else {
                DVec2::ZERO
            };
            let onto_ground = DMat3::from_cols(
                DVec3::new(1.0, slope.x, 0.0) * widening,
                DVec3::Y,
                DVec3::new(0.0, slope.y, 1.0) * widening,
            );
            plant.world_from_model.matrix3 = onto_ground * plant.world_from_model.matrix3;
        }

        let level = tile.level as usize;
        let triangles = scatter
            .species
            .parts(0, level)
            .iter()
            .map(|part| part.mesh.triangle_count());
        match plants.first() {
            Some(first) if triangles.sum::<usize>() <= MAX_MERGED_TRIANGLES => {
                let origin = first.world_from_model.translation;
                let parts = merge(scatter, &plants, level, origin);
                Self::Merged { origin, parts }
            }
            _ => Self::Copies(plants),
        }
    }
}

/// One part for each material, with proxies if the plants' own have them.
fn merge(scatter: &Scatter, plants: &[Plant], level: usize, origin: DVec3) -> Vec<Part> {
    let species = &scatter.species;
    let merged = |material: usize| {
        let merge_as = |choose: &dyn Fn(&Arc<Mesh>) -> Option<&Arc<Mesh>>| {
            let mut triangles = Triangles::default();
            for plant in plants {
                let parts = species
                    .parts(plant.tint, level)
                    .iter()
                    .filter(|part| part.material == material);
                for mesh in parts.filter_map(|part| choose(&part.mesh)) {
                    triangles.append(placed(&mesh.triangles, plant, scatter.tints[plant.tint], origin));
                }
            }
            loose_mesh(triangles)
        };
        let mut mesh = merge_as(&|mesh| Some(mesh))?;
        let has_proxies = |part: &Part| part.material == material && part.mesh.proxies.is_some();
        if species.parts(0, level).iter().any(has_proxies) {
            // So far away, one will do for all three.
            let coarse = merge_as(&|mesh| mesh.proxies.as_ref()?.shadow.as_ref()).map(Arc::new);
            let meets_rays = species
                .parts(0, level)
                .iter()
                .all(|part| part.mesh.or_proxy(|proxies| &proxies.rays).is_some());
            mesh.proxies = Some(Proxies {
                shadow: coarse.clone(),
                rays: coarse.clone().filter(|_| meets_rays),
                reflection: coarse,
            });
        }
        Some(mesh)
    };
    flora::parts((0..species.materials.len()).map(merged))
}

/// With the tint in its vertices' colours.
fn placed(original: &Triangles, plant: &Plant, tint: Vec3, origin: DVec3) -> Triangles {
    let tile_from_model = (DAffine3::from_translation(-origin) * plant.world_from_model).as_affine3a();
    let mut triangles = original.clone().transformed(tile_from_model);
    // A widened copy is shaded as those that it stands for.
    for (vertex, original) in triangles.vertices.iter_mut().zip(&original.vertices) {
        vertex.normal = plant.turn.as_mat3() * original.normal;
    }
    for attributes in &mut triangles.attributes {
        attributes.color = (Vec4::from(attributes.color) * tint.extend(1.0)).into();
    }
    triangles
}
