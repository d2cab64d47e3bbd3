//! Whether anything opaque stands between the camera and a point.

use glam::DVec3;

use crate::{
    geometry::bounds::Bounds,
    snapshot::{
        HeightField, Instance, Snapshot,
        material::{Alpha, Material},
    },
};

/// The last part of the way is not tested, so that the ground under a thing does not hide it.
const TESTED_SHARE: f64 = 0.99;
const TERRAIN_STEPS: u32 = 200;

#[derive(Clone, Copy)]
pub struct Sightline {
    pub from: DVec3,
    pub to: DVec3,
}

impl Sightline {
    pub fn passes_within(self, radius: f64, centre: DVec3) -> bool {
        let along = self.to - self.from;
        let share = ((centre - self.from).dot(along) / along.length_squared()).clamp(0.0, 1.0);
        self.from.lerp(self.to, share).distance(centre) <= radius
    }

    /// The snapshot's crowds must have been expanded. Instances that are `ignored` hide nothing.
    pub fn is_clear(self, snapshot: &Snapshot, ignored: impl Fn(&Instance) -> bool) -> bool {
        let tested = Self {
            to: self.from.lerp(self.to, TESTED_SHARE),
            ..self
        };
        let can_hide = |instance: &&Instance| {
            instance.visibility.camera && is_opaque(&snapshot.materials[instance.material]) && !ignored(instance)
        };
        !snapshot.fields.iter().any(|field| tested.enters(field))
            && !snapshot
                .instances
                .iter()
                .filter(can_hide)
                .any(|instance| tested.hits(instance))
    }

    fn enters(self, field: &HeightField) -> bool {
        let step = self.from.distance(self.to) / f64::from(TERRAIN_STEPS);
        let mut points =
            (1..=TERRAIN_STEPS).map(|index| self.from.lerp(self.to, f64::from(index) / f64::from(TERRAIN_STEPS)));
        // Ground that is smoothed over a step may stand a little above the true one.
        points.any(|point| height_above(field, point, step).is_some_and(|height| height < -0.1 * step))
    }

    fn hits(self, instance: &Instance) -> bool {
        let mesh_from_world = instance.world_from_mesh.inverse();
        let [from, to] = [self.from, self.to].map(|end| mesh_from_world.transform_point3(end));
        let local = Self { from, to };
        let triangles = &instance.mesh.triangles;
        let corner = |index: u32| triangles.posed(index as usize, instance.deform.as_deref()).as_dvec3();
        local.crosses_box(instance.bounds())
            && triangles
                .indices
                .as_chunks()
                .0
                .iter()
                .any(|indices| local.crosses_triangle(indices.map(corner)))
    }

    fn crosses_box(self, bounds: Bounds) -> bool {
        let bounds = bounds.grown(1e-9);
        let [low, high] = [bounds.min, bounds.max].map(|side| (side - self.from) / (self.to - self.from));
        low.min(high).max_element().max(0.0) <= low.max(high).min_element().min(1.0)
    }

    /// Möller and Trumbore, 1997.
    fn crosses_triangle(self, [a, b, c]: [DVec3; 3]) -> bool {
        let along = self.to - self.from;
        let across = along.cross(c - a);
        let determinant = (b - a).dot(across);
        let beside = (self.from - a).cross(b - a);
        let [u, v, share] =
            [(self.from - a).dot(across), along.dot(beside), (c - a).dot(beside)].map(|part| part / determinant);
        u >= 0.0 && v >= 0.0 && u + v <= 1.0 && (0.0..=1.0).contains(&share)
    }
}

/// Of ground that is smoothed over `footprint` metres, so that a long line reads no fine rasters.
pub fn height_above(field: &HeightField, point: DVec3, footprint: f64) -> Option<f64> {
    let height = || {
        field
            .land
            .height_above(point, footprint)
            .unwrap_or_else(|| field.height_above(point))
    };
    field.covers(point).then(height)
}

fn is_opaque(material: &Material) -> bool {
    let is_faint = material.alpha == Alpha::Blend && material.color.w < 0.9;
    !is_faint && !material.is_shadow_catcher && material.layers.transmission < 0.5 && material.layers.liquid.is_none()
}
