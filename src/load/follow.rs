//! Paths, and riding them.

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
    timeline::tables::{FollowTable, PathTable},
};

pub fn path(table: &PathTable, problems: &mut Diagnostics) -> Option<Arc<Spline>> {
    let spline = Spline::through(&table.points, table.closed);
    if spline.is_none() && (table.place.lacks(&["points"]) || !problems.has_errors()) {
        problems.error(
            table.place.near("points"),
            "a path needs at least two different `points`",
        );
    }
    spline.map(Arc::new)
}

pub struct Follow {
    path: Arc<Spline>,
    speed: Option<Integral>,
    start: f64,
    distance: Keys<f64>,
    upright: bool,
    clock: Clock,
}

impl Follow {
    pub fn new(
        table: &FollowTable,
        clock: Clock,
        upright: bool,
        names: &Names,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        if table.place.lacks(&["speed", "distance"]) {
            problems.error(&table.place.span, "`follow` needs a `speed` or a `distance`");
        }
        table.place.require(&["start"], &["speed"], problems);
        let path = match names.contents(names.resolve(&table.path, problems)?.entity) {
            Contents::Path(path) => path.clone(),
            Contents::Unreadable => return None,
            _ => {
                let paths = names
                    .all()
                    .enumerate()
                    .filter(|(entity, _)| matches!(names.contents(*entity), Contents::Path(_)));
                let error = Diagnostic::error(&table.path.span, format!("`{}` is not a path", table.path.value));
                problems.push(error.help(suggest(&table.path.value, paths.map(|(_, name)| name))));
                return None;
            }
        };
        let (speed, upright) = (table.speed.clone().map(Integral::new), table.upright.unwrap_or(upright));
        Some(Self {
            path,
            speed,
            start: table.start.0,
            distance: table.distance.clone(),
            upright,
            clock,
        })
    }

    pub fn varies(&self) -> bool {
        self.speed.is_some() || self.distance.varies()
    }

    /// It keeps counting round a closed path.
    pub fn distance(&self, now: Now) -> f64 {
        let time = now.on(self.clock).instant;
        let driven = self
            .speed
            .as_ref()
            .filter(|_| time > self.start)
            .map(|speed| speed.until(time) - speed.until(self.start));
        let distance = self.distance.at(now) + driven.unwrap_or(0.0);
        if self.path.is_closed {
            distance
        } else {
            self.path.within(distance)
        }
    }

    /// `forward` is 1 for a model and -1 for a camera.
    pub fn parent_from_rider(&self, now: Now, forward: f64) -> DAffine3 {
        let (position, direction) = self.path.at(self.distance(now));
        let direction = if self.upright { direction.with_y(0.0) } else { direction };
        DAffine3::from_rotation_translation(looking_along(-forward * direction), position)
    }
}
