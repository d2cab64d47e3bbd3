//! `[camera.NAME]` and the tables within it.

use glam::{DVec2, DVec3};

use super::{FollowTable, Geo, LENGTH};
use crate::{
    anim::keys::Keys,
    snapshot::panoramic::StereoLayout,
    timeline::{
        Text,
        declare::{table, words},
        values::{FilePath, NameOr},
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProjectionName {
    Perspective,
    Orthographic,
    Fisheye,
    Equirectangular,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fit {
    Contain,
    Cover,
}

words!(ProjectionName {
    "perspective" => Perspective, "orthographic" => Orthographic, "fisheye" => Fisheye, "equirectangular" => Equirectangular,
});
words!(Fit { "contain" => Contain, "cover" => Cover });
words!(StereoLayout { "side-by-side" => SideBySide, "top-bottom" => TopBottom });

table! {
    /// A camera looks down its own -Z. Its keys are on film time; what it follows is on scene time.
    pub struct CameraTable on Film {
        /// Metres, in the parent's space.
        position: Keys<DVec3> = "[0, 0, 0]";
        geo: Option<Geo>;
        /// Degrees about X, Y and Z, applied as Ry·Rx·Rz, instead of `look_at`.
        rotation: Keys<DVec3> = "[0, 0, 0]";
        /// What to aim at: a name, or a point in the world. Keys may mix the two.
        look_at: Option<Keys<NameOr<DVec3>>>;
        /// Metres along the world's axes, added to the target. On a `[planet]`, they are east, up and south there.
        look_offset: Keys<DVec3> = "[0, 0, 0]";
        /// Aims at the target's mean position over this many past seconds.
        lag: Keys<f64> = "0", in 0.0..=600.0;
        /// Degrees about the view axis, as `rotation`'s Z: a positive roll tips the camera's top to the left.
        roll: Keys<f64> = "0";
        /// Degrees that it tips up from its aim. A tilt of 55 puts a fisheye's target in front of a dome's audience.
        tilt: Keys<f64> = "0";
        orbit: Option<OrbitTable>;
        follow: Option<FollowTable>;
        shake: Option<ShakeTable>;
        /// A camera inside a model, such as `"set/Camera"`, with its animation and its lens.
        node: Option<Text>;
        /// What carries the camera.
        parent: Option<Text>;
        /// A terrain. The y of `position` then counts from its surface.
        above: Option<Text>;
        /// Metres to stay above every terrain. The camera eases up onto that height, and still aims at its target.
        /// One that rides or watches a vehicle has a little by default.
        clearance: Option<Keys<f64>>, in 0.0..=*LENGTH.end();
        /// The default is perspective, or that of the `node`. A fisheye is equidistant, and fills the shorter side.
        projection: Option<ProjectionName>;
        /// The vertical field of view in degrees, up to 179. The default is 40, or the lens of the `node`. For a fisheye
        /// it spans the circle, and the default is 180.
        fov: Option<Keys<f64>>, in 0.001..=360.0;
        /// Metres that an orthographic picture's height spans. The default is what `fov` shows at the `look_at` target.
        height: Option<Keys<f64>>, in 1e-6..=1e9;
        /// Lens shift, in heights of the picture to the right and up. It reframes without tilting, so verticals stay parallel.
        shift: Keys<DVec2> = "[0, 0]", in -10.0..=10.0;
        /// The width over the height that the shot was framed for. In a film of another shape, `fit` then keeps its framing.
        aspect: Option<f64>, in 0.01..=100.0;
        /// `"contain"` keeps all of that frame in view, and `"cover"` shows nothing outside it.
        fit: Fit = "'contain'";
        /// Millimetres on a sensor 36 mm wide, instead of `fov`.
        focal_length: Option<Keys<f64>>, in 0.5..=1e6;
        /// The f-number. Without one the camera is a pinhole, and everything is sharp.
        fstop: Option<Keys<f64>>, in 0.01..=1000.0;
        /// What is sharp: a name, or metres along the view axis. The default is the `look_at` target.
        focus: Option<Keys<NameOr<f64>>>, in 0.001..=1e9;
        /// The aperture's sides, which shape the bokeh. The default is round.
        blades: Option<u32>, in 3.0..=32.0;
        /// Degrees that the blades are turned.
        blade_rotation: Keys<f64> = "0";
        /// An anamorphic lens's squeeze, which makes the bokeh that many times as tall as wide.
        squeeze: f64 = "1", in 0.25..=4.0;
        /// Metres between the eyes of a stereo pair. Each has half of the frame, the left one first.
        stereo: Option<Keys<f64>>, in 0.0..=1e7;
        /// The default is side by side, or top and bottom for an equirectangular camera.
        stereo_layout: Option<StereoLayout>;
        /// Metres to what a perspective pair shows at the depth of the screen. The default is infinity.
        convergence: Option<Keys<f64>>, in 0.001..=1e9;
        /// A photograph that takes the sky's place behind the scene and its shadow catchers, in its own colours.
        plate: Option<FilePath>;
    }
}

table! {
    /// Places the camera around its `look_at` target, instead of `position`. With a parent, the angles turn with it.
    pub struct OrbitTable {
        /// Metres from the target. On a `[planet]`, it changes in proportion between keys.
        radius: Keys<f64>, in 0.0..=1e9;
        /// Degrees clockwise from north (-Z), from the target toward the camera.
        azimuth: Keys<f64> = "0";
        /// Degrees above the target's horizon.
        elevation: Keys<f64> = "0";
    }
}

table! {
    /// Turns the camera by smooth noise, as a hand would.
    pub struct ShakeTable {
        /// The largest turn about each axis, in degrees.
        amplitude: Keys<f64> = "0.2", in 0.0..=180.0;
        /// Swings a second.
        frequency: Keys<f64> = "3", in 0.0..=1000.0;
        /// Another seed gives another shake.
        seed: u32 = "0";
    }
}
