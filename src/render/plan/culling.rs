//! Which of a crowd's bounding spheres can change a pixel: those in a view, and those whose shadows fall into one.
//!
//! This is the coarse step. Each view and each shadow map then tests the boxes of the instances that are left.

use std::collections::VecDeque;

use glam::{DVec3, DVec4};

use super::{drawables::place_instances, views::render_views};
use crate::{
    base::profile,
    geometry::bounds::Sphere,
    render::{occlusion::Occluders, view::View},
    snapshot::{Lamp, RenderSettings, Snapshot, Sun, sampling::Sample},
};

/// Pixels around a view that its shadow maps may read.
const NARROW_SUN_MARGIN: f64 = 32.0;
const WIDE_SUN_MARGIN: f64 = 160.0;
/// Radians.
const WIDE_SUN_RADIUS: f64 = 0.01;
/// The same margin for a lamp's maps, as a tangent.
const LAMP_MARGIN: f64 = 0.1;

/// For fewer, it is not worth finding where the walls end a view.
const MIN_INSTANCES_FOR_FAR_PLANE: usize = 2000;

pub struct CrowdCuller {
    /// The planes of each view, in the world, and positive inside.
    frusta: Vec<Vec<DVec4>>,
    suns: Vec<Sun>,
    lamps: Vec<Lamp>,
    /// No shadow falls below this y.
    floor: f64,
}

impl CrowdCuller {
    pub fn new(snapshot: &Snapshot, settings: &RenderSettings, sample: &Sample) -> Self {
        let has_wide_sun = snapshot.suns.iter().any(|sun| sun.radius > WIDE_SUN_RADIUS);
        let margin = if has_wide_sun {
            WIDE_SUN_MARGIN
        } else {
            NARROW_SUN_MARGIN
        };
        let views = render_views(snapshot, settings, sample);
        let has_many = snapshot.crowds.iter().map(|crowd| crowd.count).sum::<usize>() >= MIN_INSTANCES_FOR_FAR_PLANE;
        let frustum = |view: &View| {
            let farthest = has_many.then(|| farthest_depth(snapshot, view)).flatten();
            widened_frustum(view, farthest, margin)
        };
        Self {
            frusta: views.iter().map(|view| frustum(&view.view)).collect(),
            suns: snapshot.suns.clone(),
            lamps: snapshot.lamps.clone(),
            floor: lowest_receiver(snapshot),
        }
    }

    pub fn keeps(&self, sphere: Sphere) -> bool {
        let is_in_view = self.sweep_meets_view(sphere, DVec3::ZERO, 0.0);
        is_in_view
            || self
                .suns
                .iter()
                .any(|sun| self.sweep_meets_view(sphere, -sun.direction, 2.0 * sun.radius.tan()))
            || self.lamps.iter().any(|lamp| self.shadows_view(sphere, lamp))
    }

    fn shadows_view(&self, sphere: Sphere, lamp: &Lamp) -> bool {
        let offset = sphere.centre - lamp.position;
        let distance = offset.length();
        let radius = sphere.radius + lamp.radius + LAMP_MARGIN * distance;
        // So near the lamp, its shadow may fall almost anywhere.
        if distance <= 1.5 * radius {
            return true;
        }
        let is_in_cone = lamp.cone.is_none_or(|cone| {
            offset.angle_between(lamp.rotation * DVec3::NEG_Z) < f64::from(cone.outer) + (radius / distance).asin()
        });
        // The tangent of its shadow cone's half-angle.
        let growth = radius / (distance * distance - radius * radius).sqrt();
        is_in_cone && self.sweep_meets_view(Sphere { radius, ..sphere }, offset / distance, growth)
    }

    /// Whether a sphere touches a view as it moves along a direction, and grows by `growth` for each metre.
    fn sweep_meets_view(&self, sphere: Sphere, direction: DVec3, growth: f64) -> bool {
        let above_floor = DVec3::Y.extend(-self.floor.max(-1e300));
        self.frusta.iter().any(|planes| {
            // Each plane narrows the stretch of the way over which it is inside.
            let mut enters = 0.0f64;
            let mut leaves = f64::INFINITY;
            for plane in planes.iter().chain([&above_floor]) {
                let inside = plane.dot(sphere.centre.extend(1.0)) + sphere.radius;
                let rate = plane.truncate().dot(direction) + growth;
                if rate > 0.0 {
                    enters = enters.max(-inside / rate);
                } else if inside < 0.0 {
                    return false;
                } else {
                    leaves = leaves.min(inside / rate.abs());
                }
            }
            enters <= leaves
        })
    }
}

/// Turns a sample's crowds into the instances that it can see. `later` gets the same ones, in the same order.
pub fn expand_crowds(
    snapshot: &mut Snapshot,
    later: Option<&mut Snapshot>,
    settings: &RenderSettings,
    sample: &Sample,
) {
    if snapshot.crowds.is_empty() {
        return;
    }
    let culler = CrowdCuller::new(snapshot, settings, sample);
    profile::stage("crowds", || {
        let mut decisions = VecDeque::new();
        snapshot.expand_crowds(!settings.culling, |group| {
            *decisions.push_back_mut(group.fade.shows_in(sample.dither.lod) && culler.keeps(group.sphere))
        });
        if let Some(later) = later {
            later.expand_crowds(!settings.culling, |_| decisions.pop_front().unwrap_or(false));
        }
    });
}

/// `None` unless what is not in a crowd closes the whole view off, as a room does.
fn farthest_depth(snapshot: &Snapshot, view: &View) -> Option<f64> {
    let occluders = Occluders::in_view(snapshot, &place_instances(snapshot, view), view)?;
    Some(occluders.finish()?.farthest_depth(view)).filter(|depth| depth.is_finite())
}

/// By `margin` pixels, as planes in the world with unit normals.
fn widened_frustum(view: &View, farthest: Option<f64>, margin: f64) -> Vec<DVec4> {
    let one_pixel = (view.forward * view.footprint.per_depth).extend(view.footprint.constant);
    let sides = view
        .sides
        .map(|side| side / side.truncate().length() + one_pixel * margin);
    let in_world = |plane: DVec4| (plane - DVec4::W * plane.truncate().dot(view.eye)) / plane.truncate().length();
    sides
        .into_iter()
        .chain([view.forward.extend(0.0)])
        .chain(farthest.map(|depth| (-view.forward).extend(depth + view.pixel_at(depth) * margin)))
        .map(in_world)
        .collect()
}

fn lowest_receiver(snapshot: &Snapshot) -> f64 {
    if snapshot.has_shadows_in_air() {
        return f64::NEG_INFINITY;
    }
    let instances = snapshot.instances.iter().map(|instance| instance.world_bounds().min.y);
    let crowds = snapshot.crowds.iter().map(|crowd| crowd.floor());
    let fields = snapshot.fields.iter().map(|field| field.floor());
    instances.chain(crowds).chain(fields).fold(f64::INFINITY, f64::min)
}
