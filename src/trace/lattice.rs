//! Where probes stand: on endless grids that are fixed in the world, each twice as wide as the one before.

use std::sync::RwLock;

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use crate::anim::noise::mixed;

/// In cells. Walls stand at round numbers, and no probe should lie in one.
const OFFSET: Vec3 = Vec3::new(0.4371, 0.3719, 0.4613);

const SHARDS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site {
    /// The grid's spacing is 2 to this power, in metres.
    pub level: i32,
    pub cell: IVec3,
}

pub fn spacing(level: i32) -> f32 {
    f32::from_bits(((level + 127) as u32) << 23)
}

/// Of the widest grid that is no wider than this.
pub fn level_within(metres: f32) -> i32 {
    ((metres.to_bits() >> 23) as i32 - 127).clamp(-20, 30)
}

impl Site {
    /// The lowest corner of the cell that holds a point, and the point's place in that cell.
    pub fn below(point: Vec3, level: i32) -> (Self, Vec3) {
        let place = point * spacing(-level) - OFFSET;
        let floor = |along: f32| (along as i32).saturating_sub(i32::from(along < 0.0));
        let cell = IVec3::from(place.to_array().map(floor));
        (
            Self { level, cell },
            (place - cell.as_vec3()).clamp(Vec3::ZERO, Vec3::ONE),
        )
    }

    /// Bit 0 of `index` steps along X, bit 1 along Y and bit 2 along Z.
    pub fn corner(self, index: i32) -> Self {
        Self {
            cell: self
                .cell
                .saturating_add(IVec3::new(index & 1, index >> 1 & 1, index >> 2)),
            ..self
        }
    }

    pub fn position(self) -> Vec3 {
        (self.cell.as_vec3() + OFFSET) * spacing(self.level)
    }

    pub fn seed(self) -> u64 {
        self.cell
            .to_array()
            .into_iter()
            .fold(self.level as u64, |seed, along| mixed(seed << 20 ^ along as u64))
    }
}

/// Values that depend only on their site, each made when some thread first asks for it.
pub struct Memo<T>(Vec<RwLock<FxHashMap<Site, T>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self((0..SHARDS).map(|_| RwLock::default()).collect())
    }
}

impl<T: Clone> Memo<T> {
    /// Two threads may both make a value. They make the same one, and neither waits.
    pub fn get(&self, site: Site, make: impl FnOnce() -> T) -> T {
        let IVec3 { x, y, z } = site.cell;
        let shard = &self.0[(x.wrapping_add(y.wrapping_mul(7)).wrapping_add(z.wrapping_mul(19))) as usize % SHARDS];
        let known = shard.read().expect("reading cannot panic").get(&site).cloned();
        known.unwrap_or_else(|| {
            let made = make();
            shard
                .write()
                .expect("inserting cannot panic")
                .entry(site)
                .or_insert(made)
                .clone()
        })
    }

    /// Forgets them all once there are too many.
    pub fn limit_to(&mut self, most: usize) {
        if self
            .0
            .iter_mut()
            .flat_map(RwLock::get_mut)
            .map(|shard| shard.len())
            .sum::<usize>()
            > most
        {
            *self = Self::default();
        }
    }
}
