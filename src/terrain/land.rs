//! The one height function, which placing, simulating and drawing all read.

use glam::{DVec2, Vec3};

pub use super::detail::Detail;
use super::{detail::Relief, drape::Drape, heights::Heights, surround::Surround};
use crate::base::digest::Digest;

/// The digest stands for the rest.
#[derive(serde::Serialize)]
pub struct Land {
    pub digest: Digest,
    #[serde(skip)]
    pub heights: Heights,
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
        surround: bool,
    ) -> Self {
        Self {
            digest,
            surround: surround.then(|| Surround::new(&heights)),
            heights,
            spacing,
            detail,
            drape,
        }
    }

    /// The place that lies at x = z = 0.
    pub fn middle(&self) -> DVec2 {
        (self.heights.size() - 1).as_dvec2() / 2.0
    }

    /// From metres east and south of the middle.
    pub fn place_of(&self, offset: DVec2) -> DVec2 {
        offset / self.spacing + self.middle()
    }

    /// A height, stretched about the lowest.
    pub fn exaggerated(&self, height: f32, exaggeration: f64) -> f64 {
        let lowest = f64::from(self.heights.lowest);
        lowest + (f64::from(height) - lowest) * exaggeration
    }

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

    /// The data at one of its levels, or the surround.
    pub fn broad(&self, place: DVec2, footprint: f64, level: usize) -> Relief {
        match &self.surround {
            Some(surround) if !self.heights.covers(place) => {
                let (height, grain) = surround.at(&self.heights, place, footprint);
                Relief {
                    height,
                    grain,
                    crags: 0.0,
                }
            }
            _ => Relief {
                height: self.heights.at(place, level),
                grain: 0.0,
                crags: 0.0,
            },
        }
    }

    /// sRGB.
    pub fn picture(&self, place: DVec2, footprint: f64) -> Vec3 {
        let Some(drape) = &self.drape else { return Vec3::ONE };
        let surround = self.surround.as_ref().filter(|_| !self.heights.covers(place));
        drape.at(
            surround.map_or(place, |surround| surround.source(&self.heights, place)),
            footprint,
        )
    }

    pub fn fine(&self, place: DVec2, footprint: f64, with_crags: bool) -> Relief {
        self.detail
            .at(place * self.spacing, footprint * self.spacing.max_element(), with_crags)
    }
}
