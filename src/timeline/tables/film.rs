//! The settings of the film as a whole: `[film]`, `[render]`, `[time]`, `[physics]` and `[[shot]]`.

use std::ops::RangeInclusive;

use glam::DVec2;

use super::{FRACTION, SECONDS};
use crate::{
    anim::{frame_rate::FrameRate, keys::Keys},
    develop::ToneMap,
    snapshot::DEEPEST_MIRROR,
    timeline::{
        Text,
        declare::{table, words},
        values::{FilePath, Time},
    },
};

/// A picture's width or height, in pixels.
pub const SIDES: RangeInclusive<f64> = 1.0..=16384.0;
/// Samples per frame.
pub const SAMPLES: RangeInclusive<f64> = 1.0..=4096.0;

words!(ToneMap { "agx" => Agx, "neutral" => Neutral, "aces" => Aces, "none" => None });

table! {
    /// The size and length of the film.
    pub struct FilmTable on Film {
        /// Width and height in pixels.
        size: [u32; 2] = "[1280, 720]", in SIDES;
        /// Frames a second, such as `25` or `"30000/1001"`. 23.976, 29.97 and 59.94 mean the /1001 rates.
        fps: FrameRate = "24", in 0.001..=1000.0;
        /// Seconds of film time; every film needs one. The film has ceil(duration × fps) frames.
        duration: Option<Time>, in 1e-6..=*SECONDS.end();
        /// LUFS to bring the video's sound to, such as -14 for the web or -23 for broadcast.
        loudness: Option<f64>, in -70.0..=0.0;
        /// Multiplies the size of every title, overlay and subtitle. A tall version of a wide film wants about 0.6.
        overlay_scale: f64 = "1", in 0.01..=10.0;
    }
}

table! {
    /// How the picture is made. Keys here are on film time.
    pub struct RenderTable on Film {
        /// The quality of a frame. More smooth its edges, blur, soft shadows and bounce light.
        samples: u32 = "16", in SAMPLES;
        /// How long the shutter is open, in degrees: 360 is a whole frame, and 0 is no motion blur.
        shutter: Keys<f64> = "180", in 0.0..=360.0;
        /// Stops. A pixel is radiance × 2^exposure.
        exposure: Keys<f64> = "0", in -40.0..=40.0;
        /// How far the camera brings each view to middle grey by itself. `exposure` is added to that.
        auto_exposure: Keys<f64> = "0", in FRACTION;
        /// Seconds over which `auto_exposure` follows a change of light.
        adaptation: f64 = "2", in 0.0..=3600.0;
        /// How light becomes display colour. `"none"` clamps, then applies the sRGB curve.
        tonemap: ToneMap = "'agx'";
        /// The share of light that the lens spreads into a glow. 0.03 is subtle and 0.2 is dreamy.
        bloom: Keys<f64> = "0", in FRACTION;
        /// Whether the sky shows as alpha 0. It still lights the scene.
        transparent: bool = "false";
        /// Whether rays follow light: it then bounces, walls shut out the sky's, and glossy things reflect the scene.
        bounce: bool = "true";
        /// How many times in a row mirrors and panes reflect one another. Past that, a mirror shows as matt grey.
        mirror_depth: u32 = "3", in 0.0..=DEEPEST_MIRROR as f64;
        /// Whether to skip what is hidden or out of view. It never changes a pixel.
        culling: bool = "true";
    }
}

table! {
    /// The scene's clock.
    pub struct TimeTable on Film {
        /// Scene seconds per film second. Its keys are on film time, and cannot use markers.
        speed: Keys<f64> = "1", in 0.0..=1e6;
    }
}

table! {
    /// What the simulations share. Keys here are on scene time.
    pub struct PhysicsTable on Scene {
        /// Metres a second, each second, downward. Mars has 3.71.
        gravity: Keys<f64> = "9.81", in -1000.0..=1000.0;
        /// Metres a second along X and Z near the ground, which sways plants and carries emitters' particles. The default
        /// is half of the clouds' `wind`, or calm.
        wind: Option<Keys<DVec2>>, in -200.0..=200.0;
    }
}

table! {
    /// A stretch of the film through one camera or from another timeline, until the next shot starts. A film with one camera needs none.
    pub struct ShotTable on Film {
        /// For `--shot`. Without one, the shot goes by its camera's name, or its timeline's.
        name: Option<Text>;
        /// The camera's name. It may be left out where there is only one.
        camera: Option<Text>;
        /// Another timeline, instead of `camera`. It brings its own world, clock, shots, grade, titles and sound.
        film: Option<FilePath>;
        /// The film time in that timeline at which the shot begins, to the nearest frame.
        from: f64 = "0", in SECONDS;
        /// Changes to that timeline, each as `--set` takes it.
        set: Vec<Text>;
        /// Seconds from `start` over which it takes over from the shot before, which runs on beneath.
        dissolve: f64 = "0", in SECONDS;
        /// Film time. The earliest shot starts at 0.
        start: Time = "0", in SECONDS;
        /// Seconds over which the shot's light rises from black.
        fade_in: f64 = "0", in SECONDS;
        /// Seconds over which it falls to black, ending with the shot.
        fade_out: f64 = "0", in SECONDS;
    }
}
