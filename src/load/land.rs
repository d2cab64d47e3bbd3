//! A terrain's table, made into land.

use std::sync::Arc;

use glam::DVec2;

use super::assets::Assets;
use crate::{
    base::{
        diagnostic::Diagnostics,
        digest::{self, Digest},
        picture::Grid,
    },
    import::{
        self, AssetReader,
        raster::{
            Format, Raster,
            map::{Map, Scale},
        },
    },
    terrain::{
        drape::Drape,
        fractal,
        heights::Heights,
        land::{Detail, Land},
    },
    timeline::{tables::TerrainTable, values::FilePath},
};

const MOST_HEIGHTS: u64 = 1 << 29;

struct Source {
    heights: Heights,
    spacing: DVec2,
    map: Option<Map>,
    digest: Digest,
}

pub fn load(table: &TerrainTable, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Arc<Land>> {
    let files = [&table.heights, &table.image].map(Option::as_ref);
    let fractal = table
        .fractal
        .as_ref()
        .map(|each| (each.seed, each.size, each.height, each.roughness));
    let paths = files.map(|file| file.map(|file| &file.path));
    let recipe = format!(
        "{:?}",
        (
            paths,
            fractal,
            table.spacing,
            table.height_range,
            table.detail,
            table.surround
        )
    );
    let (land, failures) = assets.get_or_make(recipe, |reads| make_land(table, reads));
    for (file, cause) in files
        .into_iter()
        .zip(failures)
        .filter_map(|(file, cause)| file.zip(cause))
    {
        problems.error(&file.span, format!("cannot read {}: {cause}", file.path.display()));
    }
    land
}

/// With what is wrong with the heights' file and with the image's.
fn make_land(table: &TerrainTable, reads: &AssetReader) -> (Option<Arc<Land>>, [Option<String>; 2]) {
    let source = match (&table.heights, &table.fractal) {
        (Some(file), _) => read_heights(file, table, reads.part()).map(Some),
        (None, Some(fractal)) => {
            let samples = fractal::mountains(fractal.seed, fractal.height as f32, fractal.roughness as f32);
            let digest = blake3::hash(bytemuck::cast_slice(&[
                fractal.seed.into(),
                fractal.height,
                fractal.roughness,
            ]));
            let spacing = DVec2::splat(fractal.size / f64::from(samples.size.x - 1));
            Ok(Heights::new(samples).map(|heights| Source {
                heights,
                spacing,
                map: None,
                digest,
            }))
        }
        (None, None) => Ok(None),
    };
    let beneath = source.as_ref().ok().and_then(Option::as_ref);
    let image = table
        .image
        .as_ref()
        .map_or(Ok(None), |file| read_image(file, beneath, reads.part()));
    let failures = [source.as_ref().err().cloned(), image.as_ref().err().cloned()];
    let land = source.ok().flatten().map(
        |Source {
             heights,
             spacing,
             digest,
             ..
         }| {
            let (drape, image_digest) = image.ok().flatten().unzip();
            let strength = table.detail.unwrap_or(table.fractal.is_some().into());
            let seed = table.fractal.as_ref().map_or(0, |fractal| fractal.seed);
            let detail = Detail {
                strength: strength as f32,
                seed,
                coarsest: spacing.max_element(),
            };
            let digest = digest::of_data(&(
                digest,
                image_digest,
                spacing,
                table.height_range,
                strength,
                table.surround,
            ));
            Arc::new(Land::new(digest, heights, spacing, detail, drape, table.surround))
        },
    );
    (land, failures)
}

fn read_heights(file: &FilePath, table: &TerrainTable, reads: AssetReader) -> import::Result<Source> {
    let raster = Raster::open(&file.path, &reads)?;
    let (size, map) = (raster.size, raster.scale.map());
    if size.min_element() < 2 || size.as_u64vec2().element_product() > MOST_HEIGHTS {
        return Err(format!(
            "it is {}x{}, and a terrain takes from 2x2 to {MOST_HEIGHTS} heights",
            size.x, size.y
        ));
    }
    let spacing = table
        .spacing
        .map(DVec2::splat)
        .or(map.map(|map| map.spacing))
        .ok_or(match raster.scale {
            Scale::Degrees => {
                "its pixels are in degrees, on a body of unknown radius; give the terrain a `spacing` in metres"
            }
            _ => "it gives no scale in metres (it has none, or one in degrees); give the terrain a `spacing`",
        })?;
    let (gain, offset) = match table.height_range {
        Some([black, white]) => ((white - black) / raster.white.unwrap_or(1.0), black),
        None if raster.format == Format::Picture => {
            return Err("a picture's shades are not metres; give the terrain a `height_range`".into());
        }
        None => (raster.gain * raster.metres, raster.offset * raster.metres),
    };
    let mut pixels = Vec::with_capacity(size.element_product() as usize);
    raster.read(1, |row| {
        pixels.extend(row.iter().map(|value| (value * gain + offset) as f32));
        Ok(())
    })?;
    let heights = Heights::new(Grid { size, pixels }).ok_or("every one of its samples is missing")?;
    if heights.lowest < -1e9 || heights.highest > 1e9 {
        return Err(format!(
            "its heights run from {:e} to {:e}; it may have a no-data value that it does not declare",
            heights.lowest, heights.highest
        ));
    }
    Ok(Source {
        heights,
        spacing,
        map,
        digest: reads.digest(),
    })
}

/// With no heights to lie on, it is only opened, for the sake of its errors.
fn read_image(file: &FilePath, source: Option<&Source>, reads: AssetReader) -> import::Result<Option<(Drape, Digest)>> {
    let raster = Raster::open(&file.path, &reads)?;
    let Some(source) = source else { return Ok(None) };
    let (land, picture) = (source.heights.size().as_dvec2(), raster.size.as_dvec2());
    let by_map = source
        .map
        .zip(raster.scale.map())
        .and_then(|(land, picture)| land.onto(&picture));
    let [scale, offset] = by_map.unwrap_or([picture / land, (picture / land - 1.0) / 2.0]);
    if offset.cmpgt(picture).any() || (land * scale + offset).cmplt(DVec2::ZERO).any() {
        return Err("by their map coordinates, it lies wholly outside the heights; they may be of two places, or in two projections".into());
    }
    let content = reads.digest();
    let placed = digest::of_parts(&[content.as_bytes(), bytemuck::cast_slice(&[scale, offset])]);
    Ok(Some((import::drape::load(raster, &content, [scale, offset])?, placed)))
}
