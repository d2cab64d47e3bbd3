//! The built-in plants and rocks, each at several levels of detail, and the levels of any other model that is scattered.

mod broadleaf;
mod grass;
mod model;
mod pine;
mod proxies;
mod rock;
mod shapes;

use std::sync::Arc;

use glam::Vec3;

use crate::{
    geometry::{
        bounds::Bounds,
        mesh::{Mesh, Triangles},
    },
    snapshot::material::Material,
};

/// Of each built-in kind.
const VARIANTS: u64 = 4;

/// A level serves until its leaves are this many pixels wide.
const LEAF_PIXELS: f64 = 4.5;

const MIN_PIXELS: f64 = 2.5;
const SPACING_PIXELS: f64 = 4.0;
/// Grass is mostly seen edge on, where each tuft hides many, and soon looks like the ground.
const GRASS_MIN_PIXELS: f64 = 7.0;
const GRASS_SPACING_PIXELS: f64 = 8.0;

/// Some triangles, and the index of their material.
#[derive(Clone)]
pub struct Part {
    pub mesh: Arc<Mesh>,
    pub material: usize,
}

/// A model to scatter. It stands on its origin.
pub struct Species {
    /// By variant and then by level. Each level is for pixels twice as large as the one before.
    pub variants: Vec<Vec<Vec<Part>>>,
    pub materials: Vec<Material>,
    /// Metres that a pixel spans where the first level gives way.
    pub finest_pixel: f64,
    /// How far its top leans, as a share of its height, for each metre a second of wind.
    pub flexibility: f64,
    /// Whether it lies on a slope, as a rock does, and does not stand upright.
    pub follows_slope: bool,
    /// Copies that would stand fewer pixels apart are thinned out, and those left are widened (Cook and others, 2007).
    pub min_spacing_pixels: f64,
    /// Copies are left out once they are fewer pixels across.
    pub min_pixels: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum BuiltIn {
    Pine,
    Broadleaf,
    Bush,
    Grass,
    Rock,
    MarsRock,
}

/// One variant at one level.
#[derive(Default)]
struct Plant {
    solid: Triangles,
    leaves: Triangles,
}

struct Habit {
    levels: u32,
    /// Metres, at the first level.
    leaf_size: f64,
    flexibility: f64,
    follows_slope: bool,
}

impl BuiltIn {
    pub const NAMES: [(&str, Self); 6] = [
        ("builtin:pine", Self::Pine),
        ("builtin:broadleaf", Self::Broadleaf),
        ("builtin:bush", Self::Bush),
        ("builtin:grass", Self::Grass),
        ("builtin:rock", Self::Rock),
        ("builtin:mars-rock", Self::MarsRock),
    ];

    /// The names of `materials`.
    pub const MATERIAL_NAMES: [&str; 2] = ["solid", "leaves"];

    /// The one whose name stands in a path's place.
    pub fn named(path: &std::path::Path) -> Option<Self> {
        let name = path.file_name()?;
        let mut all = Self::NAMES.into_iter();
        all.find_map(|(known, kind)| name.eq_ignore_ascii_case(known).then_some(kind))
    }

    fn habit(self) -> Habit {
        let (levels, leaf_size, flexibility) = match self {
            Self::Pine => (8, 0.055, 0.004),
            Self::Broadleaf => (8, 0.055, 0.005),
            Self::Bush => (7, 0.02, 0.012),
            Self::Grass => (5, 0.014, 0.05),
            Self::Rock | Self::MarsRock => (6, 0.02, 0.0),
        };
        Habit {
            levels,
            leaf_size,
            flexibility,
            follows_slope: matches!(self, Self::Grass | Self::Rock | Self::MarsRock),
        }
    }

    /// The meshes' own colours are about white, so these can be replaced.
    pub fn materials(self) -> [Material; 2] {
        let matt = |color: Vec3| Material {
            specular: 0.15,
            ..Material::plain(color.into(), 0.9, 0.0)
        };
        let solid = match self {
            Self::Rock => Vec3::new(0.27, 0.255, 0.23),
            Self::MarsRock => Vec3::new(0.23, 0.125, 0.08),
            _ => Vec3::new(0.12, 0.085, 0.06),
        };
        let leaves = match self {
            Self::Pine => Vec3::new(0.05, 0.088, 0.034),
            Self::Grass => Vec3::new(0.12, 0.17, 0.045),
            Self::Bush => Vec3::new(0.085, 0.125, 0.042),
            _ => Vec3::new(0.095, 0.155, 0.034),
        };
        let leaves = Material {
            is_translucent: true,
            ..matt(leaves)
        };
        [matt(solid), leaves]
    }

    fn grow(self, variant: u64, level: u32) -> Plant {
        match self {
            Self::Pine => pine::grow(variant, level),
            Self::Broadleaf => broadleaf::grow(&broadleaf::TREE, variant, level),
            Self::Bush => broadleaf::grow(&broadleaf::BUSH, variant, level),
            Self::Grass => grass::grow(variant, level),
            Self::Rock => rock::carve(&rock::WEATHERED, variant, level),
            Self::MarsRock => rock::carve(&rock::ANGULAR, variant, level),
        }
    }

    /// At the first level, with no proxies.
    pub fn whole(self) -> Vec<Part> {
        let Plant { solid, leaves } = self.grow(0, 0);
        parts([solid, leaves].map(loose_mesh))
    }

    fn levels(self, variant: u64) -> Vec<Vec<Part>> {
        let plants: Vec<Plant> = (0..self.habit().levels)
            .map(|level| self.grow(variant, level))
            .collect();
        let all_leaves: Vec<&Triangles> = plants.iter().map(|plant| &plant.leaves).collect();
        let level = |(level, plant): (usize, &Plant)| {
            let mut leaves = loose_mesh(plant.leaves.clone());
            if let Some(leaves) = &mut leaves {
                leaves.proxies = Some(proxies::for_leaves(&all_leaves[level..], self == Self::Grass));
            }
            parts([loose_mesh(plant.solid.clone()), leaves])
        };
        plants.iter().enumerate().map(level).collect()
    }

    pub fn species(self) -> Species {
        let habit = self.habit();
        Species {
            variants: (0..VARIANTS).map(|variant| self.levels(variant)).collect(),
            materials: self.materials().into(),
            finest_pixel: habit.leaf_size / LEAF_PIXELS,
            flexibility: habit.flexibility,
            follows_slope: habit.follows_slope,
            min_pixels: if self == Self::Grass {
                GRASS_MIN_PIXELS
            } else {
                MIN_PIXELS
            },
            min_spacing_pixels: if self == Self::Grass {
                GRASS_SPACING_PIXELS
            } else {
                SPACING_PIXELS
            },
        }
    }
}

/// Loose leaves cannot be simplified, and each level is as coarse as it may be already. `None` if it is empty.
pub fn loose_mesh(triangles: Triangles) -> Option<Mesh> {
    (!triangles.indices.is_empty()).then(|| Mesh::transient(triangles))
}

/// The meshes are in the order of the materials.
pub fn parts(meshes: impl IntoIterator<Item = Option<Mesh>>) -> Vec<Part> {
    let part = |(material, mesh): (usize, Option<Mesh>)| {
        Some(Part {
            mesh: mesh?.into(),
            material,
        })
    };
    meshes.into_iter().enumerate().filter_map(part).collect()
}

impl Species {
    /// Around its first variant.
    pub fn bounds(&self) -> Bounds {
        let boxes = self.variants[0][0].iter().map(|part| part.mesh.bounds);
        boxes.fold(Bounds::EMPTY, Bounds::union)
    }

    /// Any number names a variant, and a level past the last is the last.
    pub fn parts(&self, variant: usize, level: usize) -> &[Part] {
        let levels = &self.variants[variant % self.variants.len()];
        &levels[level.min(levels.len() - 1)]
    }
}
