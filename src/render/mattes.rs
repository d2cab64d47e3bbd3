//! Which objects each pixel shows, and how much of each: the `id` pass.

use std::sync::Arc;

use glam::UVec2;
use indexmap::IndexSet;

use super::{
    blur::{BlurLayer, Gap, Summable},
    context::RenderContext,
    frame_samples::FrameSamples,
    motion::{MotionView, SnapshotPair},
};
use crate::{
    base::{error::Result, picture::Grid},
    snapshot::{RenderSettings, Snapshot, sampling::Sample},
};

/// How many objects one pixel's matte can name.
pub const MATTE_RANKS: usize = 6;

/// Of one sample. Less is what rounding has left.
const MIN_COVERAGE: f32 = 1e-4;

pub struct Mattes {
    pub names: IndexSet<Arc<str>>,
    /// With the largest coverage first.
    pub ranks: Grid<Ranks>,
}

type Ranks = [MatteRank; MATTE_RANKS];

#[derive(Clone, Copy, Default)]
pub struct MatteRank {
    /// An index into the names.
    pub name: u32,
    /// Its share of the pixel. It is 0 in a rank that is unused.
    pub coverage: f32,
}

impl Summable for Ranks {
    fn add_scaled(&mut self, other: &Self, weight: f32) {
        for added in other.iter().filter(|added| added.coverage * weight != 0.0) {
            let own = self
                .iter()
                .position(|rank| rank.name == added.name && rank.coverage != 0.0);
            if let Some(index) = own.or_else(|| self.iter().position(|rank| rank.coverage == 0.0)) {
                self[index].name = added.name;
                self[index].coverage += added.coverage * weight;
            }
        }
    }
}

/// From the same samples as the picture, so that a matte's edge blurs exactly as the object does.
pub fn render_mattes(
    context: &mut RenderContext,
    settings: &RenderSettings,
    snapshot_of: impl Fn(&Sample) -> Snapshot,
) -> Result<Mattes> {
    let samples = FrameSamples::choose(context, settings, &snapshot_of)?;
    let mut names = IndexSet::new();
    let mut sums = Grid::filled(settings.size, Ranks::default());
    let mut layer = samples.gapped.map(BlurLayer::new);
    for sample in &samples.list {
        let after = samples.moment_after(sample);
        let pair = SnapshotPair::new(snapshot_of(sample), snapshot_of(&after), settings, sample);
        // What is out of view is named too, so that a compositor can pick it on any frame.
        let seen = pair.now.instances.iter().filter(|instance| instance.visibility.camera);
        names.extend(seen.map(|instance| instance.label.clone()));

        let motion = MotionView::draw(context, settings, &pair, sample, false)?;
        let name_of_row: Vec<u32> = motion
            .drawn
            .rows
            .iter()
            .map(|row| names.insert_full(row.label.clone()).0 as u32)
            .collect();
        let shown = |pixel: UVec2| {
            let mut ranks = Ranks::default();
            if let Some(row) = motion.row_at(pixel) {
                ranks[0] = MatteRank {
                    name: name_of_row[row],
                    coverage: 1.0,
                };
            }
            ranks
        };
        for (sum, index) in sums.pixels.iter_mut().zip(0..) {
            sum.add_scaled(
                &shown(UVec2::new(index % settings.size.x, index / settings.size.x)),
                1.0,
            );
        }
        if let Some(layer) = &mut layer {
            let corner = layer.rect.min;
            let gaps = Gap::in_view(&motion, &pair.now.camera, after.time - sample.time, sample.count);
            let gaps = Grid::from_fn(layer.rect.size(), |x, y| gaps.at(corner.x + x, corner.y + y));
            layer.add_sample(&gaps, |pixel| shown(corner + pixel));
        }
    }
    if let Some(layer) = layer {
        layer.smooth(&mut sums);
    }
    for ranks in &mut sums.pixels {
        ranks.sort_by(|a, b| b.coverage.total_cmp(&a.coverage));
        for rank in ranks {
            rank.coverage *= f32::from(rank.coverage > MIN_COVERAGE) / samples.list.len() as f32;
        }
    }
    Ok(Mattes { names, ranks: sums })
}
