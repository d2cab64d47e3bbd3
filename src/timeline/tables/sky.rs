//! `[sky]` and `[fog]`.

use super::{BRIGHTNESS, FRACTION, LENGTH};
use crate::{
    anim::keys::Keys,
    geo::body::Body,
    sky::cube_map::Flip,
    timeline::{
        declare::{table, words},
        values::{Color, FilePath},
    },
};

words!(Flip { "none" => None, "vertical" => Vertical, "horizontal" => Horizontal, "both" => Both });

table! {
    /// The background, and the light that comes from it. With no sky it is a `[planet]`'s own, or black; with no light either, a
    /// studio light shows the scene. Keys here are on scene time.
    pub struct SkyTable on Scene {
        /// An equirectangular panorama: `.hdr` or `.exr`, or an sRGB picture. Its middle lies toward +X.
        hdri: Option<FilePath>;
        /// One colour all around, in nits, instead of a panorama.
        color: Option<Keys<Color>>;
        /// A sky box of six pictures: +X, -X, +Y, -Y, +Z and -Z, each oriented as in an OpenGL cube map.
        faces: Option<[FilePath; 6]>;
        /// Turns over each of the `faces`, for a set that is stored another way.
        flip: Flip = "'none'";
        /// A planet's sky, which follows the first sun from noon to a starry night, and dims and reddens it. With no
        /// sun, it brings its own.
        preset: Option<Body>;
        /// Multiplies a preset's haze. At 1, half of the light is lost in about 35 km at the ground.
        haze: Keys<f64> = "1", in 0.0..=1e4;
        /// Multiplies the sky's light.
        intensity: Keys<f64> = "1", in BRIGHTNESS;
        /// Degrees, clockwise from above.
        rotation: Keys<f64> = "0";
    }
}

table! {
    /// Fog that thins with height. Lamps and suns light it, so their beams and shadows show in the air. Keys here are on
    /// scene time.
    pub struct FogTable on Scene {
        /// The share of light that one metre of it scatters, at its `floor`. Half is lost in 0.7 / density metres.
        density: Keys<f64> = "0.02", in 0.0..=100.0;
        /// The world's y below which it is no thicker.
        floor: Keys<f64> = "0";
        /// Metres of climb over which it thins to 37%.
        height: Keys<f64> = "20", in 0.01..=*LENGTH.end();
        /// Of the light that it scatters. Smoke is dark.
        color: Keys<Color> = "[1, 1, 1]", in FRACTION;
        /// 0 scatters light evenly. Toward 1 it scatters forward, and glows around a light that the camera faces.
        anisotropy: Keys<f64> = "0.4", in -0.95..=0.95;
    }
}
