//! Indirect light, traced on the CPU: the sky's where it can reach, and all light after it has bounced.
//!
//! Everything is a function of one instant. What is kept between frames is kept under a digest of all that made it.

mod bvh;
mod finish;
mod gather;
mod ground;
mod lattice;
mod lights;
mod probes;
mod sheet;
mod soup;
mod sparks;
mod sphere;
mod tracer;
mod world;

use std::sync::Arc;

use bvh::Ray;
use gather::Gatherer;
pub use gather::{Receiver, Split};
use glam::{DVec3, UVec2, Vec3};
use lights::Lights;
use probes::Probes;
pub use sheet::Indirect;
use sparks::Sparks;
use tracer::{Library, Tracer};
use world::World;

use crate::{
    base::{
        digest::{self, Digest},
        picture::Grid,
    },
    snapshot::{Instance, Snapshot},
};

/// A rigid thing with this many square metres on its box's largest side can shut light out of a room, as a door does.
/// When one moves, the probes are traced again.
const SHUTTER_AREA: f64 = 1.5;

/// Every mesh that moves and has less surface than this many square metres stays out of the probes' sight.
const LARGEST_MOVER: f64 = 3.0;

/// The last value, with the digest of what it was made from.
struct Kept<T>(Option<(Digest, T)>);

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Kept<T> {
    fn get(&mut self, digest: Digest, make: impl FnOnce() -> T) -> &mut T {
        self.0.take_if(|(kept, _)| *kept != digest);
        &mut self.0.get_or_insert_with(|| (digest, make())).1
    }
}

#[derive(Default)]
pub struct Bounce {
    library: Library,
    sky: Kept<Grid<Vec3>>,
    set: Kept<Arc<Tracer>>,
    probes: Kept<Probes>,
}

/// One instant, ready to be asked for its light.
pub struct Lit<'a> {
    probes: &'a Probes,
    movers: Tracer,
}

impl Bounce {
    pub fn prepare(&mut self, snapshot: &Snapshot) -> Lit<'_> {
        let (movers, set): (Vec<&Instance>, Vec<&Instance>) = snapshot
            .instances
            .iter()
            .filter(|each| snapshot.materials[each.material].layers.liquid.is_none())
            .partition(|each| is_mover(each));
        // A round number, so that the grids stay put, and near enough for single precision.
        let anchors = set.iter().filter(|each| !each.moves).chain(&set).chain(&movers);
        let origin = anchors
            .map(|each| (each.world_from_mesh.translation / 1024.0).round() * 1024.0)
            .next();
        let origin = origin.unwrap_or_default();

        let described: Vec<_> = set
            .iter()
            .map(|each| {
                (
                    &each.mesh,
                    each.world_from_mesh,
                    &each.deform,
                    each.material,
                    &snapshot.materials[each.material],
                )
            })
            .collect();
        let set_digest = digest::of_data(&(described, origin));
        let set = self.set.get(set_digest, || {
            Arc::new(Tracer::new(&set, &snapshot.materials, origin, &mut self.library))
        });
        let bulbs: Vec<f64> = snapshot.lamps.iter().map(|lamp| snapshot.bulb_radius(lamp)).collect();
        let Snapshot {
            sky,
            suns,
            lamps,
            fields,
            ..
        } = snapshot;
        let tints: Vec<_> = snapshot.tints(origin).collect();
        let digest = digest::of_data(&(set_digest, &sky.light, sky.rotation, suns, lamps, bulbs, fields, tints));
        let probes = self.probes.get(digest, || {
            let small_sky = sky
                .light
                .panorama
                .as_ref()
                .map(|sky| &*self.sky.get(sky.digest, || lights::small_sky(sky)));
            let mut lights = Lights::new(snapshot, small_sky, &probes::FINE, origin);
            let sparks = Sparks::new(set, &mut lights);
            Probes::new(World {
                origin,
                set: set.clone(),
                fields: fields.clone(),
                lights,
                sparks,
            })
        });
        probes.limit_memory();
        let movers = Tracer::new(&movers, &snapshot.materials, origin, &mut self.library);
        self.library.sweep();
        Lit { probes, movers }
    }
}

fn is_mover(instance: &Instance) -> bool {
    let matrix = instance.world_from_mesh.matrix3;
    let scales = DVec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length());
    let is_small = || {
        let size = instance.mesh.bounds.size() * scales;
        let largest_side = (size * DVec3::new(size.y, size.z, size.x)).max_element();
        largest_side < SHUTTER_AREA || instance.mesh.area * scales.max_element().powi(2) < LARGEST_MOVER
    };
    instance.moves && (instance.deform.is_some() || is_small())
}

impl Lit<'_> {
    /// Where receivers' positions count from.
    pub fn origin(&self) -> DVec3 {
        self.probes.world.origin
    }

    /// The mean radiance around a point in the air, less the suns and the lamps themselves.
    pub fn glow_at(&self, point: DVec3) -> Vec3 {
        Gatherer::new(self.probes, &self.movers).glow((point - self.origin()).as_vec3())
    }

    /// What a point sees of the set, in the direction that each pixel is given.
    pub fn seen_from(&self, point: DVec3, size: UVec2, toward: impl Fn(u32, u32) -> Vec3 + Sync) -> Grid<Split> {
        let (origin, nothing) = (
            (point - self.origin()).as_vec3(),
            Tracer::new(&[], &[], point, &mut Library::default()),
        );
        let (gatherer, ground) = (
            Gatherer::new(self.probes, &nothing),
            self.probes.world.ground_below(origin),
        );
        Grid::from_fn(size, |x, y| {
            let chance = sphere::scatter(y.into(), (x * size.y) as usize);
            gatherer.look(
                &Ray {
                    origin,
                    direction: toward(x, y),
                },
                &ground,
                1.0,
                chance,
                0.0,
            )
        })
    }
}
