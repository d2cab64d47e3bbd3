//! Lists of points by their numbers: a mesh's faces, or its polylines.

use std::ops::Range;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cells {
    /// The point at each corner of each cell in turn.
    pub corners: Vec<u32>,
    /// Where each cell's corners end.
    ends: Vec<u32>,
}

impl Cells {
    pub fn push(&mut self, points: impl IntoIterator<Item = u32>) {
        self.corners.extend(points);
        self.ends.push(self.corners.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Of a cell's corners.
    pub fn range(&self, cell: usize) -> Range<usize> {
        let start = cell.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[cell] as usize
    }

    pub fn points(&self, cell: usize) -> &[u32] {
        &self.corners[self.range(cell)]
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.len()).map(|cell| self.points(cell))
    }

    /// The cell of each corner.
    pub fn owners(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).flat_map(|cell| self.range(cell).map(move |_| cell))
    }

    /// The same cells through other points.
    pub fn with_corners(&self, corners: Vec<u32>) -> Self {
        let ends = self.ends.clone();
        Self { corners, ends }
    }

    /// `other`'s points are numbered on from `first_point`.
    pub fn append(&mut self, other: &Self, first_point: u32) {
        for cell in other.iter() {
            self.push(cell.iter().map(|point| first_point + point));
        }
    }

    /// One list for each of `count` keys, of the places in `keys` that hold it.
    pub fn inverse_of(keys: &[u32], count: usize) -> Self {
        let mut ends = vec![0; count];
        for &key in keys {
            ends[key as usize] += 1;
        }
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        // Each list's start moves to its end as it fills.
        let mut corners = vec![0; keys.len()];
        for (&key, place) in keys.iter().zip(0..) {
            corners[ends[key as usize] as usize] = place;
            ends[key as usize] += 1;
        }
        Self { corners, ends }
    }
}
