//! Terrain tiles as textured meshes, for rays to hit.

use std::sync::Arc;

use glam::{Vec3, Vec3Swizzles};

use crate::{
    geometry::mesh::{Mesh, Triangles},
    snapshot::{
        HeightField,
        material::{Alpha, Material, Texture, TextureMap, TextureSampling, TextureSlot, Wrap},
    },
    terrain::tile::{TEXELS, TileMesh, TileVertex},
};

pub fn mesh(tile: &TileMesh) -> Mesh {
    let mut triangles = Triangles::default();
    for &TileVertex { position, place } in &tile.vertices {
        // The outer texels' centres lie on the tile's edges.
        let uv = (place.xy() * TEXELS as f32 + 0.5) / (TEXELS + 1) as f32;
        triangles.push_vertex(position, Vec3::ZERO, uv);
    }
    triangles.indices = [&tile.surface[..], &tile.skirts].concat();
    Mesh::transient(triangles)
}

/// `colors` has alpha 0 where there is no ground.
pub fn material(field: &HeightField, colors: Arc<Texture>) -> Material {
    let mut material = Material {
        alpha: if colors.has_alpha && !field.land.is_endless() {
            Alpha::Mask(0.5)
        } else {
            Alpha::Opaque
        },
        ..field.material.clone()
    };
    let sampling = TextureSampling {
        wrap: [Wrap::Clamp; 2],
        blocky: false,
    };
    let map = TextureMap {
        sampling,
        ..TextureMap::plain(colors)
    };
    material.maps.set(TextureSlot::Color, map);
    material
}
