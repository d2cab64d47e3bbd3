//! Relief and grain finer than the data: uneven ground, with stones on it.

use glam::{DVec2, Vec2};

use super::noise::{TURN, cell_of, gradient, hash, resolved, smoothstep};

/// The smallest feature, in metres, and the most halvings that lead down to it.
const FINEST: f64 = 0.012;
const MOST_OCTAVES: u32 = 18;

/// An octave's height over its size.
const STEEPNESS: f32 = 0.075;
const CRAG_STEEPNESS: f32 = 0.33;
const CRAG_OCTAVES: u32 = 3;

/// The side of the squares that each hold at most one stone, in metres, and the share of them that do.
const STONES: [(f64, f32); 3] = [(2.3, 0.1), (0.61, 0.2), (0.17, 0.3)];

pub struct Detail {
    pub strength: f32,
    pub seed: u32,
    /// The data's spacing, in metres.
    pub coarsest: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Relief {
    pub height: f32,
    /// The share by which the ground is brighter here.
    pub grain: f32,
    /// A further height that steep ground is shaded with, and that nothing stands on.
    pub crags: f32,
}

impl Detail {
    /// At a place in metres, less what is too small to sample `footprint` metres apart. Crags cost more, and are
    /// right only if asked for.
    pub fn at(&self, place: DVec2, footprint: f64, with_crags: bool) -> Relief {
        let mut relief = Relief::default();
        let mut size = self.coarsest * 1.5 * f64::from(1 << CRAG_OCTAVES);
        if self.strength == 0.0 || size <= footprint {
            return relief;
        }
        let mut point = place / size;
        for octave in 0..MOST_OCTAVES {
            if size <= footprint.max(FINEST) {
                break;
            }
            point = TURN.rotate(point) + 0.37;
            let is_needed = with_crags || octave >= CRAG_OCTAVES;
            let value = if is_needed {
                gradient(self.seed.wrapping_add(octave), point) * resolved(size, footprint)
            } else {
                0.0
            };
            relief.crags -= value.abs() * size as f32 * CRAG_STEEPNESS;
            // Only the crags reach into the scales of the data.
            let value = if octave < CRAG_OCTAVES { 0.0 } else { value };
            // The finest octaves are grit, which is steeper than any swell of the ground.
            relief.height += value * size as f32 * STEEPNESS * if size < 0.1 { 2.5 } else { 1.0 };
            relief.grain += value * 0.16;
            (size, point) = (size / 2.0, point * 2.0);
        }
        for (layer, (side, share)) in (100..).zip(STONES).filter(|(_, (side, _))| *side < 4.0 * self.coarsest) {
            let visible = resolved(side / 4.0, footprint);
            if visible > 0.0 {
                let (rise, shade) = stone(self.seed.wrapping_add(layer), TURN.rotate(place) / side, share);
                relief.height += rise * side as f32 * visible;
                relief.grain += shade * visible;
            }
        }
        Relief {
            height: relief.height * self.strength,
            grain: relief.grain * self.strength.min(1.5),
            crags: relief.crags * self.strength,
        }
    }

    /// About how far the heights sampled `footprint` apart stray from the full ones.
    pub fn unresolved(&self, footprint: f64) -> f32 {
        if footprint < FINEST {
            0.0
        } else {
            self.strength * STEEPNESS * footprint.min(self.coarsest * 1.5) as f32
        }
    }
}

/// The rise and the shade of the stone in this cell, if it has one. Stones gather in fields.
fn stone(seed: u32, point: DVec2, share: f32) -> (f32, f32) {
    let ([x, y], within) = cell_of(point);
    let [chance, size, across, down] = hash(seed, x, y)
        .rotate_left(8)
        .to_le_bytes()
        .map(|byte| f32::from(byte) / 255.0);
    let radius = 0.05 + 0.2 * size * size * size;
    let offset = (within - 0.5 - (Vec2::new(across, down) - 0.5) * (1.0 - 2.6 * radius)) / radius;
    if offset.length_squared() > 1.69
        || chance > share * (1.0 + 4.0 * gradient(seed, DVec2::new(x as f64, y as f64) / 9.3))
    {
        return (0.0, 0.0);
    }
    // The lowest of a few planes makes a blunt, faceted block.
    let facet = |index: u32| {
        let [turn, reach, ..] = hash(seed ^ (index + 1) << 16, x, y)
            .to_be_bytes()
            .map(|byte| f32::from(byte) / 255.0);
        1.0 - offset.dot(Vec2::from_angle(
            (index as f32 + turn * 0.8) * std::f32::consts::TAU / 6.0,
        )) * (1.0 + 0.7 * reach)
    };
    let inside = (0..6).map(facet).fold(1.3 - offset.length(), f32::min).max(0.0);
    let rise = (inside * 1.3).min(0.3 + inside * 0.45);
    (rise * radius, smoothstep(0.0, 0.1, inside) * (0.25 * across - 0.4))
}
