//! A raster, read as a terrain's heights in metres.

use std::path::Path;

use glam::DVec2;

use crate::{
    base::{digest::Digest, picture::Grid},
    import::{
        self, AssetReader,
        raster::{
            Raster,
            georeference::{GeoTransform, Georeference},
        },
    },
    terrain::heights::Heights,
};

const MAX_HEIGHTS: u64 = 1 << 29;

/// In metres, up or down. A height beyond it is taken for an undeclared no-data value.
const MAX_ALTITUDE: f32 = 1e9;

/// In metres. Heights above this are radii, which single precision would round to decimetres.
const MIN_RADIUS: f64 = 1e5;

/// Rise over run, at over 89°. Land that is mostly steeper is a mistake of units, and takes very long to draw.
const MAX_MEDIAN_SLOPE: f64 = 100.0;

pub struct Elevation {
    pub heights: Heights,
    /// What the heights count from.
    pub datum: f64,
    pub spacing: DVec2,
    pub map: Option<GeoTransform>,
    /// Of its files, if it has any.
    pub contents: Option<Digest>,
}

/// Heights in metres, which count from `datum`.
struct Samples {
    grid: Grid<f32>,
    datum: f64,
}

/// What the timeline says of a raster's scale, in place of the file's own.
pub struct Scale {
    pub spacing: Option<f64>,
    pub height_range: Option<[f64; 2]>,
}

impl Scale {
    pub fn read_elevation(&self, path: &Path, reader: AssetReader) -> import::Result<Elevation> {
        let raster = Raster::open(path, &reader)?;
        let size = raster.size;
        if size.min_element() < 2 || size.as_u64vec2().element_product() > MAX_HEIGHTS {
            return Err(format!(
                "it is {}x{}, and a terrain takes from 2x2 to {MAX_HEIGHTS} heights",
                size.x, size.y
            ));
        }
        let map = raster.georeference.transform();
        let spacing = self.spacing_of(&raster)?;
        let Samples { grid, datum } = self.read_metres(raster)?;
        let heights = Heights::new(grid).ok_or("every one of its samples is missing")?;
        if heights.lowest < -MAX_ALTITUDE || heights.highest > MAX_ALTITUDE {
            return Err(format!(
                "its heights run from {:e} to {:e}; it may have a no-data value that it does not declare",
                heights.lowest, heights.highest
            ));
        }
        let slope = median_slope(&heights.levels[0], spacing);
        if slope > MAX_MEDIAN_SLOPE {
            return Err(format!(
                "most of it would rise {slope:.0} m in a metre or more, and the limit is {MAX_MEDIAN_SLOPE}; \
                 check the `spacing` and the heights' unit"
            ));
        }
        Ok(Elevation {
            heights,
            datum,
            spacing,
            map,
            contents: Some(reader.digest()),
        })
    }

    fn spacing_of(&self, raster: &Raster) -> import::Result<DVec2> {
        if let Some(spacing) = self.spacing {
            return Ok(DVec2::splat(spacing));
        }
        if let Some(map) = raster.georeference.transform() {
            return Ok(map.spacing);
        }
        let cause = match raster.georeference {
            Georeference::Degrees => {
                "its pixels are in degrees, on a body of unknown radius; give the terrain a `spacing` in metres"
            }
            _ => "it gives no scale in metres (it has none, or one in degrees); give the terrain a `spacing`",
        };
        Err(cause.into())
    }

    fn read_metres(&self, raster: Raster) -> import::Result<Samples> {
        let gain;
        let offset;
        if let Some([black, white]) = self.height_range {
            gain = (white - black) / raster.full_scale.unwrap_or(1.0);
            offset = black;
        } else if raster.is_picture {
            return Err("a picture's shades are not metres; give the terrain a `height_range`".into());
        } else {
            gain = raster.gain * raster.metres_per_unit;
            offset = raster.offset * raster.metres_per_unit;
        }
        let size = raster.size;
        let mut pixels = Vec::with_capacity(size.element_product() as usize);
        let mut datum = None;
        raster.read(1, |row| {
            let heights = row.iter().map(|value| value * gain + offset);
            datum = datum.or_else(|| heights.clone().find(|height| !height.is_nan()).map(datum_for));
            pixels.extend(heights.map(|height| (height - datum.unwrap_or(0.0)) as f32));
            Ok(())
        })?;
        Ok(Samples {
            grid: Grid { size, pixels },
            datum: datum.unwrap_or(0.0),
        })
    }
}

/// Between neighbouring samples, at about 64×64 places.
fn median_slope(heights: &Grid<f32>, spacing: DVec2) -> f64 {
    let last = heights.size - 1;
    let places = |end: u32| (0..end).step_by(end.div_ceil(64) as usize);
    let mut slopes = Vec::new();
    for y in places(last.y) {
        for x in places(last.x) {
            let neighbours = DVec2::new(heights.at(x + 1, y).into(), heights.at(x, y + 1).into());
            slopes.push(((neighbours - f64::from(heights.at(x, y))) / spacing).length());
        }
    }
    slopes.sort_by(f64::total_cmp);
    slopes[slopes.len() / 2]
}

/// `height` is any one of the land's.
fn datum_for(height: f64) -> f64 {
    let is_radius = (MIN_RADIUS..MAX_ALTITUDE.into()).contains(&height);
    if is_radius { height.round() } else { 0.0 }
}
