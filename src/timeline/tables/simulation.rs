use glam::{DVec2, DVec3};

use super::{BRIGHTNESS, FRACTION, FollowTable, LENGTH, MaterialTable, SECONDS};
use crate::{
    anim::keys::Keys,
    geometry::spline::SplineKind,
    timeline::{
        Named, Text,
        declare::{table, words},
        values::{Color, FilePath, Time},
    },
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UpAxis {
    Y,
    Z,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RainLook {
    Liquid,
    Spheres,
}

words!(UpAxis { "y" => Y, "z" => Z });
words!(RainLook { "liquid" => Liquid, "spheres" => Spheres });
words!(SplineKind { "b-spline" => BSpline, "catmull-rom" => CatmullRom, "natural" => Natural });

table! {
    /// A roller coaster. Its nodes are `car`, which faces +Z, and `seat`, whose -Z looks along the track. Keys here are
    /// on scene time.
    pub struct CoasterTable on Scene {
        /// A `.sp` file of control points, or a list of such files.
        track: Option<FilePath>;
        /// Control points, instead of `track`.
        points: Vec<DVec3>, in -1e7..=1e7;
        /// Which axis of the control points is up.
        up: UpAxis = "'y'";
        /// A natural spline passes through every point. The others, when open, have three spans fewer than points.
        spline: SplineKind = "'b-spline'";
        /// Whether it runs on from its end to its start. By default it does if its last three points are its first three.
        closed: Option<bool>;
        /// Metres in a unit of the control points.
        scale: f64 = "1", in 1e-3..=1e4;
        /// Metres, moving all of it.
        position: DVec3 = "[0, 0, 0]";
        /// What the supports stand on. Without one they reach y = 0, or a little below a track that goes lower.
        terrain: Option<Text>;
        /// Metres between the rails, which sizes the train too. The default is a 300th of the length, from 0.08 to 1.1.
        gauge: Option<f64>, in 0.01..=100.0;
        /// How far the track leans into turns: at 1, riders feel no sideways force.
        banking: f64 = "1", in 0.0..=4.0;
        /// Metres a second at the highest point, with no friction.
        crest_speed: f64 = "2", in 0.0..=1000.0;
        /// Rolling friction, as a share of the train's weight.
        friction: f64 = "0", in 0.0..=10.0;
        /// When the train leaves the start of the track.
        start: Time = "0", in -3600.0..=1e6;
        /// How many cars there are. The others follow the first.
        cars: u32 = "4", in 0.0..=100.0;
        /// For the rails, the spine and the ties.
        material: Option<MaterialTable>;
        /// As `material`, for one of `rails`, `spine`, `supports`, `train` and `seats`.
        materials: Named<MaterialTable>;
    }
}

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

table! {
    /// Water that fills a terrain up to a level. Keys here are on scene time.
    pub struct WaterTable on Scene {
        /// It may be left out where there is only one.
        terrain: Option<Text>;
        /// The world's y.
        level: Keys<f64>, in -1e7..=1e7;
        /// The world's x and z at the middle of the region that ripples. The default is the terrain's middle.
        center: Option<DVec2>;
        /// That region's metres along X and Z. The default is the whole terrain.
        size: Option<DVec2>, in 0.01..=*LENGTH.end();
        /// Cells along the region's longer side.
        resolution: u32 = "512", in 16.0..=1024.0;
        /// Metres a second.
        wave_speed: f64 = "2", in 0.0..=1000.0;
        /// Seconds in which the ripples' energy halves.
        half_life: f64 = "3", in 0.01..=1e6;
        drops: Vec<DropTable>;
        /// The slope of the wavelets that wind raises everywhere. They are only drawn.
        breeze: Keys<f64> = "0.03", in FRACTION;
        /// The colour of deep water.
        color: Keys<Color> = "'#14485c'", in FRACTION;
        /// Metres in which green light fades to a third. Red fades sooner, and blue later.
        clarity: Keys<f64> = "4", in 0.1..=100.0;
    }
}

table! {
    /// One splash in the water.
    pub struct DropTable {
        /// Scene time.
        t: Time, in SECONDS;
        /// The world's x and z.
        position: DVec2;
        /// Metres that it pushes the surface down.
        strength: f64 = "0.1", in -100.0..=100.0;
        /// Metres. It is at least three cells.
        radius: f64 = "0.5", in 0.0..=1e6;
    }
}

table! {
    /// Particles that fall on a terrain, run off it and gather in pools. Keys here are on scene time.
    pub struct RainTable on Scene {
        /// It may be left out where there is only one.
        terrain: Option<Text>;
        /// The middle of the level disc that they fall from.
        position: Keys<DVec3>, in -1e7..=1e7;
        /// A terrain. The y of `position` then counts from its surface.
        above: Option<Text>;
        /// The disc's, in metres.
        radius: Keys<f64> = "10", in 0.0..=1e5;
        /// Drops a second.
        rate: Keys<f64> = "1000", in 0.0..=1e7;
        /// Seconds that each lasts.
        lifetime: f64 = "20", in 0.01..=*SECONDS.end();
        /// When it begins. Before 0, the film opens on a storm that is under way.
        start: Time = "0", in -3600.0..=1e6;
        /// Metres a second, as they leave the disc.
        velocity: Keys<DVec3> = "[0, 0, 0]", in -1000.0..=1000.0;
        /// Metres a second, which the air holds them to.
        terminal_speed: f64 = "10", in 0.01..=1000.0;
        /// The share of its speed into the ground that a drop keeps when it bounces.
        elasticity: f64 = "0.05", in FRACTION;
        /// Of a drop on the ground, as a share of the force between them.
        friction: f64 = "0.05", in 0.0..=10.0;
        /// The share of its speed that a drop on the ground loses each second besides.
        ground_drag: f64 = "1", in 0.0..=100.0;
        /// The stable distance between two, in metres.
        size: f64 = "0.2", in 0.005..=100.0;
        /// The a of f = min(limit, a·(1 − r²)/r⁴), in metres a second, each second.
        strength: f64 = "250", in 0.0..=1e4;
        /// The limit in that formula.
        limit: f64 = "600", in 0.0..=1e5;
        /// How quickly neighbours come to move together, in shares a second.
        viscosity: f64 = "12", in 0.0..=100.0;
        /// Another seed gives other drops.
        seed: u32 = "0";
        /// Streaks in the air and a liquid on the ground, or translucent spheres that are redder the faster they go.
        look: RainLook = "'liquid'";
        /// Seconds of its fall that each streak shows.
        streak: Keys<f64> = "0.025", in FRACTION;
    }
}
