//! One raster, read whole as a flat terrain's heights.

use std::path::Path;

use glam::DVec2;

use crate::{
    base::picture::Grid,
    import::{
        self, AssetReader,
        height_pyramid::{self, Samples, is_radius},
        lazy_raster::Header,
        raster::{Raster, georeference::Georeference},
    },
    terrain::heights::Heights,
};

/// Rise over run, at over 89°. Land that is mostly steeper is a mistake of units, and takes very long to draw.
const MAX_MEDIAN_SLOPE: f64 = 100.0;

pub struct Elevation {
    pub heights: Heights,
    /// What the heights count from.
    pub datum: f64,
    pub spacing: DVec2,
    /// `None` for a fractal.
    pub header: Option<Header>,
}

/// What the timeline says of a raster's scale, in place of the file's own.
pub struct Scale {
    pub spacing: Option<f64>,
    pub height_range: Option<[f64; 2]>,
}

impl Scale {
    pub fn read_elevation(&self, path: &Path, reader: AssetReader) -> import::Result<Elevation> {
        let raster = Raster::open(path, &reader)?;
        height_pyramid::check_size(&raster)?;
        let header = Header::of(&raster, path, reader);
        let spacing = self.spacing_of(&raster)?;
        let scale = height_pyramid::Scale::to_metres(&raster, self.height_range)?;
        let datum_for = |height: f64| if is_radius(height) { height.round() } else { 0.0 };
        let Samples { heights, datum } = height_pyramid::read(raster, scale, datum_for)?;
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
            header: Some(header),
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
            Georeference::Degrees(_) => {
                "its pixels are in degrees, on a body of unknown radius; give the terrain a `spacing` in metres"
            }
            _ => "it gives no scale in metres (it has none, or one in degrees); give the terrain a `spacing`",
        };
        Err(cause.into())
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
