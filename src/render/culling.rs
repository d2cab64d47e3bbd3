//! Which of a crowd's spheres can change a pixel: those in a view, and those whose shadows fall into one.
//!
//! This is the coarse step. Each view and each shadow map then tests the boxes of the instances that are left.

use glam::{DVec3, DVec4};

use super::{outlooks::outlooks, view::View};
use crate::{
    geometry::bounds::Sphere,
    snapshot::{Lamp, RenderSettings, Snapshot, Sun, sampling::Sample},
};

/// Pixels around a view that its shadow maps may read, for a narrow sun and for a wide one.
const MARGINS: [f64; 2] = [32.0, 160.0];
/// The same for a lamp's maps, as a tangent.
const LAMP_MARGIN: f64 = 0.1;

pub struct Interest {
    /// Of each view, in the world, and positive inside.
    frusta: Vec<Vec<DVec4>>,
    suns: Vec<Sun>,
    lamps: Vec<Lamp>,
    /// No shadow falls below this y.
    floor: f64,
}

impl Interest {
    pub fn new(snapshot: &Snapshot, settings: &RenderSettings, sample: &Sample) -> Self {
        let margin = MARGINS[usize::from(snapshot.suns.iter().any(|sun| sun.radius > 0.01))];
        let frustum = |view: &View| {
            let widened = view.sides.map(|side| {
                side / side.truncate().length() + (view.forward * view.pixel_size.y).extend(view.pixel_size.x) * margin
            });
            let planes = widened.into_iter().chain([view.forward.extend(0.0)]);
            planes
                .map(|plane| (plane - DVec4::W * plane.truncate().dot(view.eye)) / plane.truncate().length())
                .collect()
        };
        let views = outlooks(
            View::new(&snapshot.camera, settings.size, sample),
            snapshot,
            settings.mirror_depth,
        );
        let is_unbounded = snapshot.fills_air();
        let floors = (snapshot
            .instances
            .iter()
            .map(|each| each.bounds().transformed(&each.world_from_mesh).min.y))
        .chain(snapshot.crowds.iter().map(|crowd| crowd.floor()))
        .chain(snapshot.fields.iter().map(|field| field.floor()));
        Self {
            frusta: views.iter().map(|outlook| frustum(&outlook.view)).collect(),
            suns: snapshot.suns.clone(),
            lamps: snapshot.lamps.clone(),
            floor: if is_unbounded {
                f64::NEG_INFINITY
            } else {
                floors.fold(f64::INFINITY, f64::min)
            },
        }
    }

    pub fn holds(&self, sphere: Sphere) -> bool {
        let from_sun = |sun: &Sun| self.meets(sphere, -sun.direction, 2.0 * sun.radius.tan());
        let from_lamp = |lamp: &Lamp| {
            let (offset, radius) = (sphere.centre - lamp.position, sphere.radius + lamp.radius);
            let distance = offset.length();
            let radius = radius + LAMP_MARGIN * distance;
            let in_cone = |[_, outer]: [f32; 2]| {
                offset.angle_between(lamp.rotation * DVec3::NEG_Z) < f64::from(outer) + (radius / distance).asin()
            };
            let growth = || radius / (distance * distance - radius * radius).sqrt();
            distance <= 1.5 * radius
                || lamp.cone.is_none_or(in_cone) && self.meets(Sphere { radius, ..sphere }, offset / distance, growth())
        };
        self.meets(sphere, DVec3::ZERO, 0.0) || self.suns.iter().any(from_sun) || self.lamps.iter().any(from_lamp)
    }

    /// Whether a sphere touches a view as it moves along a direction, and grows by `growth` for each metre.
    fn meets(&self, Sphere { centre, radius }: Sphere, direction: DVec3, growth: f64) -> bool {
        let above_floor = DVec3::Y.extend(-self.floor.max(-1e300));
        self.frusta.iter().any(|planes| {
            let (mut first, mut last) = (0.0f64, f64::INFINITY);
            for plane in planes.iter().chain([&above_floor]) {
                let (inside, rate) = (
                    plane.dot(centre.extend(1.0)) + radius,
                    plane.truncate().dot(direction) + growth,
                );
                if rate > 0.0 {
                    first = first.max(-inside / rate);
                } else if inside < 0.0 {
                    return false;
                } else {
                    last = last.min(inside / rate.abs());
                }
            }
            first <= last
        })
    }
}
