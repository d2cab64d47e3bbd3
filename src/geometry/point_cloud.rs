//! Points that are drawn as true spheres, in an order that keeps neighbours together.

use bytemuck::cast_slice;
use glam::{Vec2, Vec3, Vec4};

use super::{bounds::Bounds, deform::Deform, mesh::VertexAttributes};
use crate::base::{
    color::linear_from_srgb8,
    digest::{self, Digest},
};

/// Each run of so many points is a leaf of a k-d tree, or a cluster of leaves.
pub const LEAF_SIZE: usize = 8;
pub const CLUSTER_SIZE: usize = 256;

/// The default radius, as a share of a typical leaf's diagonal. Points that sample a surface then about touch.
const RADIUS_PER_LEAF: f64 = 0.17;
/// Its most, as a share of the whole cloud's diagonal.
const MAX_RADIUS_SHARE: f64 = 0.009;

const MIN_PARALLEL_POINTS: usize = 20_000;

/// All but `spheres` may be empty.
#[derive(Debug, Default)]
pub struct Points {
    /// Each centre, with what the cloud's radius is multiplied by for it.
    pub spheres: Vec<Vec4>,
    /// How far each goes for one unit of `CloudPose::motion`.
    pub velocities: Vec<Vec3>,
    /// The first texture coordinate, which a colour map reads.
    pub values: Vec<f32>,
    /// In sRGB.
    pub colors: Vec<[u8; 4]>,
}

#[derive(Debug)]
pub struct PointCloud {
    pub points: Points,
    pub clusters: Vec<Extent>,
    pub extent: Extent,
    /// For points that have no radii of their own.
    pub natural_radius: f32,
}

/// A cloud's `Deform` holds these two as morph weights.
#[derive(Clone, Copy)]
pub struct CloudPose {
    pub motion: f32,
    pub radius: f32,
}

impl CloudPose {
    pub fn of(deform: Option<&Deform>) -> Self {
        let weights = &deform.expect("a cloud is always posed").weights;
        Self {
            motion: weights[0],
            radius: weights[1],
        }
    }

    pub fn deform(self) -> Deform {
        Deform::new(Vec::new(), vec![self.motion, self.radius])
    }
}

/// The least and the most of some points' centres and velocities, and their largest radius.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    centres: [Vec3; 2],
    velocities: [Vec3; 2],
    radius: f32,
}

impl Extent {
    fn of(points: &Points, range: std::ops::Range<usize>) -> Self {
        let spheres = &points.spheres[range.clone()];
        let velocities = points.velocities.get(range).unwrap_or(&[Vec3::ZERO]);
        Self {
            centres: least_and_most(spheres.iter().map(|sphere| sphere.truncate())),
            velocities: least_and_most(velocities.iter().copied()),
            radius: spheres.iter().map(|sphere| sphere.w).fold(0.0, f32::max),
        }
    }

    pub fn bounds(&self, pose: CloudPose) -> Bounds {
        let [one, other] = self.velocities.map(|velocity| velocity * pose.motion);
        let margin = self.radius * pose.radius;
        Bounds {
            min: (self.centres[0] + one.min(other) - margin).as_dvec3(),
            max: (self.centres[1] + one.max(other) + margin).as_dvec3(),
        }
    }
}

fn least_and_most(vectors: impl Iterator<Item = Vec3>) -> [Vec3; 2] {
    let widen = |[least, most]: [Vec3; 2], each: Vec3| [least.min(each), most.max(each)];
    vectors.fold([Vec3::INFINITY, Vec3::NEG_INFINITY], widen)
}

#[derive(Clone, Copy)]
struct Item {
    centre: Vec3,
    number: u32,
}

impl PointCloud {
    /// Points that are nowhere, or have no size, are left out. `None` if that is all of them.
    pub fn new(given: Points) -> Option<Self> {
        let item = |(sphere, number): (&Vec4, u32)| {
            let centre = sphere.truncate();
            (sphere.is_finite() && sphere.w > 0.0).then_some(Item { centre, number })
        };
        let mut items: Vec<Item> = given.spheres.iter().zip(0..).filter_map(item).collect();
        if items.is_empty() {
            return None;
        }
        sort_into_leaves(&mut items);
        let points = Points {
            spheres: in_order(given.spheres, &items),
            velocities: in_order(given.velocities, &items),
            values: in_order(given.values, &items),
            colors: in_order(given.colors, &items),
        };
        let count = items.len();
        let cluster = |first: usize| Extent::of(&points, first..count.min(first + CLUSTER_SIZE));
        Some(Self {
            clusters: (0..count).step_by(CLUSTER_SIZE).map(cluster).collect(),
            extent: Extent::of(&points, 0..count),
            natural_radius: natural_radius(&items),
            points,
        })
    }

    pub fn len(&self) -> usize {
        self.points.spheres.len()
    }

    pub fn digest(&self) -> Digest {
        let Points {
            spheres,
            velocities,
            values,
            colors,
        } = &self.points;
        digest::of_parts(&[
            cast_slice(spheres),
            cast_slice(velocities),
            cast_slice(values),
            cast_slice(colors),
        ])
    }

    /// Its centre and its radius.
    #[inline(always)]
    pub fn sphere(&self, point: usize, pose: CloudPose) -> (Vec3, f32) {
        let sphere = self.points.spheres[point];
        let velocity = self.points.velocities.get(point).copied().unwrap_or_default();
        (sphere.truncate() + velocity * pose.motion, sphere.w * pose.radius)
    }

    pub fn attributes(&self, point: usize) -> VertexAttributes {
        let value = self.points.values.get(point).copied().unwrap_or_default();
        let mut attributes = VertexAttributes::white(Vec2::new(value, 0.0));
        if let Some(&[red, green, blue, _]) = self.points.colors.get(point) {
            attributes.color = Vec3::from([red, green, blue].map(linear_from_srgb8)).extend(1.0).into();
        }
        attributes
    }
}

fn in_order<T: Copy>(values: Vec<T>, items: &[Item]) -> Vec<T> {
    let value = |item: &Item| values.get(item.number as usize).copied();
    items.iter().map_while(value).collect()
}

/// Halves them again and again across their longest side, always between whole clusters or leaves.
fn sort_into_leaves(items: &mut [Item]) {
    if items.len() <= LEAF_SIZE {
        return;
    }
    let [least, most] = least_and_most(items.iter().map(|item| item.centre));
    let axis = (most - least).max_position();
    let run = if items.len() > CLUSTER_SIZE {
        CLUSTER_SIZE
    } else {
        LEAF_SIZE
    };
    let middle = items.len().div_ceil(run) / 2 * run;
    items.select_nth_unstable_by(middle, |a, b| a.centre[axis].total_cmp(&b.centre[axis]));
    let (low, high) = items.split_at_mut(middle);
    if middle > MIN_PARALLEL_POINTS {
        rayon::join(|| sort_into_leaves(low), || sort_into_leaves(high));
    } else {
        sort_into_leaves(low);
        sort_into_leaves(high);
    }
}

fn natural_radius(items: &[Item]) -> f32 {
    let diagonal = |some: &[Item]| {
        let [least, most] = least_and_most(some.iter().map(|item| item.centre));
        f64::from(least.distance(most))
    };
    let whole = diagonal(items);
    if whole == 0.0 {
        return MAX_RADIUS_SHARE as f32;
    }
    // The geometric mean is not swayed by strays.
    let leaves = items.chunks(LEAF_SIZE);
    let logarithms = leaves.clone().map(|leaf| libm::log(diagonal(leaf).max(1e-4 * whole)));
    let typical = libm::exp(logarithms.sum::<f64>() / leaves.len() as f64);
    (RADIUS_PER_LEAF * typical).min(MAX_RADIUS_SHARE * whole) as f32
}
