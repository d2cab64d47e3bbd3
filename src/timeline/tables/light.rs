use super::BRIGHTNESS;
use crate::{
    anim::keys::Keys,
    scene::{atmosphere::Planet, sky_box::Flip},
    timeline::{
        declare::{table, words},
        values::{Color, FilePath},
    },
};

words!(Planet { "earth" => Earth, "mars" => Mars });
words!(Flip { "none" => None, "vertical" => Vertical, "horizontal" => Horizontal, "both" => Both });

table! {
    /// The background, and the light that comes from it. With no sky it is black; with no light either, a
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
        preset: Option<Planet>;
        /// Multiplies a preset's haze. At 1, half of the light is lost in about 35 km.
        haze: Keys<f64> = "1", in 0.0..=1e4;
        /// Multiplies the sky's light.
        intensity: Keys<f64> = "1", in BRIGHTNESS;
        /// Degrees, clockwise from above.
        rotation: Keys<f64> = "0";
    }
}

#[derive(Clone, Copy, Debug)]
pub enum LightKind {
    Sun,
}

words!(LightKind { "sun" => Sun });

table! {
    /// A light that casts shadows. Keys here are on scene time.
    pub struct LightTable on Scene {
        /// A sun is infinitely far away.
        kind: LightKind;
        /// Degrees clockwise from north (-Z), toward the sun.
        azimuth: Keys<f64> = "135";
        /// Degrees above the horizon.
        elevation: Keys<f64> = "45";
        /// Puts the sun on the brightest point of an `hdri` or of `faces`, and turns it with the sky. The sun takes over
        /// that spot's light, which then casts shadows and is not counted twice.
        from_sky: bool = "false";
        /// Lux on a surface that faces the sun. The default is 3, or with `from_sky` what the spot gives.
        intensity: Option<Keys<f64>>, in BRIGHTNESS;
        /// The default is white, or with `from_sky` the spot's colour.
        color: Option<Keys<Color>>;
        /// The sun's width in degrees. A wider sun casts softer shadows.
        diameter: Keys<f64> = "0.53", in 0.0..=90.0;
        /// Whether the light is on.
        visible: Keys<bool> = "true";
    }
}
