//! `[terrain.NAME]` and its `fractal`.

use glam::DVec3;

use super::{FRACTION, LENGTH, MaterialTable};
use crate::{
    anim::keys::Keys,
    timeline::{
        declare::{table, words},
        values::{Color, FilePath, PathOr},
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PaletteName {
    Mars,
    Altitude,
}

words!(PaletteName { "mars" => Mars, "altitude" => Altitude });

table! {
    /// Land, from an elevation model or a seed. Its middle sample lies at x = z = 0, with row 0 to the north, and y is
    /// the stored height. Keys here are on scene time.
    pub struct TerrainTable on Scene {
        /// An elevation model: PDS3, PDS4, ISIS, GeoTIFF, SRTM, ESRI ASCII, JPEG 2000, PNG, BMP or JPEG.
        heights: Option<FilePath>;
        /// Metres between samples. It replaces the file's own scale, and is required where there is none.
        spacing: Option<f64>, in 0.001..=*LENGTH.end();
        /// The heights of black and of white, in metres. It is required for a plain picture.
        height_range: Option<[f64; 2]>, in -1e7..=1e7;
        fractal: Option<FractalTable>;
        /// A picture to lay on the land, in any of the same formats. It is placed by map coordinates if both files
        /// have them, and is otherwise stretched to fit.
        image: Option<PathOr<ImageTable>>;
        /// Colours a grey image, or land with none, instead of `material`. A fractal's default is `"altitude"`.
        palette: Option<PaletteName>;
        /// The Mars palette's colour for bright, level ground.
        dust_color: Keys<Color> = "'#f8ac74'", in FRACTION;
        /// The Mars palette's colour for dark or steep ground.
        rock_color: Keys<Color> = "'#a07662'", in FRACTION;
        /// Multiplies the slope's part in the Mars palette.
        slope_weight: Keys<f64> = "1", in 0.0..=100.0;
        material: Option<MaterialTable>;
        /// Metres, moving all of it.
        position: Keys<DVec3> = "[0, 0, 0]";
        /// Scales heights about the lowest point.
        exaggeration: Keys<f64> = "1", in 0.0..=1e4;
        /// The strength of invented relief, stones and grain finer than the data. The default is 0, or 1 for a fractal.
        detail: Option<f64>, in 0.0..=10.0;
        /// Whether invented land fills the holes, and goes on to the horizon.
        surround: bool = "false";
        /// Whether it is drawn and casts shadows.
        visible: Keys<bool> = "true";
    }
}

table! {
    /// A terrain's picture, where it needs more than its path.
    pub struct ImageTable {
        /// The picture.
        file: FilePath;
        /// The values that are black and white, as `rushes info` counts them. By default, a raster of 16 bits that
        /// uses under half of them is stretched, as is one of floats that pass 2.
        range: Option<[f64; 2]>;
    }
}

impl PathOr<ImageTable> {
    pub fn file(&self) -> &FilePath {
        match self {
            Self::Path(file) => file,
            Self::Table(table) => &table.file,
        }
    }

    pub fn range(&self) -> Option<[f64; 2]> {
        match self {
            Self::Path(_) => None,
            Self::Table(table) => table.range,
        }
    }
}

table! {
    /// Eroded mountains, instead of `heights`.
    pub struct FractalTable {
        /// The same seed gives the same land.
        seed: u32 = "0";
        /// The side of the square, in metres.
        size: f64 = "2000", in 1.0..=*LENGTH.end();
        /// Metres from the lowest point, at y = 0, to the highest.
        height: f64 = "300", in 0.0..=*LENGTH.end();
        /// From rolling hills to crags.
        roughness: f64 = "0.5", in FRACTION;
    }
}
