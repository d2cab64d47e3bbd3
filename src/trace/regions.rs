//! Finds the parts of a picture that the denoiser has any work in.

use glam::UVec2;
use rayon::prelude::*;

use super::planes::MARGIN;

/// Regions start on multiples of this, so that the denoiser's own blocks stay put as a region grows.
const ALIGNMENT: u32 = 8;

#[derive(Debug, PartialEq)]
pub struct Region {
    pub corner: UVec2,
    pub size: UVec2,
}

/// One above another, around all the wanted texels. No filter reaches from one into the next.
pub fn regions(size: UVec2, is_wanted: impl Fn(u32, u32) -> bool + Sync) -> Vec<Region> {
    let in_row = |y: u32| {
        let first = (0..size.x).find(|&x| is_wanted(x, y))?;
        let last = (first..size.x).rfind(|&x| is_wanted(x, y))?;
        let corner = UVec2::new(first, y) / ALIGNMENT * ALIGNMENT;
        Some(Region {
            corner,
            size: UVec2::new(last, y) + 1 - corner,
        })
    };
    let rows: Vec<Region> = (0..size.y).into_par_iter().filter_map(in_row).collect();
    let mut regions: Vec<Region> = Vec::new();
    for row in rows {
        match regions.last_mut() {
            Some(above) if row.corner.y <= above.corner.y + above.size.y + MARGIN as u32 => {
                let end = (above.corner + above.size).max(row.corner + row.size);
                above.corner = above.corner.min(row.corner);
                above.size = end - above.corner;
            }
            _ => regions.push(row),
        }
    }
    regions
}

#[cfg(test)]
mod tests {
    use glam::uvec2;

    use super::*;

    #[test]
    fn near_texels_share_a_region_and_far_ones_do_not() {
        let wanted = [[9, 3], [30, 20], [17, 90]];
        let found = regions(uvec2(40, 100), |x, y| wanted.contains(&[x, y]));
        let expected = [[uvec2(8, 0), uvec2(23, 21)], [uvec2(16, 88), uvec2(2, 3)]];
        assert_eq!(found, expected.map(|[corner, size]| Region { corner, size }));
    }
}
