//! The one height function, which placing, simulating and drawing all read.

use glam::{DVec2, Vec3};

pub use super::detail::Detail;
use super::{detail::Relief, drape::Drape, heights::Heights, surround::Surround};
use crate::base::digest::Digest;

/// The digest identifies the whole land. The loader derives it from the same inputs that it builds the rest from.
#[derive(serde::Serialize)]
pub struct Land {
    pub digest: Digest,
    #[serde(skip)]
    pub heights: Heights,
    /// Metres that all the heights count from. It is 0 unless they are a planet's radii.
    #[serde(skip)]
    pub datum: f64,
    /// Metres between samples, to the east and to the south.
    #[serde(skip)]
    pub spacing: DVec2,
    #[serde(skip)]
    pub detail: Detail,
    #[serde(skip)]
    pub drape: Option<Drape>,
    #[serde(skip)]
    surround: Option<Surround>,
}

impl std::fmt::Debug for Land {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Land({})", self.digest)
    }
}

impl Land {
    pub fn new(
        digest: Digest,
        heights: Heights,
        spacing: DVec2,
        detail: Detail,
        drape: Option<Drape>,
        has_surround: bool,
    ) -> Self {
        Self {
            digest,
            surround: has_surround.then(|| Surround::new(&heights)),
            heights,
            datum: 0.0,
            spacing,
            detail,
            drape,
        }
    }

    /// Whether its smallest bumps are in its data, and not invented.
    pub fn is_measured(&self) -> bool {
        self.detail.strength == 0.0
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

    /// The drape's sRGB colour, or white if there is none.
    pub fn picture(&self, place: DVec2, footprint: f64) -> Vec3 {
        let Some(drape) = &self.drape else { return Vec3::ONE };
        let source = match self.surround_at(place) {
            Some(surround) => surround.source(&self.heights, place),
            None => place,
        };
        drape.at(source, footprint)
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
impl Land {
    /// A square of `side` samples, with no detail, picture or surround.
    pub(super) fn bare(side: u32, spacing: DVec2, height: impl Fn(u32, u32) -> f32 + Sync) -> Self {
        let samples = crate::base::picture::Grid::from_fn(glam::UVec2::splat(side), height);
        let detail = Detail {
            strength: 0.0,
            seed: 0,
            coarsest: spacing.max_element(),
        };
        let heights = Heights::new(samples).unwrap();
        Self::new(blake3::hash(&[]), heights, spacing, detail, None, false)
    }
}
