//! `[planet]`, and the `geo` of whatever stands on one.

use std::ops::RangeInclusive;

use serde_json::{Value as Json, json};

use crate::{
    anim::keys::Keys,
    base::diagnostic::Span,
    geo::body::{Body, Geodetic},
    timeline::{
        declare::{table, words},
        document::Value,
        field::{Field, Limits},
        reader::Reader,
        values::Date,
    },
};

const LATITUDE: RangeInclusive<f64> = -90.0..=90.0;
const LONGITUDE: RangeInclusive<f64> = -1e6..=1e6;

words!(Body { "earth" => Earth, "mars" => Mars, "moon" => Moon });

table! {
    /// Lays every terrain on a globe. The world's origin is on its reference surface, with +X east, +Y up and -Z north.
    pub struct PlanetTable {
        /// The Earth is WGS 84. Mars is a sphere of 3,396,190 m, and the Moon one of 1,737,400 m.
        body: Option<Body>;
        /// Any other sphere's, in metres, instead of `body`.
        radius: Option<f64>, in 100.0..=1e8;
        origin: Option<OriginTable>;
        /// At scene time 0, in UTC unless it has an offset. It puts the first sun where it really stood.
        date: Option<Date>;
        /// Seconds that the date runs on in each second of scene time.
        date_speed: f64 = "1";
        /// Metres. Ground that is no higher is a level sea. The Earth's default is 0, and other bodies have none.
        sea_level: Option<f64>, in -1e5..=1e5;
    }
}

table! {
    /// Where the world's origin lies. The default is the middle of the finest raster.
    pub struct OriginTable {
        /// Degrees north.
        lat: f64, in LATITUDE;
        /// Degrees east.
        lon: f64, in LONGITUDE;
    }
}

table! {
    /// A place on the `[planet]`, instead of `position`. Its +Y is the local up, and its -Z north. It also takes keys
    /// of whole places, `[{ t = 0, v = { lat = 0, lon = 0, altitude = 100 } }]`, which follow great circles.
    pub struct GeoTable {
        /// Degrees north.
        lat: Keys<f64>, in LATITUDE;
        /// Degrees east. Two keys that are under a whole turn apart take the shorter way.
        lon: Keys<f64>, in LONGITUDE;
        /// Metres above the reference surface or, with `above`, the ground. Between keys it changes in proportion.
        altitude: Keys<f64> = "0";
    }
}

table! {
    pub struct GeoKeyTable {
        lat: f64, in LATITUDE;
        lon: f64, in LONGITUDE;
        altitude: f64 = "0";
    }
}

#[derive(Clone, Debug)]
pub struct Geo {
    pub keys: GeoKeys,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum GeoKeys {
    Whole(Keys<Geodetic>),
    ByPart {
        lat: Keys<f64>,
        lon: Keys<f64>,
        altitude: Keys<f64>,
    },
}

impl Field for Geo {
    fn read(value: &Value, limits: Limits, reader: &mut Reader<'_>) -> Option<Self> {
        let is_by_part = value.as_table().is_some() && value.get("keys").is_none() && value.get("t").is_none();
        let keys = if is_by_part {
            let GeoTable { lat, lon, altitude, .. } = GeoTable::read(value, limits, reader)?;
            GeoKeys::ByPart { lat, lon, altitude }
        } else {
            let place = |&GeoKeyTable { lat, lon, altitude, .. }: &GeoKeyTable| Geodetic { lat, lon, altitude };
            GeoKeys::Whole(Keys::read(value, limits, reader)?.map(place))
        };
        Some(Self {
            keys,
            span: value.span.clone(),
        })
    }

    fn describe() -> String {
        "a table, or keys".into()
    }

    fn schema(limits: Limits) -> Json {
        let mut choices = Keys::<GeoKeyTable>::schema(limits)["anyOf"].take();
        choices[0] = GeoTable::schema(limits);
        json!({ "anyOf": choices })
    }
}
