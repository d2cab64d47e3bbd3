//! The standard colour maps, by the names that Matplotlib gives them.

use glam::Vec3;

use crate::base::color::linear_from_srgb8;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum ColorMap {
    Viridis,
    Plasma,
    Inferno,
    Magma,
    Cividis,
    Turbo,
    Cubehelix,
    Spectral,
    RdBu,
    RdYlGn,
    BrBg,
    Blues,
    Greens,
    Reds,
    Greys,
}

impl ColorMap {
    /// Linear RGB. `share` is clamped to run from 0 to 1.
    pub fn color(self, share: f64) -> Vec3 {
        let gradient = match self {
            Self::Viridis => colorous::VIRIDIS,
            Self::Plasma => colorous::PLASMA,
            Self::Inferno => colorous::INFERNO,
            Self::Magma => colorous::MAGMA,
            Self::Cividis => colorous::CIVIDIS,
            Self::Turbo => colorous::TURBO,
            Self::Cubehelix => colorous::CUBEHELIX,
            Self::Spectral => colorous::SPECTRAL,
            Self::RdBu => colorous::RED_BLUE,
            Self::RdYlGn => colorous::RED_YELLOW_GREEN,
            Self::BrBg => colorous::BROWN_GREEN,
            Self::Blues => colorous::BLUES,
            Self::Greens => colorous::GREENS,
            Self::Reds => colorous::REDS,
            Self::Greys => colorous::GREYS,
        };
        Vec3::from(
            gradient
                .eval_continuous(share.clamp(0.0, 1.0))
                .into_array()
                .map(linear_from_srgb8),
        )
    }
}
