//! The squares that a land's quadtrees divide: one on a plane, or the six faces of a cube around a planet.

use glam::{DQuat, DVec2, DVec3, Vec3Swizzles};

use crate::geo::{
    body::{lon_lat_of, up_at},
    globe::Globe,
    map_grid::MapGrid,
};

/// Each face's right, up and down-the-page axes.
const FACES: [[DVec3; 3]; 6] = [
    [DVec3::Y, DVec3::X, DVec3::NEG_Z],
    [DVec3::Z, DVec3::Y, DVec3::NEG_X],
    [DVec3::X, DVec3::Z, DVec3::NEG_Y],
    [DVec3::Z, DVec3::NEG_X, DVec3::NEG_Y],
    [DVec3::X, DVec3::NEG_Y, DVec3::NEG_Z],
    [DVec3::Y, DVec3::NEG_Z, DVec3::NEG_X],
];

/// The cube is turned at random, so that no edge runs along a round latitude or longitude, where films like to be.
const BODY_FROM_CUBE: DQuat = DQuat::from_xyzw(2.0 / 15.0, 5.0 / 15.0, 0.0, 14.0 / 15.0);

/// Half of a face's side, in radii. A metre on a face is then about a metre on the ground.
const HALF_FACE: f64 = 0.8;

#[derive(Clone)]
pub enum Chart {
    Plane(Plane),
    Cube(Globe),
}

/// A raster's map, laid flat.
#[derive(Clone)]
pub struct Plane {
    pub grid: MapGrid,
    /// The pixel at x = z = 0.
    pub middle: DVec2,
    /// Metres between its samples, to the east and to the south.
    pub spacing: DVec2,
}

#[derive(Clone, Copy)]
pub struct Site {
    pub face: u8,
    /// Metres from the face's middle. On a plane they run east and south.
    pub offset: DVec2,
}

/// A tile's part of a chart.
#[derive(Clone, Copy)]
pub struct Patch {
    pub corner: Site,
    pub size: DVec2,
}

impl Patch {
    pub fn at(corner: Site) -> Self {
        Self {
            corner,
            size: DVec2::ZERO,
        }
    }

    /// `uv` runs from 0 to 1 over it.
    pub fn site(&self, uv: DVec2) -> Site {
        Site {
            offset: self.corner.offset + uv * self.size,
            ..self.corner
        }
    }
}

impl Site {
    pub fn on_plane(offset: DVec2) -> Self {
        Self { face: 0, offset }
    }

    /// Where the ground faces `up`, which is in body-fixed axes.
    pub fn on_cube(globe: &Globe, up: DVec3) -> Self {
        let direction = BODY_FROM_CUBE.inverse() * up;
        let axis = direction.abs().max_position();
        let face = axis + 3 * usize::from(direction[axis] < 0.0);
        let [right, outward, down] = FACES[face];
        let tangents = DVec2::new(direction.dot(right), direction.dot(down)) / direction.dot(outward);
        Self {
            face: face as u8,
            offset: tangents.map(|tangent| tangent * (2.0 / (1.0 + tangent * tangent)).sqrt()) * half_face(globe),
        }
    }

    /// The inverse of `on_cube`. The faces are warped so that their cells are nearly of one size.
    pub fn up(self, globe: &Globe) -> DVec3 {
        let [right, outward, down] = FACES[usize::from(self.face)];
        let tangents = (self.offset / half_face(globe)).map(|share| share / (2.0 - share * share).sqrt());
        BODY_FROM_CUBE * (right * tangents.x + outward + down * tangents.y).normalize()
    }
}

/// In the metres of a `Site`.
pub fn half_face(globe: &Globe) -> f64 {
    HALF_FACE * globe.ellipsoid.radius
}

impl Chart {
    pub fn globe(&self) -> Option<&Globe> {
        match self {
            Self::Plane(_) => None,
            Self::Cube(globe) => Some(globe),
        }
    }

    /// In a space where the faces meet, and distances are about those on the ground: the plane y = 0, or a sphere.
    pub fn point(&self, site: Site) -> DVec3 {
        match self {
            Self::Plane(_) => site.offset.extend(0.0).xzy(),
            Self::Cube(globe) => site.up(globe) * globe.ellipsoid.radius,
        }
    }

    /// The same, of a raster's pixel.
    pub fn point_of(&self, grid: &MapGrid, pixel: DVec2) -> Option<DVec3> {
        match self {
            Self::Plane(plane) => {
                let offset = (grid.pixel_in(&plane.grid, pixel)? - plane.middle) * plane.spacing;
                Some(self.point(Site::on_plane(offset)))
            }
            Self::Cube(globe) => Some(up_at(grid.lon_lat(pixel)?) * globe.ellipsoid.radius),
        }
    }

    /// Where a site lies among a raster's pixels.
    pub fn pixel(&self, site: Site, grid: &MapGrid) -> Option<DVec2> {
        match self {
            Self::Plane(plane) => plane.grid.pixel_in(grid, site.offset / plane.spacing + plane.middle),
            Self::Cube(globe) => grid.pixel_at(lon_lat_of(site.up(globe))),
        }
    }

    /// Metres between a raster's samples at its middle, across and down.
    pub fn spacing_of(&self, grid: &MapGrid) -> DVec2 {
        if let Self::Plane(plane) = self {
            return grid.spacing() * plane.spacing / plane.grid.spacing_at(plane.middle);
        }
        let across = |step: DVec2| {
            let [before, after] = [-0.5, 0.5].map(|side| self.point_of(grid, grid.middle() + step * side));
            Some(before?.distance(after?))
        };
        let measured = across(DVec2::X).zip(across(DVec2::Y)).map(DVec2::from);
        measured
            .filter(|spacing| spacing.min_element() > 0.0)
            .unwrap_or(grid.spacing())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geo::body::Ellipsoid;

    #[test]
    fn every_face_has_the_worlds_handedness_and_gives_its_sites_back() {
        let globe = Globe::new(None, Ellipsoid::sphere(1000.0), DVec2::ZERO);
        for (face, [right, outward, down]) in (0..).zip(FACES) {
            assert_eq!(right.cross(outward), down);
            let offset = DVec2::new(-790.0, 123.0);
            let back = Site::on_cube(&globe, Site { face, offset }.up(&globe));
            assert_eq!(back.face, face);
            assert!(back.offset.distance(offset) < 1e-9);
        }
    }
}
