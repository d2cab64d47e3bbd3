//! `[water.NAME]`. The doc comments in `table!` are the text of the schema and of the reference.

use glam::DVec2;

use crate::{
    anim::keys::Keys,
    timeline::{
        Text,
        declare::table,
        tables::{FRACTION, LENGTH, SECONDS},
        values::{Color, Time},
    },
};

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
        /// The significant height of wind waves, in metres: 0.3 for a lake, and 3 for a rough sea. They run with the wind
        /// at time 0, or east, and are only drawn.
        waves: Keys<f64> = "0", in 0.0..=30.0;
        /// How readily foam forms: at shores, in wakes and on breaking crests.
        foam: Keys<f64> = "0.5", in FRACTION;
        /// The strength of the bright net that sunlight makes on the bed.
        caustics: Keys<f64> = "0.4", in FRACTION;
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
