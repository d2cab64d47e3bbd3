//! The height function of one grid that lies flat: its data, its surround and its detail.

use glam::DVec2;

pub use super::detail::Detail;
use super::{detail::Relief, heights::Heights, surround::Surround};

/// How many samples from a cell's middle `highest_in_cell` looks at, at most.
const MAX_TAP_RADIUS: f64 = 3.0;

/// Its heights are metres before exaggeration.
pub struct GridLand {
    pub heights: Heights,
    /// Metres that all the heights count from. It is 0 unless they are a planet's radii.
    pub datum: f64,
    /// Metres between samples, to the east and to the south.
    pub spacing: DVec2,
    pub detail: Detail,
    surround: Option<Surround>,
}

impl GridLand {
    pub fn new(heights: Heights, spacing: DVec2, detail: Detail, has_surround: bool) -> Self {
        Self {
            surround: has_surround.then(|| Surround::new(&heights)),
            heights,
            datum: 0.0,
            spacing,
            detail,
        }
    }

    /// The place that lies at x = z = 0.
    pub fn middle(&self) -> DVec2 {
        (self.heights.size() - 1).as_dvec2() / 2.0
    }

    /// The place that is `offset` metres east and south of the middle.
    pub fn place_of(&self, offset: DVec2) -> DVec2 {
        offset / self.spacing + self.middle()
    }

    /// A height, stretched about the lowest.
    pub fn exaggerated(&self, height: f32, exaggeration: f64) -> f64 {
        let lowest = f64::from(self.heights.lowest);
        lowest + (f64::from(height) - lowest) * exaggeration
    }

    /// Whether a surround fills its holes and goes on past its edges.
    pub fn is_endless(&self) -> bool {
        self.surround.is_some()
    }

    /// Whether there is ground to draw.
    pub fn exists_at(&self, place: DVec2) -> bool {
        self.is_endless() || self.heights.covers(place)
    }

    /// At full resolution. Where there is no ground, it is the nearest real sample's.
    pub fn height(&self, place: DVec2) -> f32 {
        if self.exists_at(place) {
            self.sampled(place, 0.0)
        } else {
            self.heights.nearest(place, self.spacing)
        }
    }

    /// The full height, less the invented features too small to sample `footprint` samples apart.
    pub fn sampled(&self, place: DVec2, footprint: f64) -> f32 {
        self.broad(place, footprint, 0).height + self.fine(place, footprint, false).height
    }

    /// The land without its detail: the data at one of its mip levels, or the surround.
    pub fn broad(&self, place: DVec2, footprint: f64, level: usize) -> Relief {
        match self.surround_at(place) {
            Some(surround) => surround.at(&self.heights, place, footprint),
            None => Relief {
                height: self.heights.at(place, level),
                ..Relief::default()
            },
        }
    }

    /// The invented detail alone.
    pub fn fine(&self, place: DVec2, footprint: f64, with_crags: bool) -> Relief {
        let footprint_metres = footprint * self.spacing.max_element();
        self.detail.at(place * self.spacing, footprint_metres, with_crags)
    }

    /// The place whose colour this one shows, which in the surround is another.
    pub fn color_source(&self, place: DVec2) -> DVec2 {
        match self.surround_at(place) {
            Some(surround) => surround.source(&self.heights, place),
            None => place,
        }
    }

    /// Over a square that is `cell_size` metres wide.
    pub fn highest_in_cell(&self, place: DVec2, cell_size: f64) -> f32 {
        let mut highest = self.sampled(place, cell_size / self.spacing.x);
        let radius = (cell_size / self.spacing.min_element() / 2.0).min(MAX_TAP_RADIUS) as i32;
        if radius == 0 {
            return highest;
        }
        for z in -radius..=radius {
            for x in -radius..=radius {
                let tap = place + glam::IVec2::new(x, z).as_dvec2() * cell_size / self.spacing / f64::from(2 * radius);
                highest = highest.max(self.broad(tap.round(), 1.0, 0).height);
            }
        }
        highest
    }

    /// The surround, if there is one and the place has no data.
    fn surround_at(&self, place: DVec2) -> Option<&Surround> {
        let surround = self.surround.as_ref()?;
        if self.heights.covers(place) {
            None
        } else {
            Some(surround)
        }
    }
}

#[cfg(test)]
impl GridLand {
    /// A square of `side` samples, with no detail or surround.
    pub(super) fn bare(side: u32, spacing: DVec2, height: impl Fn(u32, u32) -> f32 + Sync) -> Self {
        let samples = crate::base::picture::Grid::from_fn(glam::UVec2::splat(side), height);
        let detail = Detail {
            strength: 0.0,
            seed: 0,
            coarsest: spacing.max_element(),
        };
        let heights = Heights::new(samples).unwrap();
        Self::new(heights, spacing, detail, false)
    }
}
