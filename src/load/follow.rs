//! Paths, and the constraint that follows one.

use std::sync::Arc;

use glam::DAffine3;

use super::names::{Contents, Names};
use crate::{
    anim::{
        clock::{Clock, Now},
        integral::Integral,
        keys::Keys,
        transform::looking_along,
    },
    base::diagnostic::{Diagnostic, Diagnostics, suggest},
    geometry::spline::Spline,
    timeline::{
        Text,
        tables::{FollowTable, PathTable},
    },
};

pub fn path(table: &PathTable, problems: &mut Diagnostics) -> Option<Arc<Spline>> {
    let spline = Spline::through(&table.points, table.closed);
    // Points that could not be read look like too few, and have been reported.
    let may_be_reported = !table.place.lacks(&["points"]) && problems.has_errors();
    if spline.is_none() && !may_be_reported {
        problems.error(
            table.place.near("points"),
            "a path needs at least two different `points`",
        );
    }
    spline.map(Arc::new)
}

/// Carries an object, a camera or a vehicle along a path.
pub struct Follow {
    path: Arc<Spline>,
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
        if table.place.lacks(&["speed", "distance"]) {
            problems.error(&table.place.span, "`follow` needs a `speed` or a `distance`");
        }
        table.place.require(&["start"], &["speed"], problems);
        Some(Self {
            path: resolve_path(&table.path, names, problems)?,
            speed: table.speed.clone().map(Integral::new),
            start: table.start.0,
            offset: table.distance.clone(),
            upright: table.upright.unwrap_or(upright_by_default),
            clock,
        })
    }

    pub fn varies(&self) -> bool {
        self.speed.is_some() || self.offset.varies()
    }

    /// Metres along the path. It stops at an open path's ends, and keeps counting round a closed one.
    pub fn distance(&self, now: Now) -> f64 {
        let time = now.on(self.clock).instant;
        let travelled = match &self.speed {
            Some(speed) if time > self.start => speed.until(time) - speed.until(self.start),
            _ => 0.0,
        };
        let distance = self.offset.at(now) + travelled;
        if self.path.is_closed {
            distance
        } else {
            self.path.within(distance)
        }
    }

    /// `forward_z` is the sign of the Z that points along the path: 1 for a model, and -1 for a camera.
    pub fn parent_from_rider(&self, now: Now, forward_z: f64) -> DAffine3 {
        let (position, tangent) = self.path.at(self.distance(now));
        let direction = if self.upright { tangent.with_y(0.0) } else { tangent };
        DAffine3::from_rotation_translation(looking_along(-forward_z * direction), position)
    }
}

fn resolve_path(name: &Text, names: &Names, problems: &mut Diagnostics) -> Option<Arc<Spline>> {
    let anchor = names.resolve(name, problems)?;
    match names.contents(anchor.entity) {
        Contents::Path(path) => Some(path.clone()),
        Contents::Unreadable => None,
        _ => {
            let is_path = |entity: usize| matches!(names.contents(entity), Contents::Path(_));
            let paths = names.all().enumerate().filter(|(entity, _)| is_path(*entity));
            let help = suggest(&name.value, paths.map(|(_, name)| name));
            problems.push(Diagnostic::error(&name.span, format!("`{}` is not a path", name.value)).help(help));
            None
        }
    }
}
