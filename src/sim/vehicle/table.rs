//! `[vehicle.NAME]`. The doc comments in `table!` are the text of the schema and of the reference.

use glam::DVec3;

use crate::{
    anim::keys::Keys,
    timeline::{
        Named, Text,
        declare::table,
        tables::{BRIGHTNESS, FRACTION, FollowTable, MaterialTable},
        values::FilePath,
    },
};

table! {
    /// A car on a terrain. Its nodes are `wheel_fl`, `wheel_fr`, `wheel_rl`, `wheel_rr`, and `level`, which goes with it
    /// and stays level, for a chase camera. Keys here are on scene time.
    pub struct VehicleTable on Scene {
        /// It may be left out where there is only one.
        terrain: Option<Text>;
        /// It starts at rest on the ground at this x and z.
        position: DVec3 = "[0, 0, 0]";
        /// Degrees clockwise from north, at the start.
        heading: f64 = "0";
        /// Negative is reverse.
        throttle: Keys<f64> = "0", in -1.0..=1.0;
        /// Positive is right.
        steer: Keys<f64> = "0", in -1.0..=1.0;
        /// It also lights the brake lights.
        brake: Keys<f64> = "0", in FRACTION;
        follow: Option<FollowTable>;
        /// Kilograms.
        mass: f64 = "1800", in 0.01..=1e7;
        /// Newtons at full throttle from rest. It falls evenly to nothing at `top_speed`.
        engine_force: f64 = "9000", in 0.0..=1e8;
        /// Metres a second.
        top_speed: f64 = "25", in 0.1..=300.0;
        /// Newtons at full brake.
        brake_force: f64 = "14000", in 0.0..=1e8;
        /// The most that the tyres push or corner with, as a share of their load.
        grip: f64 = "1", in 0.0..=100.0;
        /// As a share of the tyres' load. It rolls from rest down any steeper slope.
        rolling_resistance: f64 = "0.035", in FRACTION;
        /// The air's, in newtons at 1 m/s. It grows as the square of the speed.
        drag: f64 = "2", in 0.0..=1e6;
        /// The same for water, a metre deep.
        water_drag: f64 = "400", in 0.0..=1e8;
        /// Degrees that the front wheels turn at full `steer`.
        steer_angle: f64 = "30", in 0.0..=80.0;
        /// How many times a second the body would bounce on its springs.
        springs: f64 = "1.5", in 0.1..=10.0;
        /// Of that bounce: 1 just stops it.
        damping: f64 = "0.6", in 0.0..=2.0;
        /// From a rigid body at 0 to one that bends to the land beneath it at 1.
        rubber: Keys<f64> = "0", in FRACTION;
        /// Whether the headlights and the tail lights are on.
        headlights: Keys<bool> = "false";
        /// Candela, for each headlight. The brake lights have a fortieth of it.
        headlight_intensity: Keys<f64> = "400", in BRIGHTNESS;
        /// Whether it throws spray forward, even on dry land.
        spray: Keys<bool> = "false";
        /// Whether the body is drawn.
        chassis: Keys<bool> = "true";
        /// Whether the windows are drawn. In a model, they are the materials that are clear or are named so.
        windows: Keys<bool> = "true";
        /// A model to drive, instead of the built-in car.
        model: Option<FilePath>;
        /// Its wheels' nodes: front left, front right, rear left, rear right. By default, those named wheel, tire or tyre.
        wheels: Option<[Text; 4]>;
        /// Scales the car.
        scale: f64 = "1", in 1e-3..=1e3;
        /// For one material by its name. The built-in car has `paint`, `trim`, `metal`, `tyres`, `windows` and `seats`.
        materials: Named<MaterialTable>;
    }
}
