//! An entity's `geo`: where it is on the planet at each time, and which way is up and north there.

use glam::{DAffine3, DQuat, DVec2, DVec3};

use crate::{
    anim::{
        clock::{Clock, Now},
        keys::{Blend, Key, Keys, Position, Repeat},
        proportional::Proportional,
    },
    geo::{
        body::{Geodetic, angle_between, heading, local_axes, lon_lat_of, up_at},
        globe::Globe,
    },
    timeline::tables::GeoKeys,
};

/// Simpson's rule takes so many pairs of intervals.
const SIMPSON_PAIRS: u32 = 16;

pub struct GeoTrack {
    globe: Globe,
    pub altitude: Proportional,
    course: Course,
}

enum Course {
    /// The keys' times are not seconds, but the altitude summed over time. So the ground passes as evenly at any
    /// height as the picture grows.
    GreatCircles(Keys<DVec2>),
    ByPart {
        lat: Keys<f64>,
        lon: Keys<f64>,
    },
}

/// The way up at a place, in body-fixed axes.
#[derive(Clone, Copy)]
struct Up(DVec3);

impl Blend for Up {
    /// On an azimuthal equidistant map about the segment's start, on which its great circle is the x axis.
    fn per_component(values: [Self; 4], blend: impl Fn([f64; 4]) -> f64) -> Self {
        let start = values[1].0;
        let along = heading(start, values[2].0);
        let across = start.cross(along);
        let on_map = |Self(up): Self| {
            let way = heading(start, up);
            DVec2::new(way.dot(along), way.dot(across)) * angle_between(start, up)
        };
        let point = DVec2::per_component(values.map(on_map), blend);
        let (sine, cosine) = libm::sincos(point.length());
        let way = point.normalize_or_zero();
        Self(start * cosine + (along * way.x + across * way.y) * sine)
    }
}

impl GeoTrack {
    /// `ground` gives the altitude at a place, in the terms of the keys' own. Proportions count from there.
    pub fn new(keys: GeoKeys, globe: Globe, ground: impl Fn(DVec2) -> f64) -> Self {
        let (altitude, course) = match keys {
            GeoKeys::Whole(keys) => {
                let lowest = lowest_key(&keys, |place| place.altitude).value.lon_lat();
                let altitude = Proportional::new(&keys.map(|place| place.altitude), ground(lowest));
                let course = Course::GreatCircles(retimed(&keys, &altitude));
                (altitude, course)
            }
            GeoKeys::ByPart { lat, lon, altitude } => {
                let lon = by_shorter_ways(&lon);
                let then = Now::both(lowest_key(&altitude, |altitude| *altitude).time);
                let lowest = DVec2::new(lon.at(then), lat.at(then));
                (
                    Proportional::new(&altitude, ground(lowest)),
                    Course::ByPart { lat, lon },
                )
            }
        };
        Self {
            globe,
            altitude,
            course,
        }
    }

    pub fn varies(&self) -> bool {
        let moves_over_ground = matches!(&self.course, Course::ByPart { lat, lon } if lat.varies() || lon.varies());
        moves_over_ground || self.altitude.logarithms.varies()
    }

    /// `world_from_place`.
    pub fn frame(&self, now: Now) -> DAffine3 {
        let at = |lon_lat: DVec2| self.globe.frame(Geodetic::new(lon_lat, self.altitude.at(now)));
        let places = match &self.course {
            Course::ByPart { lat, lon } => return at(DVec2::new(lon.at(now), lat.at(now))),
            Course::GreatCircles(places) => places,
        };
        let (key, fraction) = match self.altitude.logarithms.position_at(now) {
            Position::OnKey(key) => return at(places.keys()[key].value),
            Position::InSegment { key, fraction } => (key, fraction),
        };
        let done = summed_distance(&self.altitude, key, 0.0, fraction);
        let share = done / (done + summed_distance(&self.altitude, key, fraction, 1.0));
        let Up(up) = places.interpolate(key, share, |lon_lat| Up(up_at(*lon_lat)));
        let [from, to] = [key, key + 1].map(|key| places.keys()[key].value);
        DAffine3 {
            matrix3: self.globe.world_from_body * glam::DMat3::from_quat(turning_north(from, to, up)),
            ..at(lon_lat_of(up))
        }
    }
}

fn lowest_key<T>(keys: &Keys<T>, altitude: impl Fn(&T) -> f64) -> &Key<T> {
    let lowest = keys
        .keys()
        .iter()
        .min_by(|a, b| altitude(&a.value).total_cmp(&altitude(&b.value)));
    lowest.expect("there is a key")
}

/// From 170 to -170 is 20° east, but from 0 to 360 is a whole turn.
fn by_shorter_ways(longitudes: &Keys<f64>) -> Keys<f64> {
    let mut previous = longitudes.keys()[0].value;
    let mut shift = 0.0;
    longitudes.map(|&lon| {
        let step = lon - std::mem::replace(&mut previous, lon);
        if step.abs() > 180.0 && step.abs() < 360.0 {
            shift -= 360.0_f64.copysign(step);
        }
        lon + shift
    })
}

fn retimed(keys: &Keys<Geodetic>, altitude: &Proportional) -> Keys<DVec2> {
    let mut time = 0.0;
    let retime = |(index, key): (usize, &Key<Geodetic>)| {
        if let Some(before) = index.checked_sub(1) {
            time += summed_distance(altitude, before, 0.0, 1.0) * (key.time - keys.keys()[before].time);
        }
        Key {
            time,
            value: key.value.lon_lat(),
            ease: key.ease,
        }
    };
    Keys::new(
        keys.keys().iter().enumerate().map(retime).collect(),
        Repeat::Hold,
        Clock::Film,
    )
}

/// The integral of the distance from the ground, between two fractions of the segment after `key`.
fn summed_distance(altitude: &Proportional, key: usize, from: f64, to: f64) -> f64 {
    let step = (to - from) / f64::from(2 * SIMPSON_PAIRS);
    let at = |index: u32| {
        libm::exp(
            altitude
                .logarithms
                .interpolate(key, from + step * f64::from(index), |value| *value),
        )
    };
    let pair = |pair: u32| at(2 * pair) + 4.0 * at(2 * pair + 1) + at(2 * pair + 2);
    (0..SIMPSON_PAIRS).map(pair).sum::<f64>() * step / 3.0
}

/// Local axes between two places, in body-fixed ones. They face north at both, and turn evenly on the way, where true
/// north would flip at a pole.
fn turning_north(from: DVec2, to: DVec2, up: DVec3) -> DQuat {
    let carried_to = |up: DVec3| {
        let start = local_axes(from);
        let axis = start.y_axis.cross(heading(start.y_axis, up));
        DQuat::from_axis_angle(axis, angle_between(start.y_axis, up)) * DQuat::from_mat3(&start)
    };
    let arrived = carried_to(up_at(to)).inverse() * local_axes(to).z_axis;
    let whole_turn = libm::atan2(arrived.x, arrived.z);
    let gone = angle_between(up_at(from), up);
    let share = gone / (gone + angle_between(up, up_at(to))).max(f64::MIN_POSITIVE);
    carried_to(up) * DQuat::from_rotation_y(whole_turn * share)
}
