//! Chooses which of the paths that land in a cell of the irradiance cache are lit there.
//!
//! The cell's face is divided into strata, and each is lit once, with a ray that its number decides. So a cell's light
//! is nearly a function of its place, and stays steady from frame to frame. A cell that matters more has finer grids.

use glam::UVec2;

use super::sampler::morton;

/// Grids have 2, 4, 8 and so on strata a side. Each is opened once the cell has this much importance.
const OPENS_AT: [u32; 6] = [0, 6, 64, 1_000, 12_000, 150_000];

/// The finest grid's side.
pub const SIDE: u32 = 1 << OPENS_AT.len();

#[derive(Default)]
pub struct Strata {
    importance: u32,
    /// A bit for each stratum that is lit. A grid of n has the numbers from n up to 2n.
    lit: Vec<u64>,
}

impl Strata {
    /// The number of a stratum that was not lit yet, if `place` is in one. It is in the finest grid.
    #[inline]
    pub fn claim(&mut self, place: UVec2, importance: u32) -> Option<u32> {
        self.importance = self.importance.saturating_add(importance);
        let finest = morton(place) + SIDE * SIDE;
        for grid in (0..OPENS_AT.len()).take_while(|&grid| self.importance >= OPENS_AT[grid]) {
            let stratum = finest >> (2 * (OPENS_AT.len() - 1 - grid));
            let word = stratum as usize / 64;
            if word >= self.lit.len() {
                self.lit.resize(word + 1, 0);
            }
            let bit = 1 << (stratum % 64);
            if self.lit[word] & bit == 0 {
                self.lit[word] |= bit;
                return Some(stratum);
            }
        }
        None
    }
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
            let importances = std::iter::once(64).chain(std::iter::repeat(0));
            let claims = places
                .zip(importances)
                .filter_map(|(place, importance)| strata.claim(place, importance));
            claims.collect::<BTreeSet<u32>>()
        };
        assert_eq!(lit(1), (4..8).chain(16..32).chain(64..128).collect());
        assert_eq!(lit(1237), lit(1));
    }
}
