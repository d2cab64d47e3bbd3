//! A mosaic's ground at each of a tile's texels.

use std::ops::{Add, Mul};

use glam::{DVec2, DVec3, DVec4, UVec2};

use super::{
    height_pyramid::Kernel,
    land::texel_uv,
    mosaic::{Elevation, Use},
    mosaic_land::{Ground, MosaicLand, Sampler},
    noise::smoothstep,
    solid_detail::{Band, Bumps},
    texels::{GroundTexel, SIZE},
    tile::{TEXELS, Tile},
};
use crate::base::picture::Grid;

/// Far below the data's spacing, most octaves are smooth over a texel. They are worked out at every so many texels,
/// down to a wavelength of so many, and interpolated.
const BROAD_STRIDE: u32 = 4;
const BROAD_TEXELS: f64 = 16.0;
/// Broad samples that lie before the tile's first texel: one for its border, and one for the cubic.
const BROAD_BORDER: u32 = 2;

const MAX_SLOPE: f32 = 1000.0;

const SHORE_SHARE: f32 = 0.04;
const SHORE_HEIGHT: f32 = 6.0;

/// Sines of the latitudes between which the snow line falls, and the share of the land's range that it falls by.
const POLAR_SINES: [f32; 2] = [0.7, 0.97];
const POLAR_COLD: f32 = 0.6;

pub fn ground(land: &MosaicLand, tile: Tile) -> Grid<GroundTexel> {
    let patch = land.patch(tile);
    let texel = patch.size.x / f64::from(TEXELS);
    let sampler = land.sampler(patch, texel, Use::Shading);
    let broad = BroadMap::new(&sampler, texel);
    // With a border of one texel, for central differences.
    let bordered_uv = |x: u32, y: u32| texel_uv(x, y) - texel_uv(1, 1);
    let grounds = Grid::from_fn(SIZE + 2, |x, y| match &broad {
        Some(broad) => broad.ground(&sampler, UVec2::new(x, y), bordered_uv(x, y)),
        None => sampler.ground(bordered_uv(x, y)),
    });
    let positions = Grid::from_fn(SIZE + 2, |x, y| {
        land.position(patch.site(bordered_uv(x, y)), land.exaggerated(grounds.at(x, y).height))
    });
    let range = (land.highest - land.lowest).max(1e-6);
    Grid::from_fn(SIZE, |x, y| {
        let Ground { height, grain, depth } = grounds.at(x + 1, y + 1);
        let [west, east, north, south] =
            [[0, 1], [2, 1], [1, 0], [1, 2]].map(|step| UVec2::new(x, y) + UVec2::from(step));
        let across = positions[east] - positions[west];
        let down = positions[south] - positions[north];
        let rise = DVec2::new(
            grounds[east].height - grounds[west].height,
            grounds[south].height - grounds[north].height,
        );
        let depth_change =
            (grounds[east].depth - grounds[west].depth).abs() + (grounds[south].depth - grounds[north].depth).abs();
        let sea = if depth.is_finite() {
            0.5 + (2.0 * depth + 1e-3) / depth_change.max(1e-3)
        } else {
            0.0
        };
        // The palette's shore is a share of the range, which on a planet would be hundreds of metres.
        let inland = if depth.is_finite() {
            SHORE_SHARE * smoothstep(0.0, SHORE_HEIGHT, -depth as f32)
        } else {
            0.0
        };
        let altitude = ((height - land.lowest) / range) as f32 + inland + polar_cold(land, positions.at(x + 1, y + 1));
        GroundTexel {
            normal: down.cross(across).normalize_or(DVec3::Y).as_vec3(),
            occlusion: 0.0,
            slope: ((rise.length() / (2.0 * texel)) as f32).min(MAX_SLOPE),
            grain,
            height: height as f32,
            altitude: sampler.exists(texel_uv(x, y)).then_some(altitude.clamp(0.0, 1.0)),
            sea: sea.clamp(0.0, 1.0) as f32,
        }
    })
}

fn polar_cold(land: &MosaicLand, position: DVec3) -> f32 {
    let Some(globe) = land.chart.globe() else { return 0.0 };
    let sine = (position - globe.centre).dot(globe.world_from_body.z_axis) / globe.ellipsoid.radius;
    POLAR_COLD * smoothstep(POLAR_SINES[0], POLAR_SINES[1], sine.abs() as f32)
}

/// The data and the longer octaves, at each of a tile's texels and its border.
struct BroadMap {
    data: Grid<DVec4>,
    /// Heights and grain.
    bumps: Grid<DVec2>,
    /// What is left for each texel.
    rest: Band,
}

impl BroadMap {
    /// `None` if the data is too fine for one.
    fn new(sampler: &Sampler<'_>, texel: f64) -> Option<Self> {
        let size = UVec2::splat(TEXELS / BROAD_STRIDE + 2 * BROAD_BORDER + 1);
        let uv = |x: u32, y: u32| (texel_uv(x, y) - texel_uv(BROAD_BORDER, BROAD_BORDER)) * f64::from(BROAD_STRIDE);
        let rest = Band {
            fine: texel,
            coarse: texel * BROAD_TEXELS,
        };
        let data = Grid::from_fn(size, |x, y| sampler.data(uv(x, y)).pack());
        if data
            .pixels
            .iter()
            .any(|&packed| Elevation::unpack(packed).spacing < rest.coarse / 2.0)
        {
            return None;
        }
        let bumps = Grid::from_fn(size, |x, y| {
            let bumps = sampler.bumps(uv(x, y), Elevation::unpack(data.at(x, y)), Band::down_to(rest.coarse));
            DVec2::new(bumps.height, bumps.grain.into())
        });
        Some(Self {
            data: upsampled(&data),
            bumps: upsampled(&bumps),
            rest,
        })
    }

    fn ground(&self, sampler: &Sampler<'_>, texel: UVec2, uv: DVec2) -> Ground {
        let data = Elevation::unpack(self.data[texel]);
        let broad = self.bumps[texel];
        let fine = sampler.bumps(uv, data, self.rest);
        let bumps = Bumps {
            height: broad.x + fine.height,
            grain: broad.y as f32 + fine.grain,
        };
        sampler.finish(uv, data, bumps)
    }
}

/// By a cubic across, and then down.
fn upsampled<T: Copy + Send + Sync + Add<Output = T> + Mul<f64, Output = T>>(broad: &Grid<T>) -> Grid<T> {
    let weights: [DVec4; BROAD_STRIDE as usize] =
        std::array::from_fn(|step| Kernel::CatmullRom.weights(step as f64 / f64::from(BROAD_STRIDE)));
    let cubic = |texel: u32, sample: &dyn Fn(u32) -> T| {
        let place = texel + BROAD_BORDER * BROAD_STRIDE - 1;
        let cell = place / BROAD_STRIDE;
        let weights = weights[(place % BROAD_STRIDE) as usize];
        sample(cell - 1) * weights.x
            + sample(cell) * weights.y
            + sample(cell + 1) * weights.z
            + sample(cell + 2) * weights.w
    };
    let rows = Grid::from_fn(broad.size.with_x(SIZE.x + 2), |x, y| {
        cubic(x, &|column| broad.at(column, y))
    });
    Grid::from_fn(SIZE + 2, |x, y| cubic(y, &|row| rows.at(x, row)))
}
