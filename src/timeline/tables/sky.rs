//! `[sky]`, `[clouds]` and `[fog]`.

use glam::DVec2;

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
    /// A layer of volumetric clouds, which the first sun lights, and which shade the land. Keys here are on scene time.
    pub struct CloudsTable on Scene {
        /// The share of the sky that they cover, as seen from straight below. 1 is overcast.
        cover: Keys<f64> = "0.4", in FRACTION;
        /// Their underside: the world's y, or an altitude on a planet.
        base: Keys<f64> = "2000", in -2e4..=1e5;
        /// Metres from there to the highest tops. Each cloud is a few times as wide. A storm has 3000 or more.
        thickness: f64 = "800", in 10.0..=3e4;
        /// Multiplies how much light they stop.
        density: Keys<f64> = "1", in 0.0..=100.0;
        /// The share of the sky that has thin streaks, far above them.
        cirrus: Keys<f64> = "0.2", in FRACTION;
        /// Metres a second along X and Z. The default is twice the `wind` of `[physics]`.
        wind: Option<Keys<DVec2>>, in -1e4..=1e4;
        /// Multiplies how quickly they change their shapes.
        change: f64 = "1", in 0.0..=1e4;
        /// Another seed gives other clouds.
        seed: u32 = "0";
    }
}

table! {
    /// Fog that thins with height. Lamps and suns light it, so their beams and shadows show in the air, and it dims them. Keys here are on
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
        /// From even fog, to banks with clear air between them. They drift on the wind.
        banks: Keys<f64> = "0", in FRACTION;
        /// Metres across a bank. The default is ten times `height`, at its first key.
        bank_size: Option<f64>, in 0.01..=*LENGTH.end();
    }
}
