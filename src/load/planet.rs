//! `[planet]`, made into a globe.

use glam::DVec2;

use crate::{
    base::diagnostic::Diagnostics,
    geo::{
        body::{Body, Ellipsoid},
        globe::Globe,
        sun::{Subsolar, subsolar_point},
    },
    timeline::tables::PlanetTable,
};

/// Metres. It stands in for a size that is missing, so that the rest can be checked.
const STAND_IN_RADIUS: f64 = 1e6;

pub struct Planet {
    pub globe: Globe,
    /// Metres, if it has a sea.
    pub sea_level: Option<f64>,
    table: PlanetTable,
}

pub fn ellipsoid_of(table: &PlanetTable) -> Ellipsoid {
    let sphere = Ellipsoid::sphere(table.radius.unwrap_or(STAND_IN_RADIUS));
    table.body.map_or(sphere, Body::ellipsoid)
}

impl Planet {
    pub fn new(table: PlanetTable, default_origin: Option<DVec2>, problems: &mut Diagnostics) -> Self {
        let place = &table.place;
        if place.lacks(&["body", "radius"]) {
            problems.error(&place.span, "a planet needs a `body` or a `radius`");
        }
        place.require(&["date"], &["body"], problems);
        place.require(&["date_speed"], &["date"], problems);
        let origin = table.origin.as_ref().map(|origin| DVec2::new(origin.lon, origin.lat));
        Self {
            globe: Globe::new(
                table.body,
                ellipsoid_of(&table),
                origin.or(default_origin).unwrap_or_default(),
            ),
            sea_level: table.sea_level.or((table.body == Some(Body::Earth)).then_some(0.0)),
            table,
        }
    }

    /// Seconds after 1970, if it has a date.
    pub fn date_at(&self, scene_time: f64) -> Option<f64> {
        Some(self.table.date?.0 + scene_time * self.table.date_speed)
    }

    /// `None` with no date.
    pub fn sun_at(&self, scene_time: f64) -> Option<Subsolar> {
        Some(subsolar_point(self.globe.body?, self.date_at(scene_time)?))
    }
}
