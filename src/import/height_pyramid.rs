//! A raster's first band, read as heights in metres.

use std::path::Path;

use super::{
    AssetReader, Result,
    lazy_raster::{Header, LazyRaster},
    raster::Raster,
    raster_cache::{self, ByteSink},
};
use crate::{
    base::{digest, picture::Grid},
    terrain::{height_pyramid::HeightPyramid, heights::Heights},
};

const MAX_HEIGHTS: u64 = 1 << 29;

/// In metres, up or down. A height beyond it is taken for an undeclared no-data value.
const MAX_ALTITUDE: f32 = 1e9;

/// In metres. Heights above this are radii, which single precision would round to decimetres.
const MIN_RADIUS: f64 = 1e5;

/// What a raster's numbers stand for.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub enum Values {
    /// Those that are radii count from `radius`, or else from that of the raster's own map. `shades` are the heights
    /// of black and of white, for a plain picture.
    Heights {
        shades: Option<[f64; 2]>,
        radius: Option<f64>,
    },
    /// Anything, in the raster's own unit.
    Plain,
}

/// A stored number × `gain` + `offset`.
#[derive(Clone, Copy)]
pub struct Scale {
    gain: f64,
    offset: f64,
}

/// Heights in metres, which count from `datum`.
pub struct Samples {
    pub heights: Heights,
    pub datum: f64,
}

pub fn open(path: &Path, values: Values, reader: AssetReader) -> Result<LazyRaster<HeightPyramid>> {
    let raster = Raster::open(path, &reader)?;
    check_size(&raster)?;
    let scale = match values {
        Values::Heights { shades, .. } => Scale::to_metres(&raster, shades)?,
        Values::Plain => Scale {
            gain: raster.gain,
            offset: raster.offset,
        },
    };
    Ok(LazyRaster::new(Header::of(&raster, path, reader), move |header| {
        let datum_for = |height: f64| match values {
            Values::Heights { radius, .. } if is_radius(height) => radius
                .or(header.grid.as_ref().and_then(|grid| grid.radius))
                .unwrap_or(0.0),
            _ => 0.0,
        };
        let build = |sink: ByteSink<'_>| HeightPyramid::write(&read(header.reopen()?, scale, datum_for)?.heights, sink);
        let key = digest::of_data(&(header.contents, values));
        Ok(HeightPyramid::new(
            raster_cache::decoded(&key, "heights", header.size, build)?,
            header.size,
        ))
    }))
}

pub fn check_size(raster: &Raster) -> Result<()> {
    let size = raster.size;
    if size.min_element() < 2 || size.as_u64vec2().element_product() > MAX_HEIGHTS {
        return Err(format!(
            "it is {}x{}, and a terrain takes from 2x2 to {MAX_HEIGHTS} heights",
            size.x, size.y
        ));
    }
    Ok(())
}

pub fn is_radius(height: f64) -> bool {
    (MIN_RADIUS..MAX_ALTITUDE.into()).contains(&height)
}

impl Scale {
    /// `shades` are the heights of black and of white, in place of the file's own scale.
    pub fn to_metres(raster: &Raster, shades: Option<[f64; 2]>) -> Result<Self> {
        match shades {
            Some([black, white]) => Ok(Self {
                gain: (white - black) / raster.full_scale.unwrap_or(1.0),
                offset: black,
            }),
            None if raster.is_picture => {
                Err("a picture's shades are not metres; give the terrain a `height_range`".into())
            }
            None => Ok(Self {
                gain: raster.gain * raster.metres_per_unit,
                offset: raster.offset * raster.metres_per_unit,
            }),
        }
    }
}

/// `datum_for` is given any one of the heights.
pub fn read(raster: Raster, scale: Scale, datum_for: impl Fn(f64) -> f64) -> Result<Samples> {
    let size = raster.size;
    let mut pixels = Vec::with_capacity(size.element_product() as usize);
    let mut datum = None;
    raster.read(1, |row| {
        let heights = row.iter().map(|value| value * scale.gain + scale.offset);
        datum = datum.or_else(|| heights.clone().find(|height| !height.is_nan()).map(&datum_for));
        pixels.extend(heights.map(|height| (height - datum.unwrap_or(0.0)) as f32));
        Ok(())
    })?;
    let heights = Heights::new(Grid { size, pixels }).ok_or("every one of its samples is missing")?;
    if heights.lowest < -MAX_ALTITUDE || heights.highest > MAX_ALTITUDE {
        return Err(format!(
            "its heights run from {:e} to {:e}; it may have a no-data value that it does not declare",
            heights.lowest, heights.highest
        ));
    }
    Ok(Samples {
        heights,
        datum: datum.unwrap_or(0.0),
    })
}
