//! `[terrain.NAME]` and its `fractal`.

use glam::DVec3;

use super::{FRACTION, LENGTH, MaterialTable};
use crate::{
    anim::keys::Keys,
    terrain::color_map::ColorMap,
    timeline::{
        Named,
        declare::{table, words},
        values::{Color, FilePath, OneOrMore, PathOr, Scalar},
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PaletteName {
    Mars,
    Altitude,
}

words!(PaletteName { "mars" => Mars, "altitude" => Altitude });

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum FieldName {
    Height,
    Slope,
}

words!(FieldName { "height" => Height, "slope" => Slope });
words!(ColorMap {
    "viridis" => Viridis, "plasma" => Plasma, "inferno" => Inferno, "magma" => Magma, "cividis" => Cividis,
    "turbo" => Turbo, "cubehelix" => Cubehelix, "spectral" => Spectral, "rdbu" => RdBu, "rdylgn" => RdYlGn,
    "brbg" => BrBg, "blues" => Blues, "greens" => Greens, "reds" => Reds, "greys" => Greys,
});

table! {
    /// Land, from an elevation model or a seed. With no `[planet]`, its middle sample lies at x = z = 0, with row 0 to
    /// the north, and y is the stored height. Keys here are on scene time.
    pub struct TerrainTable on Scene {
        /// An elevation model: PDS3, PDS4, ISIS, GeoTIFF, SRTM, ESRI ASCII, JPEG 2000, PNG, BMP or JPEG. A list or a
        /// pattern such as `"tiles/*.hgt"` makes a mosaic, in which the finest data wins.
        heights: Option<OneOrMore<PathOr<HeightsTable>>>;
        /// Metres between samples. It replaces the file's own scale, and is required where there is none.
        spacing: Option<f64>, in 0.001..=*LENGTH.end();
        /// The heights of black and of white, in metres. It is required for a plain picture.
        height_range: Option<[f64; 2]>, in -1e7..=1e7;
        fractal: Option<FractalTable>;
        /// Pictures to lay on the land, in the same formats and lists. One is placed by map coordinates if it and the
        /// land have them, and is otherwise stretched to fit.
        image: Option<OneOrMore<PathOr<ImageTable>>>;
        color_by: Option<ColorByTable>;
        tint: Option<OneOrMore<TintTable>>;
        /// Colours a grey image, or land with none, instead of `material`. The default is the planet's own, or
        /// `"altitude"` for a flat fractal.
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
        /// Scales heights about the lowest point, or about a planet's reference surface.
        exaggeration: Keys<f64> = "1", in 0.0..=1e4;
        /// The strength of invented relief, stones and grain finer than the data. The default is 0, or 1 for a fractal.
        detail: Option<f64>, in 0.0..=10.0;
        /// The strength of beds of rock, on cliffs.
        strata: f64 = "0", in FRACTION;
        /// The strength of broken stone, on slopes of about 25 to 40 degrees.
        scree: f64 = "0", in FRACTION;
        /// How much of the ground is patches of bare, dark soil.
        soil: f64 = "0", in FRACTION;
        /// The strength of wind ripples, on gentle ground.
        ripples: f64 = "0", in FRACTION;
        /// The height above which snow lies, as in the data. It is higher on slopes that face the noon sun, and cliffs shed it.
        snow_line: Option<f64>, in -1e7..=1e7;
        /// From dry, to dark and glossy after rain.
        wetness: Keys<f64> = "0", in FRACTION;
        /// Whether invented land fills the holes, and goes on to the horizon. On a planet, whether it has relief there.
        surround: bool = "false";
        /// Whether it is drawn and casts shadows.
        visible: Keys<bool> = "true";
    }
}

impl TerrainTable {
    pub fn detail_strength(&self) -> f64 {
        self.detail.unwrap_or(self.fractal.is_some().into())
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
        /// Its west, south, east and north edges in degrees, for an equirectangular picture with no georeference.
        bounds: Option<[f64; 4]>, in -720.0..=720.0;
    }
}

table! {
    /// An elevation model, where it needs more than its path.
    pub struct HeightsTable {
        /// The elevation model.
        file: FilePath;
        /// As an image's.
        bounds: Option<[f64; 4]>, in -720.0..=720.0;
    }
}

table! {
    /// Colours the land through a colour map, over any image or palette.
    pub struct ColorByTable {
        /// Height is in metres, and slope in degrees. Both are before exaggeration. The default is height.
        field: Option<FieldName>;
        /// Rasters whose first band gives the value, instead of `field`. Land that they do not cover keeps its colour.
        file: Option<OneOrMore<PathOr<HeightsTable>>>;
        /// Matplotlib's map of that name.
        map: ColorMap = "'viridis'";
        /// The values at the map's two ends. The default is the data's lowest and highest, or 0 to 45 degrees.
        range: Option<[f64; 2]>;
    }
}

table! {
    /// Colours the land within some polygons.
    pub struct TintTable {
        /// GeoJSON or KML.
        file: FilePath;
        /// As a path's.
        r#where: Named<Scalar>;
        /// Of the ground there.
        color: Color, in FRACTION;
        /// The share of the ground's own colour that it replaces.
        opacity: f64 = "0.5", in FRACTION;
    }
}

table! {
    /// Eroded mountains or, on a `[planet]`, a whole world, instead of `heights`.
    pub struct FractalTable {
        /// The same seed gives the same land.
        seed: u32 = "0";
        /// The side of the square, in metres. On a planet it is the largest landforms' width, and the default is the radius.
        size: f64 = "2000", in 1.0..=*LENGTH.end();
        /// Metres from the lowest point, at y = 0, to the highest. On a planet they lie about the reference surface,
        /// and the default is 0.3% of the radius.
        height: f64 = "300", in 0.0..=*LENGTH.end();
        /// From rolling hills to crags.
        roughness: f64 = "0.5", in FRACTION;
    }
}
