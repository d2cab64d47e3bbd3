//! One square of the quadtree, and what stands on it.

use glam::{DAffine3, DMat3, DVec2, DVec3, I64Vec2, Vec4};

use super::{
    Scatter,
    planting::{Plant, Planting, Rules},
    sight::USUAL_PIXEL_ANGLE,
};
use crate::{
    flora::Part,
    geometry::mesh::{Mesh, Triangles},
};

/// So many tiles' sides make the distance at which their level gives way.
const TILES_TO_LIMIT: f64 = 7.0;

/// Copies with no more triangles than this are merged. They are too small to be seen swaying.
const MAX_MERGED_TRIANGLES: usize = 30;

/// Copies that would stand fewer pixels apart are thinned out, and those left are widened (Cook and others, 2007).
const MIN_SPACING_PIXELS: f64 = 2.5;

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
        let least_spacing = scatter.pixel_limit(tile.level, rules) * MIN_SPACING_PIXELS;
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

/// One part for each material, with the tints in its vertices' colours.
fn merge(scatter: &Scatter, plants: &[Plant], level: usize, origin: DVec3) -> Vec<Part> {
    let mut by_material = vec![Triangles::default(); scatter.species.materials.len()];
    for plant in plants {
        let tile_from_model = (DAffine3::from_translation(-origin) * plant.world_from_model).as_affine3a();
        // A widened copy is shaded as those that it stands for.
        let turn = plant.turn.as_mat3();
        for part in scatter.species.parts(plant.tint, level) {
            let original = &part.mesh.triangles;
            let mut triangles = original.clone().transformed(tile_from_model);
            for (vertex, original) in triangles.vertices.iter_mut().zip(&original.vertices) {
                vertex.normal = turn * original.normal;
            }
            for attributes in &mut triangles.attributes {
                attributes.color = (Vec4::from(attributes.color) * scatter.tints[plant.tint].extend(1.0)).into();
            }
            by_material[part.material].append(triangles);
        }
    }
    let all = by_material.into_iter().enumerate();
    all.filter(|(_, triangles)| !triangles.indices.is_empty())
        .map(|(material, triangles)| Part {
            mesh: Mesh::transient(triangles).into(),
            material,
        })
        .collect()
}
