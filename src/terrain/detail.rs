//! Relief and grain finer than the data: uneven ground, with stones on it.
//!
//! The numbers that shape it are tuned by eye.

use std::f32::consts::TAU;

use glam::{DVec2, I64Vec2, Vec2};

use super::noise::{OCTAVE_OFFSET, OCTAVE_ROTATION, cell_of, gradient_noise, hash, nyquist_fade, smoothstep};

/// The longest wavelength that adds height, in the data's samples, and the shortest, in metres.
const MAX_WAVELENGTH: f64 = 1.5;
const MIN_WAVELENGTH: f64 = 0.012;
const MAX_OCTAVES: u32 = 18;
/// Crags have this many longer octaves too, and so are all that reaches into the scales of the data.
const CRAG_OCTAVES: u32 = 3;

/// An octave's height over its wavelength.
const STEEPNESS: f32 = 0.075;
const CRAG_STEEPNESS: f32 = 0.33;
/// Octaves shorter than this many metres are grit, which is this many times as steep as a swell of the ground.
const GRIT_WAVELENGTH: f64 = 0.1;
const GRIT_GAIN: f32 = 2.5;

const GRAIN_PER_OCTAVE: f32 = 0.16;
const MAX_GRAIN_STRENGTH: f32 = 1.5;

/// A grid of square cells, each of which holds at most one stone.
struct StoneLayer {
    /// In metres.
    cell_size: f64,
    /// The share of the cells that hold one, on average.
    density: f32,
    seed_offset: u32,
}

const STONE_LAYERS: [StoneLayer; 3] = [
    StoneLayer {
        cell_size: 2.3,
        density: 0.1,
        seed_offset: 100,
    },
    StoneLayer {
        cell_size: 0.61,
        density: 0.2,
        seed_offset: 101,
    },
    StoneLayer {
        cell_size: 0.17,
        density: 0.3,
        seed_offset: 102,
    },
];
/// A typical stone is taken to be this many times smaller than its cell.
const CELL_PER_STONE: f64 = 4.0;
/// In a stone's radii, the farthest that any of it reaches.
const STONE_REACH: f32 = 1.3;
const STONE_REACH_SQUARED: f32 = 1.69;
const STONE_FACETS: u32 = 6;
/// Stones gather in fields about this many cells wide.
const STONE_FIELD_CELLS: f64 = 9.3;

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
    /// `position` and `footprint` are in metres. Crags cost more, and are right only `with_crags`.
    pub fn at(&self, position: DVec2, footprint: f64, with_crags: bool) -> Relief {
        if self.strength == 0.0 || self.first_wavelength() <= footprint {
            return Relief::default();
        }
        let mut relief = self.fractal_noise(position, footprint, with_crags);
        self.add_stones(&mut relief, position, footprint);
        Relief {
            height: relief.height * self.strength,
            grain: relief.grain * self.strength.min(MAX_GRAIN_STRENGTH),
            crags: relief.crags * self.strength,
        }
    }

    /// About how far the heights sampled `footprint` metres apart stray from the full ones.
    pub fn unresolved(&self, footprint: f64) -> f32 {
        if footprint < MIN_WAVELENGTH {
            return 0.0;
        }
        let longest_left_out = footprint.min(self.coarsest * MAX_WAVELENGTH);
        self.strength * STEEPNESS * longest_left_out as f32
    }

    fn first_wavelength(&self) -> f64 {
        self.coarsest * MAX_WAVELENGTH * f64::from(1 << CRAG_OCTAVES)
    }

    fn fractal_noise(&self, position: DVec2, footprint: f64, with_crags: bool) -> Relief {
        let mut relief = Relief::default();
        let mut wavelength = self.first_wavelength();
        let mut point = position / wavelength;
        for octave in 0..MAX_OCTAVES {
            if wavelength <= footprint.max(MIN_WAVELENGTH) {
                break;
            }
            point = OCTAVE_ROTATION.rotate(point) + OCTAVE_OFFSET;
            let adds_height = octave >= CRAG_OCTAVES;
            if adds_height || with_crags {
                let noise = gradient_noise(self.seed.wrapping_add(octave), point) * nyquist_fade(wavelength, footprint);
                relief.crags -= noise.abs() * wavelength as f32 * CRAG_STEEPNESS;
                if adds_height {
                    let gain = if wavelength < GRIT_WAVELENGTH { GRIT_GAIN } else { 1.0 };
                    relief.height += noise * wavelength as f32 * STEEPNESS * gain;
                    relief.grain += noise * GRAIN_PER_OCTAVE;
                }
            }
            wavelength /= 2.0;
            point *= 2.0;
        }
        relief
    }

    fn add_stones(&self, relief: &mut Relief, position: DVec2, footprint: f64) {
        for layer in &STONE_LAYERS {
            let stone_size = layer.cell_size / CELL_PER_STONE;
            let fade = nyquist_fade(stone_size, footprint);
            // The data would itself show stones as large as its spacing.
            if stone_size < self.coarsest && fade > 0.0 {
                let point = OCTAVE_ROTATION.rotate(position) / layer.cell_size;
                let stone = stone(self.seed.wrapping_add(layer.seed_offset), point, layer.density);
                relief.height += stone.height * layer.cell_size as f32 * fade;
                relief.grain += stone.grain * fade;
            }
        }
    }
}

/// What the stone of this point's cell adds at the point, if there is one. Lengths are in cells.
fn stone(seed: u32, point: DVec2, density: f32) -> Relief {
    let (cell, within_cell) = cell_of(point);
    let [chance, size, x, y] = hash(seed, cell).rotate_left(8).to_le_bytes().map(unit_from_byte);
    // Cubing makes small stones far commoner than large.
    let radius = 0.05 + 0.2 * size * size * size;
    // The whole stone stays inside its cell, so no other cell need be asked.
    let from_cell_centre = (Vec2::new(x, y) - 0.5) * (1.0 - 2.0 * STONE_REACH * radius);
    let offset = (within_cell - 0.5 - from_cell_centre) / radius;
    if offset.length_squared() > STONE_REACH_SQUARED {
        return Relief::default();
    }
    let field = gradient_noise(seed, cell.as_dvec2() / STONE_FIELD_CELLS);
    if chance > density * (1.0 + 4.0 * field) {
        return Relief::default();
    }
    let depth = depth_in_outline(seed, cell, offset);
    let steep_side = depth * 1.3;
    let blunt_top = 0.3 + depth * 0.45;
    // Each stone is from 15% to 40% darker than the ground.
    let shade = 0.25 * x - 0.4;
    Relief {
        height: steep_side.min(blunt_top) * radius,
        grain: smoothstep(0.0, 0.1, depth) * shade,
        crags: 0.0,
    }
}

/// How far inside a stone's outline `offset` is, in its radii. The lowest of a few random planes makes it faceted.
fn depth_in_outline(seed: u32, cell: I64Vec2, offset: Vec2) -> f32 {
    let mut depth = STONE_REACH - offset.length();
    for facet in 0..STONE_FACETS {
        let facet_seed = seed ^ ((facet + 1) << 16);
        let [jitter, steepness, ..] = hash(facet_seed, cell).to_be_bytes().map(unit_from_byte);
        let outward = Vec2::from_angle((facet as f32 + jitter * 0.8) * TAU / STONE_FACETS as f32);
        depth = depth.min(1.0 - offset.dot(outward) * (1.0 + 0.7 * steepness));
    }
    depth.max(0.0)
}

fn unit_from_byte(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}
