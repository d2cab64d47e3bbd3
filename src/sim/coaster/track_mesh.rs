//! The track's rails, spine, ties and supports. Lengths are in gauges unless they say otherwise.

use glam::{Affine3A, DAffine3, DVec3, Vec3, Vec3Swizzles};

use super::{
    car_mesh::CAR_SPACING,
    parts::{Part, RAILS, SPINE, SUPPORTS},
    track::Track,
};
use crate::geometry::mesh::Triangles;

/// Where each tube lies in the track's cross-section.
const LEFT_RAIL: Vec3 = Vec3::new(0.5, 0.0, 0.0);
const RIGHT_RAIL: Vec3 = Vec3::new(-0.5, 0.0, 0.0);
const SPINE_AXIS: Vec3 = Vec3::new(0.0, -0.42, 0.0);

/// Ties are about a gauge apart. Each segment is culled, and has its LOD chosen, alone.
const TIES_PER_SEGMENT: usize = 32;
const TIES_PER_SUPPORT: usize = 8;
const MIN_TIES: f64 = 4.0;

/// A tube has this many rings from one tie to the next.
const RINGS_PER_TIE: usize = 3;

/// There is no support where the y of the track's up vector is below this, as it would pass through the train.
const MIN_SUPPORTED_UP: f64 = -0.1;

/// Nor is there one that would pass this near to a lower stretch of track.
const SUPPORT_CLEARANCE: f64 = 1.6;

/// `ground` gives the y under a point, if there is ground. Both are metres in the track's space.
pub fn parts(track: &Track, cars: u32, ground: impl Fn(DVec3) -> Option<f64>) -> Vec<Part> {
    let ties = Ties::new(track, cars);
    let mut parts = Vec::new();
    for first in (0..ties.last).step_by(TIES_PER_SEGMENT) {
        parts.extend(Segment::new(&ties, first).parts(&ground));
    }
    parts
}

/// Evenly spaced places along the track, numbered from 0 to `last`.
struct Ties<'a> {
    track: &'a Track,
    /// In metres along the spline: where the first is, and how far on the last is.
    start: f64,
    length: f64,
    last: usize,
    /// In metres.
    positions: Vec<DVec3>,
}

impl<'a> Ties<'a> {
    /// An open track has a straight at each end for the train to stand on.
    fn new(track: &'a Track, cars: u32) -> Self {
        let mut lead_in = 0.0;
        let mut run_out = 0.0;
        if !track.spline.is_closed {
            lead_in = f64::from(cars) * CAR_SPACING * track.gauge;
            run_out = CAR_SPACING * track.gauge;
        }
        let length = lead_in + track.spline.length() + run_out;
        let mut ties = Self {
            track,
            start: -lead_in,
            length,
            last: (length / track.gauge).ceil().max(MIN_TIES) as usize,
            positions: Vec::new(),
        };
        ties.positions = (0..=ties.last).map(|tie| ties.frame(tie as f64).translation).collect();
        ties
    }

    /// `tie` may lie between two.
    fn frame(&self, tie: f64) -> DAffine3 {
        self.track.frame(self.start + self.length * tie / self.last as f64)
    }

    /// `top` is where the support would meet the spine, in metres.
    fn can_support(&self, tie: usize, top: DVec3) -> bool {
        let gauge = self.track.gauge;
        let is_in_the_way =
            |other: &DVec3| other.y < top.y - gauge && other.xz().distance(top.xz()) < SUPPORT_CLEARANCE * gauge;
        self.frame(tie as f64).y_axis.y > MIN_SUPPORTED_UP && !self.positions.iter().any(is_in_the_way)
    }
}

/// The track from one tie to a later one.
struct Segment<'a> {
    ties: &'a Ties<'a>,
    first: usize,
    last: usize,
    /// Of its meshes, in metres. It is near them, so that single precision will do.
    origin: DVec3,
    gauge: f64,
}

impl<'a> Segment<'a> {
    fn new(ties: &'a Ties<'a>, first: usize) -> Self {
        Self {
            ties,
            first,
            last: (first + TIES_PER_SEGMENT).min(ties.last),
            origin: ties.positions[first],
            gauge: ties.track.gauge,
        }
    }

    fn parts(&self, ground: &impl Fn(DVec3) -> Option<f64>) -> Vec<Part> {
        let mut rails = Triangles::default();
        let mut spine = Triangles::default();
        let mut supports = Triangles::default();
        self.add_tube(&mut spine, SPINE_AXIS, 0.16, 12);
        self.add_tube(&mut rails, LEFT_RAIL, 0.06, 10);
        self.add_tube(&mut rails, RIGHT_RAIL, 0.06, 10);

        let is_open = !self.ties.track.spline.is_closed;
        let starts_track = is_open && self.first == 0;
        let ends_track = is_open && self.last == self.ties.last;
        // The last tie belongs to the next segment, if there is one.
        for tie in self.first..self.last + usize::from(ends_track) {
            self.add_tie(&mut spine, tie);
            if tie.is_multiple_of(TIES_PER_SUPPORT) {
                self.add_support(&mut supports, tie, ground);
            }
        }
        if starts_track {
            self.add_end_caps(&mut spine, self.first, -1.0);
        }
        if ends_track {
            self.add_end_caps(&mut spine, self.last, 1.0);
        }

        let track_from_mesh = DAffine3::from_translation(self.origin) * DAffine3::from_scale(DVec3::splat(self.gauge));
        let parts = [
            Part::new(rails, RAILS, track_from_mesh),
            Part::new(spine, SPINE, track_from_mesh),
            Part::new(supports, SUPPORTS, track_from_mesh),
        ];
        parts.into_iter().flatten().collect()
    }

    fn mesh_from_tie(&self, tie: f64) -> Affine3A {
        let mut frame = self.ties.frame(tie);
        frame.translation = (frame.translation - self.origin) / self.gauge;
        frame.as_affine3a()
    }

    fn add_tube(&self, triangles: &mut Triangles, offset: Vec3, radius: f32, sides: u32) {
        let mut rings = Vec::new();
        for ring in RINGS_PER_TIE * self.first..=RINGS_PER_TIE * self.last {
            let tie = ring as f64 / RINGS_PER_TIE as f64;
            let frame = self.mesh_from_tie(tie);
            let centre = frame.transform_point3(offset);
            rings.push((centre, frame.x_axis.into(), frame.z_axis.into(), tie as f32));
        }
        triangles.add_tube(&rings, radius, sides);
    }

    /// A triangle of rods that joins the rails and the spine.
    fn add_tie(&self, triangles: &mut Triangles, tie: usize) {
        let frame = self.mesh_from_tie(tie as f64);
        let left = frame.transform_point3(LEFT_RAIL);
        let right = frame.transform_point3(RIGHT_RAIL);
        let spine = frame.transform_point3(SPINE_AXIS);
        for [from, to] in [[left, right], [left, spine], [right, spine]] {
            triangles.add_rod(from, to, 0.035, 6);
        }
    }

    /// A column on a footing, if there is room for one and ground beneath.
    fn add_support(&self, triangles: &mut Triangles, tie: usize, ground: &impl Fn(DVec3) -> Option<f64>) {
        let top = self.mesh_from_tie(tie as f64).transform_point3(SPINE_AXIS);
        let top_in_track = self.origin + top.as_dvec3() * self.gauge;
        if self.ties.can_support(tie, top_in_track)
            && let Some(floor) = ground(top_in_track)
            && floor < top_in_track.y
        {
            let foot = top.with_y(((floor - self.origin.y) / self.gauge) as f32);
            let height = top.y - foot.y;
            // A taller column is thicker.
            triangles.add_rod(foot, top, 0.13 + 0.002 * height.min(100.0), 14);
            let footing_top = foot + Vec3::new(0.45, height.min(0.18), 0.45);
            triangles.add_box((foot - 0.45).into(), footing_top.into(), 0.04);
        }
    }

    /// Closes the three tubes. `direction` is 1 at the track's end, and -1 at its start.
    fn add_end_caps(&self, triangles: &mut Triangles, tie: usize, direction: f32) {
        let frame = self.mesh_from_tie(tie as f64);
        for (offset, radius) in [(SPINE_AXIS, 0.19), (LEFT_RAIL, 0.09), (RIGHT_RAIL, 0.09)] {
            let from = frame.transform_point3(offset);
            let to = frame.transform_point3(offset + Vec3::Z * 0.15 * direction);
            triangles.add_rod(from, to, radius, 12);
        }
    }
}
