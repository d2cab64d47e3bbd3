//! A path's table, made into a curve: through its own points, or along a route.

use std::{ops::Range, sync::Arc};

use glam::{DVec3, Vec3Swizzles};

use super::{
    assets::Assets,
    features,
    names::{Contents, Names},
};
use crate::{
    anim::{
        clock::Clock,
        keys::{Ease, Key, Keys, Repeat},
    },
    base::diagnostic::{Diagnostic, Diagnostics, suggest},
    geo::{
        body::{Geodetic, along_great_circle, lon_lat_of, up_at},
        globe::Globe,
    },
    geometry::spline::Spline,
    import::route::{self, Altitude, Waypoint},
    timeline::{Text, tables::PathTable, values::FilePath},
};

/// A long leg is cut into pieces, so that it stays straight and follows the globe: of this many metres, but into no more
/// than so many pieces unless they would be longer than the last.
const MIN_PIECE: f64 = 25.0;
const FEW_PIECES: f64 = 16.0;
const MAX_PIECE: f64 = 20_000.0;

/// Metres. Nearer points count as one.
const MIN_STEP: f64 = 1e-3;

/// Smoothing takes at most so many points from each side.
const MAX_TAPS: usize = 64;

pub struct Path {
    pub spline: Spline,
    /// The planet that it lies on, if it is a route of latitudes and longitudes.
    pub globe: Option<Globe>,
    /// Metres along it, by seconds from its first point. The error says why it has none.
    pub timetable: Result<Keys<f64>, &'static str>,
    /// The stretches that only join one of a route's lines to the next.
    pub gaps: Vec<Range<f64>>,
}

/// What a route is laid on.
pub struct World<'a> {
    pub globe: Option<Globe>,
    /// The altitude of the ground, below a point of the world.
    pub ground: &'a dyn Fn(DVec3) -> f64,
}

#[derive(Clone, Copy)]
struct Knot {
    position: DVec3,
    time: Option<f64>,
}

pub fn load(
    table: &PathTable,
    world: &World<'_>,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Arc<Path>> {
    table.place.require(&["where", "smooth"], &["file", "points"], problems);
    if let Some(file) = &table.file {
        return along_route(table, file, world, assets, problems).map(Arc::new);
    }
    let spline = Spline::through(&table.points, table.closed);
    // Points that could not be read look like too few, and have been reported.
    let may_be_reported = !table.place.lacks(&["points", "file"]) && problems.has_errors();
    if spline.is_none() && !may_be_reported {
        problems.error(
            table.place.near("points"),
            "a path needs at least two different `points`, or a `file`",
        );
    }
    Some(Arc::new(Path {
        spline: spline?,
        globe: None,
        timetable: Err("the path has no times"),
        gaps: Vec::new(),
    }))
}

fn along_route(
    table: &PathTable,
    file: &FilePath,
    world: &World<'_>,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Path> {
    let route = assets.route(file, problems)?;
    let name = file.path.display();
    if route.is_local == world.globe.is_some() {
        let cause = if route.is_local {
            "has x, y and z; on a planet, its headings must be `lon`, `lat` and `altitude`"
        } else {
            "has latitudes and longitudes, which need a `[planet]`"
        };
        problems.error(&file.span, format!("{name} {cause}"));
        return None;
    }
    let features = features::select(&route, &table.r#where, problems)?;
    let lines = route::lines_of(&features);
    let lines: Vec<Vec<Knot>> = lines
        .iter()
        .map(|line| smoothed(world.knots(line), table.smooth))
        .collect();
    let path = Path::through(&lines, world.globe, table.closed);
    if path.is_none() {
        problems.error(&file.span, format!("{name} has no line of two different points"));
    }
    path
}

impl World<'_> {
    fn knots(&self, line: &[Waypoint]) -> Vec<Knot> {
        let mut knots = vec![self.knot(line[0])];
        for leg in line.windows(2) {
            knots.extend(self.within_leg(leg[0], leg[1]));
            knots.push(self.knot(leg[1]));
        }
        knots
    }

    fn knot(&self, point: Waypoint) -> Knot {
        let position = match self.globe {
            Some(globe) => globe.point(Geodetic::new(point.lon_lat, self.altitude(&globe, point))),
            None => {
                let (Altitude::Absolute(y) | Altitude::AboveGround(y)) = point.altitude;
                point.lon_lat.extend(y).xzy()
            }
        };
        Knot {
            position,
            time: point.time,
        }
    }

    fn altitude(&self, globe: &Globe, point: Waypoint) -> f64 {
        match point.altitude {
            Altitude::Absolute(altitude) => altitude,
            Altitude::AboveGround(height) => height + (self.ground)(globe.point(Geodetic::new(point.lon_lat, 0.0))),
        }
    }

    fn within_leg(&self, from: Waypoint, to: Waypoint) -> Vec<Knot> {
        let Some(globe) = &self.globe else { return Vec::new() };
        let length = globe.ellipsoid.distance(from.lon_lat, to.lon_lat);
        let pieces = (length / MIN_PIECE).min(FEW_PIECES).max(length / MAX_PIECE).ceil();
        let knot = |piece: u32| {
            let share = f64::from(piece) / pieces;
            let between = |from: f64, to: f64| from + (to - from) * share;
            let altitude = match (from.altitude, to.altitude) {
                (Altitude::AboveGround(from), Altitude::AboveGround(to)) => Altitude::AboveGround(between(from, to)),
                _ => Altitude::Absolute(between(self.altitude(globe, from), self.altitude(globe, to))),
            };
            self.knot(Waypoint {
                lon_lat: lon_lat_of(along_great_circle(up_at(from.lon_lat), up_at(to.lon_lat), share)),
                altitude,
                time: None,
            })
        };
        (1..pieces as u32).map(knot).collect()
    }
}

/// By a bell curve along the line, whose deviation is half of `width`. It narrows toward the ends, which stay put.
fn smoothed(knots: Vec<Knot>, width: f64) -> Vec<Knot> {
    if width == 0.0 {
        return knots;
    }
    let mut distances = vec![0.0];
    for pair in knots.windows(2) {
        distances.push(distances[distances.len() - 1] + pair[0].position.distance(pair[1].position));
    }
    let length = distances[distances.len() - 1];
    let smooth = |(knot, &here): (&Knot, &f64)| {
        let reach = (1.5 * width).min(here).min(length - here);
        let first = distances.partition_point(|&distance| distance <= here - reach);
        let end = distances
            .partition_point(|&distance| distance < here + reach)
            .max(first);
        // An odd stride, so that a zigzag's two sides both count.
        let stride = ((end - first) / (2 * MAX_TAPS)) | 1;
        let mut sum = DVec3::ZERO;
        let mut total = 0.0;
        for index in (first..end).step_by(stride) {
            let deviations = 3.0 * (distances[index] - here) / reach;
            let weight = libm::exp(-deviations * deviations / 2.0);
            sum += (knots[index].position - knot.position) * weight;
            total += weight;
        }
        Knot {
            position: knot.position + sum / total.max(f64::MIN_POSITIVE),
            ..*knot
        }
    };
    knots.iter().zip(&distances).map(smooth).collect()
}

impl Path {
    fn through(lines: &[Vec<Knot>], globe: Option<Globe>, is_closed: bool) -> Option<Self> {
        let mut points: Vec<DVec3> = Vec::new();
        // Each time that is known and each line's start, with the index of its point.
        let mut times = Vec::new();
        let mut joins = Vec::new();
        for line in lines {
            for (index, knot) in line.iter().enumerate() {
                if points.last().is_none_or(|last| last.distance(knot.position) > MIN_STEP) {
                    joins.extend((index == 0 && !points.is_empty()).then_some(points.len()));
                    points.push(knot.position);
                }
                times.extend(knot.time.map(|time| (time, points.len() - 1)));
            }
        }
        let spline = Spline::through(&points, is_closed)?;
        let key = |(time, point): (f64, usize)| Key {
            time,
            value: spline.distance_to_point(point),
            ease: Ease::Smooth,
        };
        let gap = |point: usize| spline.distance_to_point(point - 1)..spline.distance_to_point(point);
        Some(Self {
            timetable: timetable(times.into_iter().map(key).collect()),
            gaps: joins.into_iter().map(gap).collect(),
            spline,
            globe,
        })
    }
}

/// A clock that stands still or steps back for a while, as a receiver's may, is passed over.
fn timetable(mut keys: Vec<Key<f64>>) -> Result<Keys<f64>, &'static str> {
    let count = keys.len();
    let start = keys.first().ok_or("the route has no times that rushes can read")?.time;
    keys.dedup_by(|later, earlier| later.time <= earlier.time);
    let is_usable = keys.len() >= 2 && keys.len() > count / 50 && keys[keys.len() - 1].time - start >= 0.01;
    if !is_usable {
        return Err("the route's times do not run forward");
    }
    let last_leg = keys.len() - 2;
    for (index, key) in keys.iter_mut().enumerate() {
        key.time -= start;
        // A recording starts and stops at speed.
        if index == 0 || index == last_leg {
            key.ease = Ease::Linear;
        }
    }
    Ok(Keys::new(keys, Repeat::Hold, Clock::Scene))
}

pub fn resolve(name: &Text, names: &Names, problems: &mut Diagnostics) -> Option<Arc<Path>> {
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
