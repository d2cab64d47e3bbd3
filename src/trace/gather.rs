//! The indirect light at one point of a surface.
//!
//! Probes give the light from afar, with no noise. Short rays find what stands too near for the probes to tell, and
//! figures, which probes never see. Their share is a ratio (Heitz, Hill and McGuire, 2018), so open ground stays clean.

use std::{
    f32::consts::TAU,
    ops::{Add, Mul},
    sync::{Arc, LazyLock},
};

use glam::{Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::{
    bvh::Ray,
    ground::Ground,
    lattice::{Site, level_within, spacing},
    probes::{DESCENT, Probes},
    sphere::{Facing, Surround, bin_toward, lattice, scatter},
    tracer::{Hit, Tracer},
    world::lifted,
};
use crate::base::color::luminance;

/// Neighbouring points cast different rays, and repeat them after this many (Keller and Heidrich, 2001). The rays are
/// fixed in the world, so the light that a block of points finds does not change as the camera moves.
pub const PATTERN: usize = 16;
const MATT_RAYS: usize = 8;
/// Steradians.
const MATT_SHARE: f32 = TAU / (PATTERN * MATT_RAYS) as f32;
const GLOSSY_RAYS: usize = 2;

/// Of the short rays, in probe spacings.
const NEAR_REACH: f32 = 2.2;

/// Within this many pixels of a wall, rays take over from shadow maps.
const CONTACT_PIXELS: f32 = 10.0;

/// Smoother than the first, a reflection is traced all the way. Rougher than the second, probes are sharp enough.
const TRACED_ROUGHNESS: [f32; 2] = [0.3, 0.55];

/// Points of the unit disc, evenly spread.
static DISC: LazyLock<Vec<Vec2>> = LazyLock::new(|| {
    let point = |Vec2 { x, y }| Vec2::from_angle(TAU * y) * x.sqrt();
    (0..PATTERN * MATT_RAYS)
        .map(|index| point(lattice(index, PATTERN * MATT_RAYS)))
        .collect()
});

#[derive(Clone, Copy)]
pub struct Receiver {
    /// From the world's origin.
    pub position: Vec3,
    pub normal: Vec3,
    pub face_normal: Vec3,
    pub toward_eye: Vec3,
    pub roughness: f32,
    pub is_glossy: bool,
    pub is_ground: bool,
    /// The side of a pixel there, and the spacing of probes that it wants, in metres.
    pub pixel: f32,
    pub spacing: f32,
}

/// What one point's rays found. Means of these over a block of points make the light.
#[derive(Clone, Copy, Default)]
pub struct Found {
    /// A white matt surface's radiance, by the probes and under an open sky.
    pub far: Vec3,
    pub open: Vec3,
    /// The probes' luminance along the rays that met nothing near, and along all.
    pub passed: f32,
    pub aimed: f32,
    /// From what the others met, in direct light and in the probes'.
    pub near: Vec3,
    pub near_ambient: Vec3,
}

/// Light, as a share of the open sky's and a radiance besides.
#[derive(Clone, Copy, Default)]
pub struct Split {
    pub sky: f32,
    pub rest: Vec3,
}

impl Split {
    pub const OPEN: Self = Self {
        sky: 1.0,
        rest: Vec3::ZERO,
    };

    /// The sky takes as much as it can, since the renderer knows it for each pixel's own normal.
    fn of(light: Vec3, open_sky: Vec3) -> Self {
        let sky = ((light + 1e-20) / (open_sky + 1e-20)).min_element().clamp(0.0, 1.0);
        Self {
            sky,
            rest: (light - open_sky * sky).max(Vec3::ZERO),
        }
    }
}

impl Found {
    pub fn light(self) -> Split {
        let passed = if self.aimed > 0.0 {
            self.passed / self.aimed
        } else {
            1.0
        };
        // What stands near is shaded by this surface about as much as it shades this surface.
        let lit = |shade: Vec3| self.far * passed + self.near + self.near_ambient * shade;
        let shade = (0..3).fold(Vec3::ONE, |shade, _| {
            ((lit(shade) + 1e-20) / (self.far + 1e-20)).min(Vec3::ONE)
        });
        Split::of(lit(shade), self.open)
    }
}

macro_rules! weighable {
    ($name:ident: $($field:ident),*) => {
        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self { $($field: self.$field + other.$field),* }
            }
        }

        impl Mul<f32> for $name {
            type Output = Self;
            fn mul(self, weight: f32) -> Self {
                Self { $($field: self.$field * weight),* }
            }
        }
    };
}
weighable!(Found: far, open, passed, aimed, near, near_ambient);
weighable!(Split: sky, rest);

/// Gathers for many points in turn, on one thread.
pub struct Gatherer<'a> {
    probes: &'a Probes,
    movers: &'a Tracer,
    /// The probes that it has used, which it can reach again with no lock.
    known: Vec<Arc<Surround>>,
    numbers: FxHashMap<Site, usize>,
    /// Those around the current point, with their weights.
    around: Vec<(usize, f32)>,
}

impl<'a> Gatherer<'a> {
    pub fn new(probes: &'a Probes, movers: &'a Tracer) -> Self {
        Self {
            probes,
            movers,
            known: Vec::new(),
            numbers: FxHashMap::default(),
            around: Vec::new(),
        }
    }

    /// Finds the probes in sight of a point, on the widest grid that has any, and returns that grid's spacing.
    /// A zero `normal` is a point in the air.
    fn settle(&mut self, point: Vec3, normal: Vec3, widest: i32) -> f32 {
        self.around.clear();
        for level in (widest - DESCENT..=widest).rev() {
            let (low, within) = Site::below(point, level);
            for corner in 0..8 {
                let along = |axis: usize| {
                    if corner >> axis & 1 == 1 {
                        within[axis]
                    } else {
                        1.0 - within[axis]
                    }
                };
                let site = low.corner(corner);
                // One that sinks toward the surface's plane fades out.
                let height = (site.position() - point).dot(normal) * spacing(-level);
                let rise = if normal == Vec3::ZERO {
                    1.0
                } else {
                    (height * 8.0).min(1.0)
                };
                let weight = (along(0) * along(1) * along(2) + 1e-4) * rise;
                if weight > 0.0 && self.probes.world.connects(point, site.position()) {
                    let number = *self.numbers.entry(site).or_insert_with(|| {
                        self.known.push(self.probes.at(site));
                        self.known.len() - 1
                    });
                    self.around.push((number, weight));
                }
            }
            let total: f32 = self.around.iter().map(|(_, weight)| weight).sum();
            if total > 0.0 {
                self.around.iter_mut().for_each(|(_, weight)| *weight /= total);
                return spacing(level);
            }
        }
        spacing(widest)
    }

    fn blend<T: std::iter::Sum + Mul<f32, Output = T>>(&self, read: impl Fn(&Surround) -> T) -> T {
        self.around
            .iter()
            .map(|&(number, weight)| read(&self.known[number]) * weight)
            .sum()
    }

    /// The mean radiance around a point in the air.
    pub fn glow(&mut self, point: Vec3) -> Vec3 {
        self.settle(point, Vec3::ZERO, 0);
        self.blend(Surround::mean)
    }

    /// The first thing along a ray, and how far it counts: a mover wholly, and the set less as probes take over.
    fn first(&self, ray: &Ray, reach: f32, ground: &Option<Ground>) -> Option<(Hit, f32)> {
        let mover = self.movers.first(ray, f32::MAX);
        match self
            .probes
            .world
            .first(ray, mover.as_ref().map_or(reach, |mover| mover.distance), ground)
        {
            Some(hit) => {
                let share = (2.0 - 2.0 * (hit.distance / reach)).min(1.0);
                (share > 0.0).then_some((hit, share))
            }
            None => mover.map(|mover| (mover, 1.0)),
        }
    }

    /// What a hit gives off, and reflects of the suns and the lamps. A glow much smaller than the ray's `share` of the
    /// sphere is found by so few rays that it would show as spots, and fades.
    fn direct(&self, (ray, hit): (&Ray, &Hit), ground: &Option<Ground>, chance: f32, share: f32) -> Vec3 {
        let world = &self.probes.world;
        let blocks = |ray: &Ray, reach: f32| world.set.blocks(ray, reach) || self.movers.blocks(ray, reach);
        let sunlit = ground.map_or(1.0, |ground| ground.sunlit);
        let direct = world
            .lights
            .direct((lifted(ray, hit), hit.normal), chance, sunlit, blocks);
        // What a lamp lights from very near is a glow about as wide as that distance.
        let nearest = world
            .lights
            .lamps
            .iter()
            .map(|lamp| lamp.at(ray.at(hit.distance), hit.normal).2)
            .fold(f32::MAX, f32::min);
        let faded = |size: f32| (size / share).min(1.0).powi(2);
        hit.emission * faded(hit.apparent_size)
            + hit.albedo * (direct.from_suns + direct.from_lamps * faded((nearest / hit.distance).powi(2) / 4.0))
    }

    /// What a hit reflects of the current point's probes.
    fn near_ambient(&self, hit: &Hit) -> Vec3 {
        let facing = Facing::new(hit.normal);
        hit.albedo * self.blend(|probe| probe.matt(facing))
    }

    /// What one ray sees, however far. `finest` is the narrowest grid of probes to light it by.
    pub fn look(&self, ray: &Ray, ground: &Option<Ground>, finest: f32, chance: Vec2, share: f32) -> Split {
        let Some((hit, _)) = self.first(ray, f32::MAX, ground) else {
            return Split::OPEN;
        };
        let ambient = self.probes.ambient((ray, &hit), finest, chance);
        Split {
            sky: 0.0,
            rest: self.direct((ray, &hit), ground, (chance.y * 4096.0).fract(), share) + hit.albedo * ambient,
        }
    }

    /// A point just off a receiver, in the space that the camera is in.
    fn start_of(
        &self,
        &Receiver {
            position,
            face_normal,
            toward_eye,
            pixel,
            is_ground,
            ..
        }: &Receiver,
    ) -> Vec3 {
        let world = &self.probes.world;
        let slack = 1.5 * world.set.slack.max(self.movers.slack) + position.abs().max_element() * 1e-6;
        let start = position + face_normal * (0.5 * pixel + slack) + toward_eye * (1.5 * pixel + slack);
        if is_ground {
            start.with_y(start.y.max(world.ground_height(start) + pixel))
        } else {
            start
        }
    }

    /// A shadow map cannot tell which side of a thin wall a point is on, within a texel of where they meet. This gives
    /// the lights that the set hides, and those that it hides from that near. Bit 0 is the first sun, and the next six
    /// are the first lamps.
    pub fn hidden_lights(&self, receiver: &Receiver) -> [u8; 2] {
        let (world, origin) = (&self.probes.world, self.start_of(receiver));
        let sun = world
            .lights
            .suns
            .first()
            .map(|sun| (0, sun.direction.as_vec3(), sun.radius.tan() as f32, f32::MAX));
        let lamps = world.lights.lamps.iter().zip(1..7).map(|(lamp, bit)| {
            let (_, toward, distance) = lamp.at(origin, receiver.normal);
            (
                bit,
                toward,
                lamp.lamp.radius as f32 / distance,
                distance - lamp.clearance,
            )
        });
        let contact = CONTACT_PIXELS * receiver.pixel / receiver.face_normal.dot(receiver.toward_eye).max(0.1);
        let facing = sun
            .into_iter()
            .chain(lamps)
            .filter(|(_, toward, ..)| toward.dot(receiver.face_normal) > -0.1);
        facing.fold([0; 2], |[hidden, beside], (bit, direction, width, distance)| {
            // Farther off, a wide light's shadow is soft, and must be left to the map.
            let reach = (receiver.pixel * 3.0 / width.max(0.002)).min(distance);
            world
                .set
                .first_opaque(&Ray { origin, direction }, reach)
                .map_or([hidden, beside], |hit| {
                    let is_beside = hit.distance * -hit.normal.dot(direction) < contact;
                    [hidden | 1 << bit, beside | u8::from(is_beside) << bit]
                })
        })
    }

    /// For matt and for glossy reflection. `turn` is the point's place in the pattern, and `block` that block's
    /// place in a larger one, over which rough reflections are blurred.
    pub fn gather(&mut self, receiver: &Receiver, [turn, block]: [usize; 2]) -> (Found, Split) {
        let (
            Receiver {
                normal, face_normal, ..
            },
            world,
            origin,
        ) = (*receiver, &self.probes.world, self.start_of(receiver));
        // The points of a block disagree about the grid, which fades one grid into the next.
        let share = (turn as f32 + 0.5) / PATTERN as f32;
        let spacing = self.settle(origin, face_normal, level_within(receiver.spacing * (1.0 + share)));
        let ground = if receiver.is_ground {
            None
        } else {
            world.ground_below(origin)
        };
        let reach = NEAR_REACH * receiver.spacing.min(2.0 * spacing);
        let above = |direction: Vec3| direction - face_normal * 2.0 * face_normal.dot(direction).min(0.0);

        let (facing, (across, up)) = (Facing::new(normal), normal.any_orthonormal_pair());
        let (far, open) = (
            self.blend(|probe| probe.matt(facing)),
            world.lights.open_sky.matt(facing),
        );
        let mut found = Found {
            far,
            open,
            ..Found::default()
        };
        for index in (turn..PATTERN * MATT_RAYS).step_by(PATTERN) {
            let Vec2 { x, y } = DISC[index];
            let direction = above(across * x + up * y + normal * (1.0 - x * x - y * y).sqrt());
            let (ray, bin) = (Ray { origin, direction }, bin_toward(direction));
            let aimed = self.blend(|probe| probe.luminances[bin]) + 0.01 * luminance(far);
            found.aimed += aimed;
            found.passed += aimed;
            if let Some((hit, share)) = self.first(&ray, reach, &ground) {
                found.passed -= aimed * share;
                found.near +=
                    self.direct((&ray, &hit), &ground, scatter(0, index).x, MATT_SHARE) * (share / MATT_RAYS as f32);
                found.near_ambient += self.near_ambient(&hit) * (share / MATT_RAYS as f32);
            }
        }
        if !receiver.is_glossy {
            return (found, Split::default());
        }

        let [smooth, rough] = TRACED_ROUGHNESS;
        let is_traced = receiver.roughness < smooth + (rough - smooth) * share;
        let lobe_share = MATT_SHARE * receiver.roughness.powi(2);
        let reflect = |index: usize| {
            let even = lattice(index, PATTERN * PATTERN * GLOSSY_RAYS);
            let direction = above(glossy_direction(receiver, even));
            let (ray, chance) = (Ray { origin, direction }, scatter(1, index));
            if is_traced {
                return self.look(&ray, &ground, 2.0 * spacing, chance, lobe_share);
            }
            let bin = bin_toward(direction);
            let far = Split::of(self.blend(|probe| probe.bins[bin]), world.lights.open_sky.bins[bin]);
            self.first(&ray, reach, &ground).map_or(far, |(hit, share)| {
                let rest = self.direct((&ray, &hit), &ground, chance.x, lobe_share) + self.near_ambient(&hit);
                far * (1.0 - share) + Split { sky: 0.0, rest } * share
            })
        };
        let glossy = (0..GLOSSY_RAYS)
            .map(|ray| reflect((ray * PATTERN + turn) * PATTERN + block))
            .fold(Split::default(), Split::add);
        (found, glossy * (1.0 / GLOSSY_RAYS as f32))
    }
}

/// The eye's ray, reflected by one of GGX's visible facets (Dupuy and Benyoub, 2023).
fn glossy_direction(
    &Receiver {
        normal,
        toward_eye,
        roughness,
        ..
    }: &Receiver,
    even: Vec2,
) -> Vec3 {
    let stretch = |vector: Vec3| {
        let height = normal * normal.dot(vector).max(1e-3);
        ((vector - height) * roughness * roughness + height).normalize()
    };
    let (eye, (across, up)) = (stretch(toward_eye), normal.any_orthonormal_pair());
    let z = (1.0 - even.x) * (1.0 + eye.dot(normal)) - eye.dot(normal);
    let round = Vec2::from_angle(TAU * even.y) * (1.0 - z * z).max(0.0).sqrt();
    (-toward_eye).reflect(stretch(eye + across * round.x + up * round.y + normal * z))
}
