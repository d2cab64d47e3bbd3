//! Picks out the triangles of a terrain tile that face away from the sun. Its shadow maps need no others.

use glam::{DMat3, DVec3, IVec3};

use crate::{snapshot::HeightField, terrain::tile::TileMesh};

/// A direction is rounded to so many steps for each unit, so that samples and frames share their triangles.
const STEPS: f64 = 24.0;

/// The triangles serve any direction within this distance of the rounded one, which leaves room for the sun's disc.
const MARGIN: f64 = 0.06;

/// A direction toward the sun, rounded. The default is that of no sun, and picks nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct UnlitSlopes(IVec3);

impl UnlitSlopes {
    pub fn new(field: &HeightField, toward_sun: DVec3) -> Self {
        Self((unexaggerated(field, toward_sun) * STEPS).round().as_ivec3())
    }

    /// Whether they include all that face away from this direction.
    pub fn serve(self, field: &HeightField, toward_sun: DVec3) -> bool {
        self.direction()
            .is_some_and(|own| own.distance(unexaggerated(field, toward_sun)) < MARGIN)
    }

    /// `axes` take the tile to the world, without a grid's exaggeration.
    pub fn indices(self, mesh: &TileMesh, axes: DMat3) -> Vec<u32> {
        let Some(toward_sun) = self.direction() else {
            return Vec::new();
        };
        let may_face_away = |corners: &&[u32; 3]| {
            let [a, b, c] = corners.map(|index| axes * mesh.vertices[index as usize].position.as_dvec3());
            let normal = (b - a).cross(c - a);
            normal.dot(toward_sun) * normal.dot(axes.y_axis).signum() < MARGIN * normal.length()
        };
        let triangles = mesh.surface.as_chunks().0.iter();
        triangles.filter(may_face_away).flatten().copied().collect()
    }

    fn direction(self) -> Option<DVec3> {
        self.0.as_dvec3().try_normalize()
    }
}

/// As it meets the land's own heights.
fn unexaggerated(field: &HeightField, direction: DVec3) -> DVec3 {
    (direction * DVec3::new(field.exaggeration, 1.0, field.exaggeration)).normalize_or_zero()
}
