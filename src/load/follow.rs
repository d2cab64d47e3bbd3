//! The constraint that follows a path.

use std::sync::Arc;

use glam::{DAffine3, DQuat};

use super::{
    names::Names,
    path::{self, Path},
};
use crate::{
    anim::{
        clock::{Clock, Now},
        integral::Integral,
        keys::Keys,
        transform::looking_along,
    },
    base::diagnostic::Diagnostics,
    timeline::tables::FollowTable,
};

/// Carries an object, a camera or a vehicle along a path.
pub struct Follow {
    path: Arc<Path>,
    /// If it keeps to the route's own times, how many of their seconds pass in one.
    time_scale: Option<f64>,
    speed: Option<Integral>,
    /// When `speed` begins to count.
    start: f64,
    /// Metres, added to what `speed` gives.
    offset: Keys<f64>,
    /// Whether it stays level on slopes.
    upright: bool,
    clock: Clock,
}

impl Follow {
    pub fn new(
        table: &FollowTable,
        clock: Clock,
        upright_by_default: bool,
        names: &Names,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        let place = &table.place;
        let is_timed = place.lacks(&["speed", "distance"]);
        if !is_timed {
            place.require(&["start"], &["speed"], problems);
        }
        if let Some(span) = place.key("time_scale")
            && (place.key("speed").is_some() || place.key("distance").is_some())
        {
            problems.error(span, "`time_scale` means nothing with a `speed` or a `distance`");
        }
        let path = path::resolve(&table.path, names, problems)?;
        if is_timed && let Err(cause) = path.timetable {
            problems.error(
                &place.span,
                format!("`follow` needs a `speed` or a `distance`, as {cause}"),
            );
        }
        Some(Self {
            path,
            time_scale: is_timed.then_some(table.time_scale),
            speed: table.speed.clone().map(Integral::new),
            start: table.start.0,
            offset: table.distance.clone(),
            upright: table.upright.unwrap_or(upright_by_default),
            clock,
        })
    }

    pub fn varies(&self) -> bool {
        self.speed.is_some() || self.time_scale.is_some() || self.offset.varies()
    }

    /// Whether its path is a route on the planet.
    pub fn is_geographic(&self) -> bool {
        self.path.globe.is_some()
    }

    /// Metres along the path. It stops at an open path's ends, and keeps counting round a closed one.
    pub fn distance(&self, now: Now) -> f64 {
        let time = now.on(self.clock).instant;
        if let (Some(scale), Ok(timetable)) = (self.time_scale, &self.path.timetable) {
            return timetable.at(Now::both((time - self.start) * scale));
        }
        let travelled = match &self.speed {
            Some(speed) if time > self.start => speed.until(time) - speed.until(self.start),
            _ => 0.0,
        };
        let distance = self.offset.at(now) + travelled;
        if self.path.spline.is_closed {
            distance
        } else {
            self.path.spline.within(distance)
        }
    }

    /// `forward_z` is the sign of the Z that points along the path: 1 for a model, and -1 for a camera.
    pub fn parent_from_rider(&self, now: Now, forward_z: f64) -> DAffine3 {
        let (position, tangent) = self.path.spline.at(self.distance(now));
        let level = self.path.globe.map(|globe| DQuat::from_mat3(&globe.axes_at(position)));
        let tangent = level.map_or(tangent, |level| level.inverse() * tangent);
        let direction = if self.upright { tangent.with_y(0.0) } else { tangent };
        let rotation = looking_along(-forward_z * direction);
        DAffine3::from_rotation_translation(level.map_or(rotation, |level| level * rotation), position)
    }
}
