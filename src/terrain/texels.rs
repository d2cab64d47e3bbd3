//! What a tile's textures hold: its normals, and all that its colours are made from.

use glam::{DVec2, UVec2, Vec3, Vec4};

use super::{
    grid_land::GridLand,
    grid_texels,
    land::{Land, Surface, texel_uv},
    mosaic::{Imagery, placement::Region},
    mosaic_texels,
    tile::{TEXELS, Tile},
};
use crate::base::picture::Grid;

pub const SIZE: UVec2 = UVec2::splat(TEXELS + 1);

/// On a planet, where pictures have soft edges, a pixel that is so many texels wide need not be looked up at each.
const SMOOTH_TEXELS: u32 = 16;

/// In place of an altitude.
const NO_GROUND: f32 = -1.0;

/// The ground at one texel. A grid's is before exaggeration.
#[derive(Clone, Copy)]
pub struct GroundTexel {
    /// In the world's axes, and of any length.
    pub normal: Vec3,
    /// The squared tangent of the mean horizon.
    pub occlusion: f32,
    /// Rise over run, before exaggeration.
    pub slope: f32,
    /// The share by which the ground is brighter.
    pub grain: f32,
    pub height: f32,
    /// From 0 to 1 over the land's range, for the palettes. `None` where there is no ground.
    pub altitude: Option<f32>,
    /// The share of the texel that is sea.
    pub sea: f32,
}

pub struct Texels {
    /// The normal, and the occlusion.
    pub normals: Grid<Vec4>,
    /// The slope, the grain, the altitude or -1 where there is no ground, and the sea.
    pub ground: Grid<Vec4>,
    /// The images' sRGB colour, and the share of the ground that they cover.
    pub image: Option<Grid<Vec4>>,
    /// What lies over all other colour: linear, and premultiplied by its alpha.
    pub overlay: Option<Grid<Vec4>>,
}

impl Texels {
    pub fn new(land: &Land, tile: Tile) -> Self {
        let mut ground = match &land.surface {
            Surface::Grid(grid) => grid_texels::ground(grid, tile),
            Surface::Mosaic(mosaic) => mosaic_texels::ground(mosaic, tile),
        };
        let cover = land.cover.apply(&land.chart, land.patch(tile), &mut ground);
        let pack = |convert: fn(GroundTexel) -> Vec4| Grid {
            size: SIZE,
            pixels: ground.pixels.iter().copied().map(convert).collect(),
        };
        let region = Region::new(&land.chart, land.patch(tile));
        Self {
            normals: pack(|texel| texel.normal.extend(texel.occlusion)),
            ground: pack(|texel| Vec4::new(texel.slope, texel.grain, texel.altitude.unwrap_or(NO_GROUND), texel.sea)),
            image: land.imagery.as_ref().map(|imagery| image(land, imagery, tile, &region)),
            overlay: land.overlay.texture(&region, land.texel(tile), &ground, cover),
        }
    }
}

fn image(land: &Land, imagery: &Imagery, tile: Tile, region: &Region<'_>) -> Grid<Vec4> {
    if let Surface::Grid(grid) = &land.surface
        && let Some(image) = sole_image(grid, imagery, tile, region)
    {
        return image;
    }
    let texel = land.texel(tile);
    let window = imagery.mosaic.window(region, texel);
    let color = |uv: DVec2| {
        if imagery.covers_all {
            window.color(uv).with_w(1.0)
        } else {
            window.color(uv)
        }
    };
    if land.globe().is_none() || window.finest_spacing() < texel * f64::from(SMOOTH_TEXELS) {
        return Grid::from_fn(SIZE, |x, y| color(texel_uv(x, y)));
    }
    let stride = SMOOTH_TEXELS / 4;
    let coarse = Grid::from_fn(SIZE / stride + 1, |x, y| color(texel_uv(x * stride, y * stride)));
    Grid::from_fn(SIZE, |x, y| {
        coarse.bilinear(UVec2::new(x, y).as_vec2() / stride as f32 + 0.5)
    })
}

/// One picture over all of a grid needs no blending, and goes on into its surround.
fn sole_image(grid: &GridLand, imagery: &Imagery, tile: Tile, region: &Region<'_>) -> Option<Grid<Vec4>> {
    let [source] = &imagery.mosaic.sources[..] else {
        return None;
    };
    let drape = source.data.get().filter(|_| imagery.covers_all)?;
    let texel = tile.texel() * grid.spacing.max_element();
    let warp = source.placement.warp(region, f64::INFINITY, texel)?;
    let footprint = (tile.texel() * grid.spacing / source.placement.step).max_element();
    Some(Grid::from_fn(SIZE, |x, y| {
        let place = grid.color_source(tile.corner() + texel_uv(x, y) * tile.side());
        let pixel = warp.pixel((place - tile.corner()) / tile.side());
        drape.at(pixel.unwrap_or(DVec2::splat(1e9)), footprint).extend(1.0)
    }))
}
