//! Grids, whose cells are implied. Of a block, only the outside is drawn.

use glam::DVec3;

use crate::import::{
    AssetReader, Result,
    dataset::{Dataset, MAX_POINTS},
};

/// The points along each axis, with X running fastest.
#[derive(Clone, Copy)]
pub struct Grid([usize; 3]);

impl Grid {
    pub fn new(counts: [f64; 3], reader: &AssetReader) -> Result<Self> {
        let total: f64 = counts.iter().product();
        if !counts.iter().all(|count| *count >= 1.0) || total > MAX_POINTS as f64 {
            return Err(format!("a grid has from 1 to {MAX_POINTS} points, and not {counts:?}"));
        }
        reader.reserve(total as usize, size_of::<DVec3>())?;
        Ok(Self(counts.map(|count| count as usize)))
    }

    /// `place` gives a point's position from its steps along the axes.
    pub fn dataset(self, place: impl Fn([usize; 3]) -> DVec3) -> Dataset {
        let [columns, rows, layers] = self.0;
        let steps = |point: usize| [point % columns, point / columns % rows, point / (columns * rows)];
        Dataset::of_points((0..columns * rows * layers).map(steps).map(place))
    }

    pub fn rectilinear(self, axes: &[Vec<f64>; 3]) -> Result<Dataset> {
        if axes.each_ref().map(Vec::len) != self.0 {
            return Err("its coordinates are not as many as its grid has points along each axis".into());
        }
        Ok(self.dataset(|steps| DVec3::from([0, 1, 2].map(|axis| axes[axis][steps[axis]]))))
    }

    pub fn add_cells(self, dataset: &mut Dataset) -> Result<()> {
        let counts = self.0;
        if counts.iter().product::<usize>() != dataset.positions.len() {
            return Err(format!(
                "it has {} points for a grid of {counts:?}",
                dataset.positions.len()
            ));
        }
        let cell_counts = counts.map(|count| (count - 1).max(1));
        dataset.cell_count = cell_counts.iter().product();
        let number = |[x, y, z]: [usize; 3], counts: [usize; 3]| x + counts[0] * (y + counts[1] * z);
        if counts.iter().filter(|&&count| count > 1).count() < 2 {
            for cell in 0..dataset.positions.len() - 1 {
                dataset.lines.push(cell, [cell as u32, cell as u32 + 1]);
            }
            return Ok(());
        }
        for axis in 0..3 {
            let [across, up] = [(axis + 1) % 3, (axis + 2) % 3];
            let sides = [counts[axis] - 1].into_iter().chain((counts[axis] > 1).then_some(0));
            for (side, corners) in sides.zip([[[0, 0], [1, 0], [1, 1], [0, 1]], [[0, 0], [0, 1], [1, 1], [1, 0]]]) {
                for square in 0..(counts[across] - 1) * (counts[up] - 1) {
                    let steps = |depth: usize, [right, above]: [usize; 2]| {
                        let mut steps = [depth; 3];
                        steps[across] = square % (counts[across] - 1) + right;
                        steps[up] = square / (counts[across] - 1) + above;
                        steps
                    };
                    let cell = number(steps(side.saturating_sub(1), [0, 0]), cell_counts);
                    dataset
                        .faces
                        .push(cell, corners.map(|corner| number(steps(side, corner), counts) as u32));
                }
            }
        }
        Ok(())
    }
}
