//! Finds a drop's neighbours in a spatial hash (Teschner and others, 2003), built by a counting sort.

use bytemuck::Zeroable;
use glam::Vec3;
use rayon::prelude::*;

use super::particle::Particle;

const MIN_BUCKETS: usize = 4096;

/// Far more than fit in three cells. It keeps the time linear where nothing holds drops apart.
const MAX_NEIGHBOURS_PER_ROW: usize = 256;

/// The strides along Y and Z, as fractions of the table: the golden ratio less 1, and √2 less 1. Small sums of them are
/// far from whole numbers, so the nine rows around any cell lie far apart.
const Y_STRIDE: f64 = 0.618_034;
const Z_STRIDE: f64 = 0.414_214;

/// Cells along X are consecutive buckets, so a row of three cells is one slice of the sorted particles.
struct CellHash {
    cell_size: f32,
    /// A power of two.
    bucket_count: usize,
    y_stride: i32,
    z_stride: i32,
}

impl CellHash {
    fn new(particle_count: usize, cell_size: f32) -> Self {
        let bucket_count = (2 * particle_count).next_power_of_two().max(MIN_BUCKETS);
        // An odd stride visits every bucket before it repeats.
        let stride = |fraction: f64| (bucket_count as f64 * fraction) as i32 | 1;
        Self {
            cell_size,
            bucket_count,
            y_stride: stride(Y_STRIDE),
            z_stride: stride(Z_STRIDE),
        }
    }

    #[inline]
    fn bucket_of(&self, position: Vec3) -> usize {
        let cell = (position / self.cell_size).floor().as_ivec3();
        let y_offset = cell.y.wrapping_mul(self.y_stride);
        let z_offset = cell.z.wrapping_mul(self.z_stride);
        self.wrap(cell.x.wrapping_add(y_offset).wrapping_add(z_offset) as usize)
    }

    #[inline]
    fn wrap(&self, bucket: usize) -> usize {
        bucket & (self.bucket_count - 1)
    }

    /// From a cell's bucket to the first of each row of the 3 × 3 × 3 cells around it. They wrap if negative.
    fn row_offsets(&self) -> [usize; 9] {
        std::array::from_fn(|row| {
            let y = row as i32 % 3 - 1;
            let z = row as i32 / 3 - 1;
            (y * self.y_stride + z * self.z_stride - 1) as usize
        })
    }
}

pub struct SpatialHash {
    hash: CellHash,
    row_offsets: [usize; 9],
    /// By bucket, and within one in their former order.
    sorted: Vec<Particle>,
    /// Bucket n is `sorted[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
}

impl SpatialHash {
    pub fn new(particles: &[Particle], cell_size: f32) -> Self {
        let hash = CellHash::new(particles.len(), cell_size);
        let buckets: Vec<u32> = particles
            .par_iter()
            .with_min_len(4096)
            .map(|particle| hash.bucket_of(particle.position) as u32)
            .collect();

        // Bucket n is counted at n + 2, so the prefix sum leaves its start at n + 1. Filling it moves that entry on to
        // its end, which is the start of bucket n + 1.
        let mut starts = vec![0u32; hash.bucket_count + 2];
        for &bucket in &buckets {
            starts[bucket as usize + 2] += 1;
        }
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut sorted = vec![Particle::zeroed(); particles.len()];
        for (particle, &bucket) in particles.iter().zip(&buckets) {
            let next = &mut starts[bucket as usize + 1];
            sorted[*next as usize] = *particle;
            *next += 1;
        }
        Self {
            row_offsets: hash.row_offsets(),
            hash,
            sorted,
            starts,
        }
    }

    pub fn particles(&self) -> &[Particle] {
        &self.sorted
    }

    /// Visits the particles within a cell's size of `position`, and some farther ones, always in the same order.
    #[inline]
    pub fn for_each_near(&self, position: Vec3, mut visit: impl FnMut(&Particle)) {
        let bucket_count = self.hash.bucket_count;
        let centre = self.hash.bucket_of(position);
        let mut visit_buckets = |first: usize, end: usize| {
            let row = &self.sorted[self.starts[first] as usize..self.starts[end] as usize];
            for particle in row.iter().take(MAX_NEIGHBOURS_PER_ROW) {
                visit(particle);
            }
        };
        for offset in self.row_offsets {
            let first = self.hash.wrap(centre.wrapping_add(offset));
            let end = first + 3;
            visit_buckets(first, end.min(bucket_count));
            if end > bucket_count {
                visit_buckets(0, end - bucket_count);
            }
        }
    }
}
