//! UDIM textures: a picture for each unit square of the texture coordinates, joined into one atlas.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::{Affine2, UVec2, Vec2};
use image::{RgbaImage, imageops};

use super::{AssetReader, Result, picture::into_pixels};
use crate::{
    base::{files, picture::Grid},
    snapshot::material::{Texture, TextureMap, Wrap},
};

/// Stands for the tile's number in a file's name.
const TOKEN: &str = "<udim>";
const FIRST_NUMBER: u32 = 1001;
const COLUMNS: u32 = 10;
const ROWS: u32 = 10;

const MAX_ATLAS_SIDE: u32 = 16_384;

pub struct Tile {
    /// Its whole u and v.
    cell: UVec2,
    path: PathBuf,
}

/// Those that exist. There are none unless `written` has the token.
pub fn find_tiles(folder: &Path, written: &str, reader: &AssetReader) -> Vec<Tile> {
    let Some(start) = written.to_ascii_lowercase().find(TOKEN) else {
        return Vec::new();
    };
    let mut tiles = Vec::new();
    for index in 0..COLUMNS * ROWS {
        let name = format!(
            "{}{}{}",
            &written[..start],
            FIRST_NUMBER + index,
            &written[start + TOKEN.len()..]
        );
        let path = files::beside_model(folder, &name);
        reader.watch(&path);
        if path.exists() {
            let cell = UVec2::new(index % COLUMNS, index / COLUMNS);
            tiles.push(Tile { cell, path });
        }
    }
    tiles
}

/// Every tile takes the first one's size, or as much of it as fits. A square with no tile is grey.
pub fn atlas(
    tiles: &[Tile],
    load: impl Fn(&Path) -> Result<Grid<[u8; 4]>>,
    reader: &AssetReader,
) -> Result<TextureMap> {
    let counts = tiles.iter().fold(UVec2::ONE, |counts, tile| counts.max(tile.cell + 1));
    let mut joined: Option<Grid<[u8; 4]>> = None;
    for tile in tiles {
        let texels = load(&tile.path)?;
        let atlas = joined.get_or_insert_with(|| {
            let tile_size = texels.size.min(MAX_ATLAS_SIDE / counts);
            Grid::filled(tile_size * counts, [128, 128, 128, u8::MAX])
        });
        let tile_size = atlas.size / counts;
        if texels.size.cmpgt(tile_size).any() {
            reader.warn(format!("UDIM tiles are reduced to {}x{}", tile_size.x, tile_size.y));
        }
        // A tile's v counts up, and rows count down.
        let place = tile.cell.with_y(counts.y - 1 - tile.cell.y);
        atlas.paste(&resized(texels, tile_size), place * tile_size);
    }
    let mut map = TextureMap::plain(Arc::new(Texture::imported(joined.expect("there is a tile"))));
    let scale = counts.as_vec2().recip();
    map.transform = Affine2::from_scale_angle_translation(scale, 0.0, Vec2::new(0.0, 1.0 - scale.y));
    map.sampling.wrap = [Wrap::Clamp; 2];
    Ok(map)
}

fn resized(texels: Grid<[u8; 4]>, size: UVec2) -> Grid<[u8; 4]> {
    if texels.size == size {
        return texels;
    }
    let picture = RgbaImage::from_raw(texels.size.x, texels.size.y, texels.pixels.into_flattened());
    let picture = picture.expect("it has four bytes a texel");
    let pixels = into_pixels(imageops::resize(&picture, size.x, size.y, imageops::Triangle).into_raw());
    Grid { size, pixels }
}
