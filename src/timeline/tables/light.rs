use glam::{DVec2, DVec3};

use super::{BRIGHTNESS, FRACTION, LENGTH};
use crate::{
    anim::keys::Keys,
    sky::{atmosphere::Planet, cube_map::Flip},
    timeline::{
        Text,
        declare::{table, words},
        values::{Color, FilePath, NameOr},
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    Sun,
    Point,
    Spot,
}

words!(LightKind { "sun" => Sun, "point" => Point, "spot" => Spot });

table! {
    /// A light that casts shadows. Keys here are on scene time.
    pub struct LightTable on Scene {
        /// A sun is infinitely far away. A point or a spot is a lamp, whose light falls with the square of the distance.
        kind: LightKind;
        /// Degrees clockwise from north (-Z), toward the sun.
        azimuth: Keys<f64> = "135";
        /// Degrees above the horizon.
        elevation: Keys<f64> = "45";
        /// Puts the sun on the brightest point of an `hdri` or of `faces`, and turns it with the sky. The sun takes over
        /// that spot's light, which then casts shadows and is not counted twice.
        from_sky: bool = "false";
        /// A sun's lux on a surface that faces it: by default 3, or with `from_sky` what the spot gives. A lamp's
        /// candela, which are its lux at one metre: by default 10.
        intensity: Option<Keys<f64>>, in BRIGHTNESS;
        /// The default is white, or with `from_sky` the spot's colour.
        color: Option<Keys<Color>>;
        /// The sun's width in degrees. A wider sun casts softer shadows.
        diameter: Keys<f64> = "0.53", in 0.0..=90.0;
        /// A lamp's place in metres, in the parent's space.
        position: Keys<DVec3> = "[0, 0, 0]";
        /// Degrees about X, Y and Z, applied as Ry·Rx·Rz, instead of `look_at`. A spot shines down its own -Z.
        rotation: Keys<DVec3> = "[0, 0, 0]";
        /// What a spot aims at: a name, or a point in the world. Keys may mix the two.
        look_at: Option<Keys<NameOr<DVec3>>>;
        /// What carries a lamp.
        parent: Option<Text>;
        /// A terrain. The y of `position` then counts from its surface.
        above: Option<Text>;
        /// A lamp's size in metres. A larger lamp casts softer shadows.
        radius: Keys<f64> = "0.05", in 0.0..=1e4;
        /// A spot's half-angles in degrees: its light is full within the first, and fades to nothing at the second.
        cone: Keys<DVec2> = "[20, 30]", in 0.0..=180.0;
        /// Whether the light is on.
        visible: Keys<bool> = "true";
    }
}
