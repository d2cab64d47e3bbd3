//! A terrain's table, made into land.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::DVec2;

use super::assets::Assets;
use crate::{
    base::{
        diagnostic::{Diagnostic, Diagnostics},
        digest::{self, Digest},
        picture::Grid,
    },
    import::{
        self, AssetReader,
        drape::{self, Fault},
        raster::{
            Raster,
            georeference::{GeoTransform, Georeference},
        },
    },
    terrain::{
        drape::Drape,
        fractal,
        heights::Heights,
        land::{Detail, Land},
    },
    timeline::tables::TerrainTable,
};

const MAX_HEIGHTS: u64 = 1 << 29;

/// In metres, up or down. A height beyond it is taken for an undeclared no-data value.
const MAX_ALTITUDE: f32 = 1e9;

/// In metres. Heights above this are radii, which single precision would round to decimetres.
const MIN_RADIUS: f64 = 1e5;

/// Rise over run, at over 89°. Land that is mostly steeper is a mistake of units, and takes very long to draw.
const MAX_MEDIAN_SLOPE: f64 = 100.0;

pub fn load(table: &TerrainTable, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Arc<Land>> {
    let inputs = LandInputs::new(table);
    let built = assets.get_or_make(inputs.cache_key(), |reader| inputs.build(reader));
    if let (Some(file), Some(cause)) = (&table.heights, built.heights_error) {
        problems.error(&file.span, format!("cannot read {}: {cause}", file.path.display()));
    }
    if let (Some(image), Some(fault)) = (&table.image, built.image_error) {
        let file = image.file();
        let message = |cause: String| format!("cannot read {}: {cause}", file.path.display());
        problems.push(match fault {
            Fault::File(cause) => Diagnostic::error(&file.span, message(cause)),
            Fault::Cache(cause) => Diagnostic::machine_fault(&file.span, message(cause)),
        });
    }
    built.land
}

/// All that a `Land` is made from, besides the contents of its files.
///
/// Building sees these and not the table, and both the cache's key and the land's digest are derived from them. So
/// nothing can shape the land and be missing from either.
#[derive(Clone, Debug, serde::Serialize)]
struct LandInputs {
    /// The digest has the files' contents in place of their paths, which differ between the nodes of a farm.
    #[serde(skip)]
    heights: Option<PathBuf>,
    #[serde(skip)]
    image: Option<PathBuf>,
    image_range: Option<[f64; 2]>,
    fractal: Option<FractalInputs>,
    spacing: Option<f64>,
    height_range: Option<[f64; 2]>,
    detail: f64,
    surround: bool,
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
struct FractalInputs {
    seed: u32,
    size: f64,
    height: f64,
    roughness: f64,
}

/// The errors are cached with the land, so that every table that names a bad file reports it.
#[derive(Clone, Default)]
struct BuiltLand {
    land: Option<Arc<Land>>,
    heights_error: Option<String>,
    image_error: Option<Fault>,
}

struct Elevation {
    heights: Heights,
    /// What the heights count from.
    datum: f64,
    spacing: DVec2,
    map: Option<GeoTransform>,
    /// Of its files, if it has any.
    contents: Option<Digest>,
}

/// Heights in metres, which count from `datum`.
struct Samples {
    grid: Grid<f32>,
    datum: f64,
}

struct Image {
    drape: Drape,
    contents: Digest,
}

impl LandInputs {
    fn new(table: &TerrainTable) -> Self {
        let fractal = table.fractal.as_ref().map(|fractal| FractalInputs {
            seed: fractal.seed,
            size: fractal.size,
            height: fractal.height,
            roughness: fractal.roughness,
        });
        let default_detail = if fractal.is_some() { 1.0 } else { 0.0 };
        Self {
            heights: table.heights.as_ref().map(|file| file.path.clone()),
            image: table.image.as_ref().map(|image| image.file().path.clone()),
            image_range: table.image.as_ref().and_then(|image| image.range()),
            fractal,
            spacing: table.spacing,
            height_range: table.height_range,
            detail: table.detail.unwrap_or(default_detail),
            surround: table.surround,
        }
    }

    fn cache_key(&self) -> String {
        format!("{self:?}")
    }

    fn digest(&self, heights_contents: Option<Digest>, image_contents: Option<Digest>) -> Digest {
        digest::of_data(&(self, heights_contents, image_contents))
    }

    fn build(&self, reader: &AssetReader) -> BuiltLand {
        let mut built = BuiltLand::default();
        let mut elevation = None;
        if let Some(path) = &self.heights {
            match self.read_elevation(path, reader.part()) {
                Ok(read) => elevation = Some(read),
                Err(cause) => built.heights_error = Some(cause),
            }
        } else if let Some(fractal) = self.fractal {
            elevation = fractal.elevation();
        }
        let mut image = None;
        if let Some(path) = &self.image {
            match read_image(path, self.image_range, elevation.as_ref(), reader.part()) {
                Ok(read) => image = read,
                Err(cause) => built.image_error = Some(cause),
            }
        }
        built.land = elevation.map(|elevation| Arc::new(self.assemble(elevation, image)));
        built
    }

    fn assemble(&self, elevation: Elevation, image: Option<Image>) -> Land {
        let digest = self.digest(elevation.contents, image.as_ref().map(|image| image.contents));
        let detail = Detail {
            strength: self.detail as f32,
            seed: self.fractal.map_or(0, |fractal| fractal.seed),
            coarsest: elevation.spacing.max_element(),
        };
        let drape = image.map(|image| image.drape);
        let mut land = Land::new(
            digest,
            elevation.heights,
            elevation.spacing,
            detail,
            drape,
            self.surround,
        );
        land.datum = elevation.datum;
        land
    }

    fn read_elevation(&self, path: &Path, reader: AssetReader) -> import::Result<Elevation> {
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

impl FractalInputs {
    fn elevation(self) -> Option<Elevation> {
        let samples = fractal::mountains(self.seed, self.height as f32, self.roughness as f32);
        Some(Elevation {
            spacing: DVec2::splat(self.size / f64::from(samples.size.x - 1)),
            heights: Heights::new(samples)?,
            datum: 0.0,
            map: None,
            contents: None,
        })
    }
}

/// With no heights to lie on, it is only opened, for the sake of its errors.
fn read_image(
    path: &Path,
    range: Option<[f64; 2]>,
    elevation: Option<&Elevation>,
    reader: AssetReader,
) -> Result<Option<Image>, Fault> {
    if range.is_some_and(|[black, white]| black == white) {
        return Err(Fault::File("the two ends of its `range` are the same".into()));
    }
    let raster = Raster::open(path, &reader)?;
    let Some(elevation) = elevation else {
        return Ok(None);
    };
    let land_size = elevation.heights.size().as_dvec2();
    let image_size = raster.size.as_dvec2();
    let by_map = match (elevation.map, raster.georeference.transform()) {
        (Some(land_map), Some(image_map)) => land_map.onto(&image_map),
        _ => None,
    };
    // Stretching lines up the outer edges of the two grids, which are half a sample beyond their outer centres.
    let stretch = image_size / land_size;
    let [scale, offset] = by_map.unwrap_or([stretch, (stretch - 1.0) / 2.0]);
    if offset.cmpgt(image_size).any() || (land_size * scale + offset).cmplt(DVec2::ZERO).any() {
        let cause = "by their map coordinates, it lies wholly outside the heights; they may be of two places, or in \
            two projections";
        return Err(Fault::File(cause.into()));
    }
    let contents = reader.digest();
    let source = drape::Source {
        raster,
        reopen: &|| Raster::open(path, &AssetReader::default()),
        contents,
        range,
    };
    let drape = drape::load(source, [scale, offset])?;
    Ok(Some(Image { drape, contents }))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn inputs() -> LandInputs {
        LandInputs {
            heights: None,
            image: None,
            image_range: None,
            fractal: Some(FractalInputs {
                seed: 0,
                size: 100.0,
                height: 10.0,
                roughness: 0.5,
            }),
            spacing: Some(1.0),
            height_range: Some([0.0, 255.0]),
            detail: 1.0,
            surround: false,
        }
    }

    #[test]
    fn each_input_changes_the_digest_and_the_cache_key() {
        let edits: [fn(&mut LandInputs); 11] = [
            |_| {},
            |inputs| inputs.image_range = Some([0.0, 1.0]),
            |inputs| inputs.fractal = None,
            |inputs| inputs.fractal.as_mut().unwrap().seed += 1,
            |inputs| inputs.fractal.as_mut().unwrap().size += 1.0,
            |inputs| inputs.fractal.as_mut().unwrap().height += 1.0,
            |inputs| inputs.fractal.as_mut().unwrap().roughness = 1.0,
            |inputs| inputs.spacing = Some(2.0),
            |inputs| inputs.height_range = Some([0.0, 1.0]),
            |inputs| inputs.detail = 0.0,
            |inputs| inputs.surround = true,
        ];
        let mut digests = HashSet::new();
        let mut keys = HashSet::new();
        for (index, edit) in edits.into_iter().enumerate() {
            let mut edited = inputs();
            edit(&mut edited);
            assert!(digests.insert(edited.digest(None, None)), "edit {index}");
            assert!(keys.insert(edited.cache_key()), "edit {index}");
        }
    }

    #[test]
    fn the_digest_follows_the_files_contents_and_not_their_folder() {
        let digest = |heights_shade: u8, image_shade: u8| {
            let folder = tempfile::tempdir().unwrap();
            let write = |name: &str, shade: u8| {
                let path = folder.path().join(name);
                image::GrayImage::from_pixel(2, 2, [shade].into()).save(&path).unwrap();
                Some(path)
            };
            let inputs = LandInputs {
                heights: write("heights.png", heights_shade),
                image: write("image.png", image_shade),
                fractal: None,
                ..inputs()
            };
            inputs.build(&AssetReader::default()).land.unwrap().digest
        };
        assert_eq!(digest(1, 1), digest(1, 1));
        assert_ne!(digest(1, 1), digest(2, 1));
        assert_ne!(digest(1, 1), digest(1, 2));
    }
}
