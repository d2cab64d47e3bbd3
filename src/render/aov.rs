//! AOVs (arbitrary output variables) for a compositor: depth, normals, motion, and mattes of the objects.

use std::{collections::VecDeque, sync::Arc};

use glam::{DVec2, DVec4, UVec2, Vec2, Vec3, Vec4};
use indexmap::IndexSet;

use super::{
    context::RenderContext,
    gpu::{commands::Commands, readback::read_back, uniforms::UniformBuffer},
    passes::{
        aov::{AovTargets, MotionTexel},
        mesh_draw::MeshDraw,
    },
    plan::{
        batches::Batcher,
        culling::{CrowdCuller, expand_crowds},
        drawables::Drawables,
        view_plan::MeshBindings,
        view_uniforms::ViewUniforms,
    },
    view::View,
};
use crate::{
    base::{error::Result, picture::Grid},
    snapshot::{
        RenderSettings, Snapshot,
        sampling::{self, Sample},
    },
};

/// How many objects one pixel's matte can name.
pub const MATTE_RANKS: usize = 6;

/// As Blender writes it.
const SKY_DEPTH: f32 = 1e10;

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

pub struct Mattes {
    pub names: IndexSet<Arc<str>>,
    /// With the largest coverage first.
    pub ranks: Grid<[MatteRank; MATTE_RANKS]>,
}

#[derive(Clone, Copy, Default)]
pub struct MatteRank {
    /// An index into the names.
    pub name: u32,
    /// Its share of the pixel. It is 0 in a rank that is unused.
    pub coverage: f32,
}

/// What the AOV pass has drawn.
struct Drawn {
    targets: AovTargets,
    motion: Grid<MotionTexel>,
    /// For each row of the instance buffer.
    labels: Vec<Arc<str>>,
}

/// Those of depth, normal and motion that are `wanted`, from the centre of each pixel.
pub fn render_geometry(
    context: &mut RenderContext,
    settings: &RenderSettings,
    wanted: &[Aov],
    mut now: Snapshot,
    mut next: Snapshot,
) -> Result<Aovs> {
    // Both must keep the same instances of their crowds, in the same order.
    let culler = CrowdCuller::new(&now, settings, &Sample::CENTRE);
    let mut decisions = VecDeque::new();
    now.expand_crowds(false, |group| *decisions.push_back_mut(culler.keeps(group.sphere)));
    next.expand_crowds(false, |_| decisions.pop_front().unwrap_or(false));

    let drawn = draw(context, settings, &now, &next, &Sample::CENTRE)?;
    let view = View::new(&now.camera, settings.size, &Sample::CENTRE);
    let mut aovs = Aovs::default();
    if wanted.contains(&Aov::Depth) {
        let depths = context.passes.depth_copy.read_back(&drawn.targets.depth)?;
        aovs.depth = Some(Grid::from_fn(settings.size, |x, y| match depths.at(x, y) {
            0.0 => SKY_DEPTH,
            depth => unproject(&view, x, y, depth).project().dot(view.forward) as f32,
        }));
    }
    if wanted.contains(&Aov::Normal) {
        let normals = read_back::<Vec4>(context.gpu(), &drawn.targets.normals)?;
        aovs.normal = Some(Grid::from_fn(settings.size, |x, y| normals.at(x, y).truncate()));
    }
    if wanted.contains(&Aov::Motion) {
        let next_view = View::new(&next.camera, settings.size, &Sample::CENTRE);
        aovs.motion = Some(motion_vectors(&drawn.motion, &view, &next_view));
    }
    Ok(aovs)
}

/// In homogeneous eye space.
fn unproject(view: &View, x: u32, y: u32, depth: f32) -> DVec4 {
    view.eye_from_pixel * DVec4::new(f64::from(x) + 0.5, f64::from(y) + 0.5, depth.into(), 1.0)
}

/// A point that has passed behind the camera has none.
fn motion_vectors(texels: &Grid<MotionTexel>, view: &View, next_view: &View) -> Grid<Vec2> {
    Grid::from_fn(texels.size, |x, y| {
        let texel = texels.at(x, y);
        let clip = match texel.instance_row() {
            Some(_) => Vec4::new(texel.next_x, texel.next_y, 0.0, texel.next_w).as_dvec4(),
            None => next_view.clip_from_eye * unproject(view, x, y, 0.0),
        };
        let to = view.pixel_from_ndc(DVec2::new(clip.x, clip.y) / clip.w);
        if clip.w > 0.0 {
            (to - UVec2::new(x, y).as_dvec2() - 0.5).as_vec2()
        } else {
            Vec2::ZERO
        }
    })
}

/// From the same samples as the picture, so that a matte's edge blurs exactly as the object does.
pub fn render_mattes(
    context: &mut RenderContext,
    settings: &RenderSettings,
    snapshot_of: impl Fn(&Sample) -> Snapshot,
) -> Result<Mattes> {
    let mut mattes = Mattes {
        names: IndexSet::new(),
        ranks: Grid::filled(settings.size, Default::default()),
    };
    for sample in sampling::samples(settings.samples) {
        let mut snapshot = snapshot_of(&sample);
        expand_crowds(&mut snapshot, settings, &sample);
        // What is out of view is named too, so that a compositor can pick it on any frame.
        let seen = snapshot.instances.iter().filter(|instance| instance.visibility.camera);
        mattes.names.extend(seen.map(|instance| instance.label.clone()));
        mattes.count(draw(context, settings, &snapshot, &snapshot, &sample)?);
    }
    for ranks in &mut mattes.ranks.pixels {
        ranks.sort_by(|a, b| b.coverage.total_cmp(&a.coverage));
        for rank in ranks {
            rank.coverage /= settings.samples as f32;
        }
    }
    Ok(mattes)
}

impl Mattes {
    /// Adds 1 to the coverage of what each pixel of a sample shows.
    fn count(&mut self, drawn: Drawn) {
        let name_of_row: Vec<u32> = drawn
            .labels
            .into_iter()
            .map(|label| self.names.insert_full(label).0 as u32)
            .collect();
        for (ranks, texel) in self.ranks.pixels.iter_mut().zip(&drawn.motion.pixels) {
            let Some(row) = texel.instance_row() else { continue };
            let name = name_of_row[row];
            if let Some(rank) = ranks.iter_mut().find(|rank| rank.name == name || rank.coverage == 0.0) {
                rank.name = name;
                rank.coverage += 1.0;
            }
        }
    }
}

fn draw(
    context: &mut RenderContext,
    settings: &RenderSettings,
    now: &Snapshot,
    next: &Snapshot,
    sample: &Sample,
) -> Result<Drawn> {
    let RenderContext {
        resources,
        targets,
        passes,
    } = context;
    let view = View::new(&now.camera, settings.size, sample);
    let next_view = View::new(&next.camera, settings.size, sample);
    let mut uniforms = UniformBuffer::default();
    let drawables = Drawables::new(resources, &mut uniforms, now, sample, &view, None);
    let view_offset = uniforms.push(&ViewUniforms::new(&view, sample, settings.samples).with_next_frame(&next_view));
    let mut batcher = Batcher::new(&drawables);
    let batches = batcher.for_view(resources, &drawables.in_view(true), sample);

    let gpu = &resources.gpu;
    let buffers = batcher.upload(gpu);
    let next_buffers = batcher.upload_as(gpu, &next.instances, &drawables.place(next, &next_view));
    let labels = batcher
        .rows()
        .iter()
        .map(|&drawable| drawables.label(drawable).clone())
        .collect();
    let meshes = MeshBindings {
        drawables,
        uniforms: resources.upload(uniforms),
        buffers,
    };
    // The picture's own targets are free by now, and have the right formats.
    let targets = AovTargets {
        motion: targets.gbuffer.sized(gpu, settings.size),
        normals: targets.gbuffer_emission.sized(gpu, settings.size),
        depth: targets.depths[0].sized(gpu, settings.size),
    };
    let mut commands = Commands::new(gpu, "uploads");
    passes.aov.record(
        &mut commands,
        &targets,
        &MeshDraw {
            meshes: &meshes,
            view_offset,
            batches: &batches,
        },
        &next_buffers,
    );
    commands.submit();
    Ok(Drawn {
        motion: read_back(gpu, &targets.motion)?,
        targets,
        labels,
    })
}
