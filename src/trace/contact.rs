//! Finds the lights that a wall hides from the points right beside it.
//!
//! A shadow map cannot tell which side of a thin wall a point is on, within a texel of where they meet.

use glam::Vec3;

use super::{guide::Guide, hit::Hit, ray::Ray, scene::Scene};
use crate::base::picture::Grid;

/// The suns and then the lamps have a bit each, up to so many.
const MAX_CONTACT_LIGHTS: usize = 32;

/// Within this many pixels of a wall, rays take over from shadow maps.
const CONTACT_PIXELS: f32 = 10.0;

/// So they do under a ledge that stands out by fewer pixels than this, which a map's bias would step over.
const LEDGE_PIXELS: f32 = 4.0;

/// A shadow whose edge is softer than this many pixels is left to the map.
const MAX_PENUMBRA_PIXELS: f32 = 3.0;
/// A light's width counts as at least this tangent, which keeps the rays short.
const MIN_WIDTH: f32 = 0.02;

/// A bit for each light.
#[derive(Clone, Copy, Default)]
pub struct Blocked {
    anywhere: u32,
    beside: u32,
}

/// `pixel` is a pixel's side there, along the surface.
pub fn blocked_lights(scene: &Scene, eye: Vec3, origin: Vec3, face_normal: Vec3, pixel: f32) -> Blocked {
    let mut blocked = Blocked::default();
    // These rays see one instant, and would freeze a mover's shadow. Only one that looms like a wall is worth that.
    let is_wall = |hit: &Hit<'_>| !hit.part.moves || hit.part.diagonal() > origin.distance(eye);
    let mut test = |bit: usize, direction: Vec3, width: f32, distance: f32| {
        if bit >= MAX_CONTACT_LIGHTS || direction.dot(face_normal) < -0.1 {
            return;
        }
        let reach = (MAX_PENUMBRA_PIXELS * pixel / width.max(MIN_WIDTH)).min(distance);
        if let Some(hit) = scene
            .geometry
            .first_opaque(&Ray { origin, direction }, reach)
            .filter(is_wall)
        {
            let is_beside = hit.distance * -hit.face_normal.dot(direction) < CONTACT_PIXELS * pixel;
            let is_beside = is_beside || hit.distance * direction.dot(face_normal) < LEDGE_PIXELS * pixel;
            blocked.anywhere |= 1 << bit;
            blocked.beside |= u32::from(is_beside) << bit;
        }
    };
    let suns = &scene.lights.suns;
    for (bit, sun) in suns.iter().enumerate() {
        test(bit, sun.direction, sun.radius, f32::MAX);
    }
    for (lamp, bit) in scene.lights.lamps.iter().zip(suns.len()..MAX_CONTACT_LIGHTS) {
        if lamp.may_light(origin) {
            let (direction, distance) = (lamp.position - origin).normalize_and_length();
            test(bit, direction, lamp.radius / distance, distance - lamp.clearance);
        }
    }
    blocked
}

/// Those that are hidden from a texel's neighbours on the same surface too, so that no shadow's edge is moved.
pub fn hidden_all_around(blocked: &Grid<Blocked>, guides: &Grid<Guide>, x: u32, y: u32) -> u32 {
    let mut hidden = blocked.at(x, y).beside;
    if hidden == 0 {
        return 0;
    }
    let centre = guides.at(x, y);
    for index in 0..9 {
        let [x, y] = [x as i32 + index % 3 - 1, y as i32 + index / 3 - 1];
        if centre.is_on_surface_of(&guides.clamped(x, y)) {
            hidden &= blocked.clamped(x, y).anywhere;
        }
    }
    hidden
}
