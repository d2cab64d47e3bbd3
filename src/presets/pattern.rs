//! Noise and grids that repeat over a texture.

use glam::{I64Vec2, Vec2};

use crate::terrain::noise::{cell_of, hash, smoothstep};

/// A point of a texture, from 0 to 1 across it and down it.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub uv: Vec2,
    pub wear: f32,
}

/// One brick, tile or plank.
pub struct Piece {
    /// From 0 to 1.
    pub random: [f32; 3],
    /// From its edge, as a share of the texture's side.
    pub inset: f32,
}

impl Pattern {
    pub fn shifted(&self, offset: Vec2) -> Self {
        Self {
            uv: self.uv + offset,
            ..*self
        }
    }

    /// Value noise from -1 to 1, with so many cells across and down.
    pub fn noise(&self, seed: u32, cells: [u32; 2]) -> f32 {
        let count = I64Vec2::from(cells.map(i64::from));
        let point = self.uv * count.as_vec2();
        let (cell, within) = cell_of(point.as_dvec2());
        let within = within.map(|share| smoothstep(0.0, 1.0, share));
        // Dividing is most of the cost, and few points need it.
        let wrapped = |index: i64, count: i64| {
            if (0..count).contains(&index) {
                index
            } else {
                index.rem_euclid(count)
            }
        };
        let columns = [wrapped(cell.x, count.x), wrapped(cell.x + 1, count.x)];
        let rows = [wrapped(cell.y, count.y), wrapped(cell.y + 1, count.y)];
        let corner = |x: usize, y: usize| unit(hash(seed, I64Vec2::new(columns[x], rows[y]))) * 2.0 - 1.0;
        let row = |y: usize| corner(0, y) + (corner(1, y) - corner(0, y)) * within.x;
        row(0) + (row(1) - row(0)) * within.y
    }

    /// Octaves of that, each twice as fine and two thirds as strong. It is mostly within -1 to 1.
    pub fn fractal(&self, seed: u32, cells: [u32; 2], octaves: u32) -> f32 {
        let octave = |number: u32| {
            // Shifted, so that the octaves' grids do not line up.
            let shifted = self.shifted(Vec2::new(0.137, 0.291) * number as f32);
            shifted.noise(seed * 16 + number, cells.map(|count| count << number)) * 0.66f32.powi(number as i32)
        };
        (0..octaves).map(octave).sum::<f32>() * 0.7
    }

    /// From 1 on thin, wandering lines to 0 between them. `width` is in the noise's own values.
    pub fn cracks(&self, seed: u32, cells: u32, width: f32) -> f32 {
        let line = 1.0 - smoothstep(0.0, width, self.fractal(seed, [cells; 2], 6).abs());
        line * smoothstep(0.0, 0.3, self.noise(seed + 1, [cells + 1; 2]) + self.wear * 1.4 - 1.0)
    }

    /// Of a bond with so many pieces across and down. `stagger` gives each row's shift, in pieces.
    pub fn piece(&self, [columns, rows]: [u32; 2], stagger: impl Fn(i64) -> f32) -> Piece {
        let count = Vec2::new(columns as f32, rows as f32);
        let mut point = self.uv * count;
        point.x += stagger(point.y as i64);
        let cell = point.floor().as_i64vec2().rem_euclid(count.as_i64vec2());
        let within = point - point.floor();
        Piece {
            random: [1, 2, 3].map(|seed| unit(hash(seed, cell))),
            inset: (within.min(1.0 - within) / count).min_element(),
        }
    }
}

/// From 0 to 1.
pub fn unit(bits: u32) -> f32 {
    (bits >> 8) as f32 / (1 << 24) as f32
}
