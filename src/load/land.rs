//! A terrain's table, made into land.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::DVec2;

use super::{
    assets::Assets,
    elevation::{Elevation, Scale},
};
use crate::{
    base::{
        diagnostic::{Diagnostic, Diagnostics},
        digest::{self, Digest},
    },
    import::{
        AssetReader,
        drape::{self, Fault},
        raster::Raster,
    },
    terrain::{
        drape::Drape,
        fractal,
        heights::Heights,
        land::{Detail, Land},
    },
    timeline::tables::TerrainTable,
};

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
            let scale = Scale {
                spacing: self.spacing,
                height_range: self.height_range,
            };
            match scale.read_elevation(path, reader.part()) {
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
