//! Chooses which of the paths that land in a cell of the irradiance cache are lit there.
//!
//! The cell's face is divided into strata, and each is lit once, with a ray that its number decides. So a cell's light
//! is nearly a function of its place, and stays steady from frame to frame. A cell that matters more has finer grids.

use glam::UVec2;
use smallvec::SmallVec;

use super::sampler::morton;

/// Grids have 2, 4, 8 and so on strata a side. Each is opened once the cell has this much importance.
const OPENS_AT: [u32; 6] = [1, 40, 400, 6_000, 80_000, 1_000_000];

/// The finest grid's side.
pub const SIDE: u32 = 1 << OPENS_AT.len();

/// A grid of n strata numbers them from n up to 2n, along a Z curve.
#[inline]
pub fn finest_at(place: UVec2) -> u32 {
    morton(place) + SIDE * SIDE
}

#[derive(Default)]
pub struct Strata {
    /// How many grids are open.
    grids: u32,
    /// A bit for each stratum that is lit.
    lit: SmallVec<[u64; 2]>,
}

impl Strata {
    #[inline]
    pub fn grids_for(importance: u32) -> u32 {
        OPENS_AT.iter().map(|&opens_at| u32::from(importance >= opens_at)).sum()
    }

    pub fn open(&mut self, importance: u32) {
        self.grids = Self::grids_for(importance);
        self.lit.resize((2usize << (2 * self.grids)).div_ceil(64), 0);
    }

    /// Whether every open stratum around one of the finest is lit. Coarser ones are lit first.
    #[inline]
    pub fn is_lit(&self, finest: u32) -> bool {
        self.has(in_grid(finest, self.grids))
    }

    /// The number of a stratum around one of the finest that was not lit yet.
    #[inline]
    pub fn claim(&mut self, finest: u32) -> Option<u32> {
        let mut around = (1..=self.grids).map(|grid| in_grid(finest, grid));
        let stratum = around.find(|&stratum| !self.has(stratum))?;
        self.lit[stratum as usize / 64] |= 1 << (stratum % 64);
        Some(stratum)
    }

    #[inline]
    fn has(&self, stratum: u32) -> bool {
        self.lit[stratum as usize / 64] & 1 << (stratum % 64) != 0
    }
}

/// Grids count from 1.
#[inline]
fn in_grid(finest: u32, grid: u32) -> u32 {
    finest >> (2 * (OPENS_AT.len() as u32 - grid))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_same_strata_are_lit_in_whatever_order_paths_land() {
        let lit = |stride: u32| {
            let mut strata = Strata::default();
            let places = (0..SIDE * SIDE).map(|index| index * stride % (SIDE * SIDE));
            let places = places.map(|index| UVec2::new(index % SIDE, index / SIDE));
            strata.open(OPENS_AT[2]);
            let claims = places.filter_map(|place| strata.claim(finest_at(place)));
            claims.collect::<BTreeSet<u32>>()
        };
        assert_eq!(lit(1), (4..8).chain(16..32).chain(64..128).collect());
        assert_eq!(lit(1237), lit(1));
    }
}
