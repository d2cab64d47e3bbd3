//! `rushes sheet`.

use std::path::PathBuf;

use glam::{UVec2, Vec2, Vec3, Vec4};

use super::options::{AdapterChoice, TextureSampling, Timeline};
use crate::{
    base::{
        atomic_file::{self, SIGNATURE},
        console::{self, Progress},
        error::{Error, Result},
        files,
        picture::Grid,
    },
    develop::{Display, captions},
    export::{frame::RenderedFrame, frame_file, manifest::shot_frames, selection::Selection},
    scene::film::{Film, check_size},
    snapshot::overlay::Caption,
    text::{Align, Font},
};

const DEFAULT_COUNT: usize = 12;
const BACKGROUND: Vec4 = Vec4::new(0.08, 0.08, 0.09, 1.0);

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    timeline: Timeline,
    /// The sheet [default: output/FILM-sheet.png]
    #[arg(short, long, value_name = "FILE.png")]
    output: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// How many frames to show, evenly spread [default: 12, or all of --frames]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    count: Option<u16>,
    /// Pictures across [default: about as many as down]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    columns: Option<u16>,
    /// Each picture's width in pixels
    #[arg(long, default_value_t = 400, value_name = "PIXELS", value_parser = clap::value_parser!(u16).range(16..))]
    width: u16,
    #[command(flatten)]
    sampling: TextureSampling,
    #[command(flatten)]
    adapter: AdapterChoice,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let path = arguments
        .output
        .clone()
        .unwrap_or_else(|| format!("{}-sheet.png", arguments.timeline.default_folder().display()).into());
    if files::extension(&path) != "png" {
        return Err(Error::input(format!(
            "cannot write {}: a sheet's name ends in .png",
            path.display()
        )));
    }
    atomic_file::claim(&path)?;
    let mut film = arguments.timeline.load()?;
    let selected = arguments.selection.resolve(film.frame_count, &shot_frames(&film))?;
    let usual = if arguments.selection.frames.is_some() {
        selected.len()
    } else {
        DEFAULT_COUNT
    };
    let count = arguments.count.map_or(usual, usize::from).min(selected.len());
    let frames = (0..count).map(|index| selected[index * (selected.len() - 1) / (count - 1).max(1)]);

    let tile = UVec2::new(
        arguments.width.into(),
        ((f64::from(arguments.width) / film.aspect()).round() as u32).max(1),
    );
    let (gap, label) = (tile.x / 50 + 2, UVec2::new(tile.x, (tile.x / 16).max(16)));
    let cell = tile + UVec2::new(gap, label.y + gap);
    let columns = arguments
        .columns
        .map_or((count as f64).sqrt().ceil() as u32, u32::from)
        .min(count as u32);
    let size = cell
        .saturating_mul(UVec2::new(columns, (count as u32).div_ceil(columns)))
        .saturating_add(UVec2::splat(gap));
    check_size(size).map_err(|cause| {
        Error::input(format!(
            "the sheet would be {}x{}, but {cause}; lower --count or --width",
            size.x, size.y
        ))
    })?;
    film.settings.size = tile;
    arguments.sampling.apply(&mut film);

    let mut renderer = arguments.adapter.open()?;
    let mut sheet = Grid::filled(size, BACKGROUND);
    let mut progress = Progress::new("rendering", count);
    for (index, frame) in (0..).zip(frames) {
        let corner = UVec2::new(index % columns, index / columns) * cell + gap;
        sheet.paste(
            &RenderedFrame::render(&mut renderer, &film, frame, &[])?
                .finish(&film)?
                .display()
                .over_black()
                .0,
            corner,
        );
        sheet.paste(&draw_label(&film, frame, label), corner + UVec2::Y * tile.y);
        progress.advance();
    }
    drop(progress);
    atomic_file::write_signed(&path, &frame_file::png8(&Display(sheet).to_8_bits(), SIGNATURE))?;
    console::print(path.display())
}

fn draw_label(film: &Film, frame: u32, size: UVec2) -> Grid<Vec4> {
    let caption = |text: String, align: Align, across: f32, brightness: f32| Caption {
        text,
        font: Font::built_in(),
        size: 0.6,
        position: Vec2::new(across, 0.55),
        align,
        width: f32::INFINITY,
        tracking: 0.0,
        color: Vec3::splat(brightness),
        opacity: 1.0,
        shadow: 0.0,
    };
    let when = format!("frame {frame}  ·  {:.2} s", film.rate.time_of(frame));
    let captions = [
        caption(when, Align::Left, 0.0, 0.9),
        caption(film.shot_of(frame).name.clone(), Align::Right, 1.0, 0.55),
    ];
    let mut label = Display(Grid::filled(size, BACKGROUND));
    captions::draw(&captions, size).inspect(|text| label.overlay(text));
    label.0
}
