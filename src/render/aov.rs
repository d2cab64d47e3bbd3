//! AOVs (arbitrary output variables) for a compositor: depth, normals, motion, and mattes of the objects.

use glam::{UVec2, Vec2, Vec3, Vec4};

use super::{
    context::RenderContext,
    gpu::readback::read_back,
    mattes::Mattes,
    motion::{DrawnMotion, MotionView, SnapshotPair},
};
use crate::{
    base::{error::Result, picture::Grid},
    snapshot::{RenderSettings, Snapshot, sampling::Sample},
};

/// As Blender writes it.
pub const SKY_DEPTH: f32 = 1e10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, serde::Serialize)]
pub enum Aov {
    Depth,
    Normal,
    Motion,
    Id,
}

#[derive(Default)]
pub struct Aovs {
    /// Metres along the view axis.
    pub depth: Option<Grid<f32>>,
    /// In the world; zero for the sky.
    pub normal: Option<Grid<Vec3>>,
    /// Pixels to the right and down, by the next frame.
    pub motion: Option<Grid<Vec2>>,
    pub mattes: Option<Mattes>,
}

/// Those of depth, normal and motion that are `wanted`, from the centre of each pixel.
pub fn render_geometry(
    context: &mut RenderContext,
    settings: &RenderSettings,
    wanted: &[Aov],
    now: Snapshot,
    next: Snapshot,
) -> Result<Aovs> {
    let pair = SnapshotPair::new(now, next, settings, &Sample::CENTRE);
    let motion = MotionView::draw(context, settings, &pair, &Sample::CENTRE, true)?;
    let DrawnMotion { view, targets, .. } = &motion.drawn;
    let mut aovs = Aovs::default();
    if wanted.contains(&Aov::Depth) {
        let depths = context.passes.depth_copy.read_back(&targets.depth)?;
        aovs.depth = Some(Grid::from_fn(settings.size, |x, y| match depths.at(x, y) {
            0.0 => SKY_DEPTH,
            depth => view.unproject(UVec2::new(x, y), depth).project().dot(view.forward) as f32,
        }));
    }
    if let Some(normals) = targets.normals.as_ref().filter(|_| wanted.contains(&Aov::Normal)) {
        let normals = read_back::<Vec4>(context.gpu(), normals)?;
        aovs.normal = Some(Grid::from_fn(settings.size, |x, y| normals.at(x, y).truncate()));
    }
    if wanted.contains(&Aov::Motion) {
        aovs.motion = Some(Grid::from_fn(settings.size, |x, y| {
            motion.displacement_at(UVec2::new(x, y)).pixels
        }));
    }
    Ok(aovs)
}
