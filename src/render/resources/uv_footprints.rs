//! How finely a view can see each material's texture coordinates, which decides the mip levels that it needs.

use glam::Vec2;

use crate::{
    base::{derived_cache::DerivedCache, digest::Digest},
    geometry::mesh::{Mesh, Triangles},
    render::view::{PlacedBox, View},
    snapshot::{
        Snapshot,
        material::{Alpha, Material, TextureMap},
        sampling::Sample,
    },
};

/// The share of a mesh's area that may be mapped more coarsely than its density says. Slivers often are.
const IGNORED_AREA_SHARE: f64 = 0.01;

/// At the picture's edge, a pixel covers less of a surface that faces the eye.
const OFF_AXIS_SHARE: f64 = 0.8;

/// The mip bias lets the usual number of samples resolve this share of a pixel, and more samples down to half of that.
/// Fewer take the same levels, so that a frame's gather does not load others first.
const SAMPLE_PIXELS: f64 = 0.25;
const MIN_TOLERANCE: f64 = 0.5;

/// A large texture that nothing shows keeps a level with this side.
const MIN_RESIDENT_SIDE: u32 = 256;

/// The least that a sample resolves of each set of texture coordinates.
#[derive(Clone, Copy)]
pub struct UvFootprint([f64; 2]);

impl UvFootprint {
    pub const FINEST: Self = Self([0.0; 2]);
    const UNSEEN: Self = Self([f64::INFINITY; 2]);

    /// The finest mip level that a map needs, among those whose sides the adapter allows.
    pub fn level(self, material: &Material, map: &TextureMap, max_side: u32) -> u32 {
        let side = map.texture.size.max_element();
        let first_allowed = (0..).find(|level| side >> level <= max_side).unwrap_or(0);
        if !map.texture.is_large() {
            return first_allowed;
        }
        let texels_per_uv = material.uv_scale * map.texture.size.as_vec2();
        let area = texels_per_uv.element_product() * map.transform.matrix2.determinant();
        let texels = self.0[usize::from(map.is_second)] * f64::from(area.abs().sqrt());
        let coarsest = (side / MIN_RESIDENT_SIDE).max(1).ilog2();
        (texels.log2() as u32).min(coarsest).max(first_allowed)
    }
}

/// Each mesh's `uv_densities`.
#[derive(Default)]
pub struct UvFootprints(DerivedCache<Digest, Mesh, [f64; 2]>);

impl UvFootprints {
    /// For each material. `boxes` are the instances'.
    pub fn in_view(
        &mut self,
        snapshot: &Snapshot,
        boxes: &[PlacedBox],
        view: &View,
        sample: &Sample,
    ) -> Vec<UvFootprint> {
        let is_large = |material: &Material| material.maps.all().any(|(_, map)| map.texture.is_large());
        let has_large_maps: Vec<bool> = snapshot.materials.iter().map(is_large).collect();
        let pixel_share = OFF_AXIS_SHARE * SAMPLE_PIXELS * sample.tolerance.max(MIN_TOLERANCE);
        let mut footprints = vec![UvFootprint::UNSEEN; snapshot.materials.len()];
        for (instance, placed) in snapshot.instances.iter().zip(boxes) {
            let material = &snapshot.materials[instance.material];
            let shapes_shadows = material.alpha != Alpha::Opaque || material.is_transmissive();
            let is_read = placed.in_view || shapes_shadows && !placed.is_unculled_extra;
            if !has_large_maps[instance.material] || !is_read {
                continue;
            }
            let mesh = &instance.mesh;
            let densities = self.0.get_or_make(mesh.digest, mesh, || uv_densities(&mesh.triangles));
            // A skeleton may scale its mesh too.
            let metres_per_unit = placed.scale.max(placed.diagonal / mesh.bounds.size().length());
            let depth = if placed.in_view {
                placed.near_depth
            } else {
                placed.nearest_point().length()
            };
            let units = view.pixel_at(depth) * pixel_share / metres_per_unit;
            for (least, density) in footprints[instance.material].0.iter_mut().zip(densities) {
                *least = least.min(units * density);
            }
        }
        footprints
    }

    pub fn end_frame(&mut self) {
        self.0.sweep();
    }
}

struct MappedTriangle {
    density: f64,
    area: f64,
}

/// For each set, how much of it one of the mesh's units spans, where that is least.
fn uv_densities(triangles: &Triangles) -> [f64; 2] {
    [false, true].map(|is_second| {
        let uv = |vertex: u32| -> Vec2 {
            let attributes = &triangles.attributes[vertex as usize];
            if is_second { attributes.second_uv } else { attributes.uv }
        };
        let map = |corners: &[u32]| {
            let [a, b, c] = triangles.corners_f64(corners);
            let area = (b - a).cross(c - a).length();
            let uv_area = (uv(corners[1]) - uv(corners[0])).perp_dot(uv(corners[2]) - uv(corners[0]));
            let density = (f64::from(uv_area.abs()) / area).sqrt();
            (area > 0.0).then_some(MappedTriangle { density, area })
        };
        let mut mapped: Vec<MappedTriangle> = triangles.indices.chunks(3).filter_map(map).collect();
        mapped.sort_by(|a, b| a.density.total_cmp(&b.density));
        let mut to_ignore = IGNORED_AREA_SHARE * mapped.iter().map(|each| each.area).sum::<f64>();
        let first_counted = mapped.iter().find(|each| {
            to_ignore -= each.area;
            to_ignore < 0.0
        });
        first_counted.map_or(0.0, |each| each.density)
    })
}
