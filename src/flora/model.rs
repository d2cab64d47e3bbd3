//! Any other model as a species: its meshes as they stand, and ever coarser stand-ins for them.

use std::collections::BTreeMap;

use glam::DAffine3;

use super::{MIN_PIXELS, Part, SPACING_PIXELS, Species};
use crate::{
    geometry::{
        bounds::Bounds,
        lod,
        mesh::{Mesh, Triangles},
    },
    snapshot::{Instance, material::Material},
};

/// The model itself serves while it spans so many pixels. The renderer has its own levels of detail for it.
const FULL_PIXELS: f64 = 96.0;
const LEVELS: u32 = 6;

/// As for a built-in tree.
const FLEXIBILITY: f64 = 0.005;

impl Species {
    /// `materials` are those that the instances index. `None` if they have no extent.
    pub fn of_instances(instances: &[Instance], model_from_world: DAffine3, materials: Vec<Material>) -> Option<Self> {
        let mut by_material = BTreeMap::<usize, Triangles>::new();
        for instance in instances {
            let model_from_mesh = (model_from_world * instance.world_from_mesh).as_affine3a();
            let merged = by_material.entry(instance.material).or_default();
            merged.append(posed(instance).transformed(model_from_mesh));
        }
        let part = |(material, triangles): (usize, Triangles)| Part {
            mesh: Mesh::new(triangles).into(),
            material,
        };
        let full: Vec<Part> = by_material.into_iter().map(part).collect();
        let bounds = full
            .iter()
            .map(|part| part.mesh.bounds)
            .fold(Bounds::EMPTY, Bounds::union);
        let finest_pixel = bounds.size().max_element() / FULL_PIXELS;
        if !(finest_pixel.is_finite() && finest_pixel > 0.0) {
            return None;
        }

        let mut levels = vec![full];
        for level in 1..LEVELS {
            let cell = finest_pixel * f64::from(1 << level) / 2.0;
            let coarser = |(full, finer): (&Part, &Part)| match lod::clustered(&full.mesh, cell) {
                Some(triangles) => Part {
                    mesh: Mesh::transient(triangles).into(),
                    material: full.material,
                },
                None => finer.clone(),
            };
            let parts = levels[0].iter().zip(&levels[levels.len() - 1]).map(coarser).collect();
            levels.push(parts);
        }
        let has_leaves = materials.iter().any(|material| material.is_translucent);
        Some(Self {
            variants: vec![levels],
            materials,
            finest_pixel,
            flexibility: if has_leaves { FLEXIBILITY } else { 0.0 },
            follows_slope: false,
            min_pixels: MIN_PIXELS,
            min_spacing_pixels: SPACING_PIXELS,
        })
    }
}

/// With its joints and morphs applied, and no longer there.
fn posed(instance: &Instance) -> Triangles {
    let triangles = &instance.mesh.triangles;
    let vertex = |index: usize| match &instance.deform {
        Some(deform) => deform.apply(triangles, index),
        None => triangles.vertices[index],
    };
    Triangles {
        vertices: (0..triangles.vertices.len()).map(vertex).collect(),
        attributes: triangles.attributes.clone(),
        indices: triangles.indices.clone(),
        ..Triangles::default()
    }
}
