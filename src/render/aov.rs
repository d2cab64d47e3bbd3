//! Data for a compositor: depth, normals, motion, and which object covers how much of each pixel.

use std::{collections::VecDeque, sync::Arc};

use glam::{DVec2, DVec4, UVec2, Vec2, Vec3, Vec4};
use indexmap::IndexSet;

use super::{
    Renderer,
    batches::Batcher,
    commands::{Commands, Depth},
    culling::Interest,
    mesh_pass::{Output, Resources, ViewBlock},
    readback::read_back,
    sample_scene::SampleScene,
    targets::color_attachment,
    uniforms::Uniforms,
    view::View,
    with_crowds_expanded,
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

/// The depth of the sky, as Blender writes it.
const FAR_AWAY: f32 = 1e10;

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
    /// Indices into `names`, each with its share of the pixel, the largest first.
    pub ranks: Grid<[(u32, f32); MATTE_RANKS]>,
}

/// What `data_fragment` in mesh_data.wgsl writes: a row of the instance buffer, counted from 1, and then
/// where the point lies in the later view's clip space, as x, y and w.
type Data = [u32; 4];

impl Renderer {
    /// `centre_and_next` gives the scene at the frame's own time, and a frame later.
    pub fn render_aovs(
        &mut self,
        settings: &RenderSettings,
        wanted: &[Aov],
        snapshot_of: impl Fn(&Sample) -> Snapshot,
        centre_and_next: impl FnOnce() -> [Snapshot; 2],
    ) -> Result<Aovs> {
        let mut passes = Aovs::default();
        if wanted.iter().any(|pass| *pass != Aov::Id) {
            let [mut centre, mut next] = centre_and_next();
            let (interest, mut choices) = (Interest::new(&centre, settings, &Sample::CENTRE), VecDeque::new());
            centre.expand(false, |sphere, _| *choices.push_back_mut(interest.holds(sphere)));
            next.expand(false, |_, _| choices.pop_front().unwrap_or(false));
            let (data, _) = self.guarded(|this| this.draw_data(settings, [&centre, &next], &Sample::CENTRE))?;
            let [view, later] =
                [&centre, &next].map(|snapshot| View::new(&snapshot.camera, settings.size, &Sample::CENTRE));
            let [depths, normals] = [&mut self.targets.depths[0], &mut self.targets.emission]
                .map(|target| target.sized(&self.gpu, settings.size));
            let point_at = |x: u32, y: u32, depth: f32| {
                view.eye_from_pixel * DVec4::new(f64::from(x) + 0.5, f64::from(y) + 0.5, depth.into(), 1.0)
            };
            if wanted.contains(&Aov::Depth) {
                let depths = self.depth_copier.read(&self.gpu, &depths)?;
                passes.depth = Some(Grid::from_fn(settings.size, |x, y| match depths.at(x, y) {
                    0.0 => FAR_AWAY,
                    depth => point_at(x, y, depth).project().dot(view.forward) as f32,
                }));
            }
            if wanted.contains(&Aov::Normal) {
                let normals = read_back::<Vec4>(&self.gpu, &normals)?;
                passes.normal = Some(Grid::from_fn(settings.size, |x, y| normals.at(x, y).truncate()));
            }
            if wanted.contains(&Aov::Motion) {
                passes.motion = Some(Grid::from_fn(settings.size, |x, y| {
                    let clip = match data.at(x, y) {
                        [0, ..] => later.clip_from_eye * point_at(x, y, 0.0),
                        [_, x, y, w] => Vec4::from([x, y, 0, w].map(f32::from_bits)).as_dvec4(),
                    };
                    motion_to(clip, UVec2::new(x, y), settings.size)
                }));
            }
        }
        if wanted.contains(&Aov::Id) {
            passes.mattes = Some(self.guarded(|this| this.render_mattes(settings, snapshot_of))?);
        }
        Ok(passes)
    }

    /// From the same samples as the picture, so that a matte's edge blurs exactly as the object does.
    fn render_mattes(
        &mut self,
        settings: &RenderSettings,
        snapshot_of: impl Fn(&Sample) -> Snapshot,
    ) -> Result<Mattes> {
        let mut mattes = Mattes {
            names: IndexSet::new(),
            ranks: Grid::filled(settings.size, [(0, 0.0); MATTE_RANKS]),
        };
        for sample in sampling::samples(settings.samples) {
            let snapshot = with_crowds_expanded(snapshot_of(&sample), settings, &sample);
            // What is out of view is named too, so that a compositor can pick it on any frame.
            mattes
                .names
                .extend(snapshot.instances.iter().map(|each| each.label.clone()));
            let (data, labels) = self.draw_data(settings, [&snapshot, &snapshot], &sample)?;
            let name_of_row: Vec<u32> = labels
                .into_iter()
                .map(|label| mattes.names.insert_full(label).0 as u32)
                .collect();
            for (ranks, &[row, ..]) in mattes
                .ranks
                .pixels
                .iter_mut()
                .zip(&data.pixels)
                .filter(|(_, data)| data[0] > 0)
            {
                let name = name_of_row[row as usize - 1];
                if let Some(rank) = ranks.iter_mut().find(|(known, count)| *known == name || *count == 0.0) {
                    *rank = (name, rank.1 + 1.0);
                }
            }
        }
        for ranks in &mut mattes.ranks.pixels {
            ranks.sort_by(|a, b| b.1.total_cmp(&a.1));
            ranks
                .iter_mut()
                .for_each(|(_, count)| *count /= settings.samples as f32);
        }
        Ok(mattes)
    }

    /// Leaves depth and normals in their targets. Also returns the label of each row.
    fn draw_data(
        &mut self,
        settings: &RenderSettings,
        snapshots: [&Snapshot; 2],
        sample: &Sample,
    ) -> Result<(Grid<Data>, Vec<Arc<str>>)> {
        let gpu = &self.gpu;
        let mut uniforms = Uniforms::default();
        let scene = SampleScene::new(
            gpu,
            (&mut self.materials, &mut self.tiles),
            &mut uniforms,
            (View::new(&snapshots[0].camera, settings.size, sample), None),
            snapshots[0],
            sample,
        );
        let later_view = View::new(&snapshots[1].camera, settings.size, sample);
        let mut batcher = Batcher::new(&scene);
        let batches = batcher.batch_for_view(gpu, &mut self.meshes, &scene.in_view(true), sample);
        let view_block =
            uniforms.push(&ViewBlock::new(&scene.view, sample, settings.samples).with_later(later_view.clip_from_eye));
        let (buffers, later) = (
            batcher.upload(gpu),
            batcher.upload_as(gpu, &snapshots[1].instances, &scene.place(snapshots[1], &later_view)),
        );
        let uniforms = uniforms.upload(gpu, &self.uniforms_layout);
        let resources = Resources {
            gpu,
            uniforms: &uniforms,
            scene: &scene,
            buffers: &buffers,
            later: Some(&later),
        };

        let [data, normals, depth] = [
            &mut self.targets.surfaces,
            &mut self.targets.emission,
            &mut self.targets.depths[0],
        ]
        .map(|target| target.sized(gpu, settings.size));
        let mut commands = Commands::new(gpu, "uploads");
        let mut pass = commands.begin_pass(
            "data",
            &[color_attachment(&data, true), color_attachment(&normals, true)],
            &depth,
            Depth::Clear,
        );
        self.mesh_pass
            .draw(&mut pass, &resources, Output::Data, view_block, &batches);
        drop(pass);
        commands.submit();
        Ok((
            read_back(gpu, &data)?,
            batcher
                .into_rows()
                .into_iter()
                .map(|drawable| scene.label(drawable).clone())
                .collect(),
        ))
    }
}

/// None for a point that has passed behind the camera.
fn motion_to(clip: DVec4, from: UVec2, size: UVec2) -> Vec2 {
    let to = (DVec2::new(clip.x, -clip.y) / clip.w + 1.0) / 2.0 * size.as_dvec2();
    if clip.w > 0.0 {
        (to - from.as_dvec2() - 0.5).as_vec2()
    } else {
        Vec2::ZERO
    }
}
