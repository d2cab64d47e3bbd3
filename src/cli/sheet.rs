//! `rushes sheet`.

use std::path::PathBuf;

use glam::{UVec2, Vec2, Vec3, Vec4};

use super::options::{AdapterChoice, Sampling, Timeline};
use crate::{
    base::{
        console::{self, Progress},
        error::{Error, Result},
        files, ownership,
        picture::Grid,
    },
    develop::{Display, captions},
    export::{
        frame::{Encoding, RenderedFrame},
        frame_file,
        manifest::shot_frames,
        selection::Selection,
    },
    scene::film::{Film, check_size},
    snapshot::overlay::Caption,
    text::{Align, Font},
};

const DEFAULT_COUNT: usize = 12;
const BACKGROUND: Vec4 = Vec4::new(0.08, 0.08, 0.09, 1.0);

// The sheet's proportions, chosen by eye. Sizes are in pixels.
const GAPS_PER_THUMBNAIL_WIDTH: u32 = 50;
const MIN_GAP: u32 = 2;
const LABEL_ASPECT: u32 = 16;
const MIN_LABEL_HEIGHT: u32 = 16;

// A label's text, chosen by eye. Its size and its middle are shares of the label's height.
const TEXT_SIZE: f32 = 0.6;
const TEXT_MIDDLE: f32 = 0.55;
const TIME_BRIGHTNESS: f32 = 0.9;
const SHOT_NAME_BRIGHTNESS: f32 = 0.55;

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
    sampling: Sampling,
    #[command(flatten)]
    adapter: AdapterChoice,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let path = output_path(arguments)?;
    ownership::claim(&path, frame_file::is_unsealed_png8)?;
    let mut film = arguments.timeline.load()?;
    let frames = choose_frames(arguments, &film)?;
    let layout = Layout::new(arguments, frames.len(), film.aspect());
    let size = layout.sheet_size();
    if let Err(cause) = check_size(size) {
        let message = format!(
            "the sheet would be {}x{}, but {cause}; lower --count or --width",
            size.x, size.y
        );
        return Err(Error::input(message));
    }
    film.settings.size = layout.thumbnail_size;
    arguments.sampling.apply(&mut film);

    let mut renderer = arguments.adapter.open()?;
    let mut sheet = Grid::filled(size, BACKGROUND);
    let mut progress = Progress::new("rendering", frames.len());
    for (index, frame) in (0..).zip(frames) {
        let rendered = RenderedFrame::render(&mut renderer, &film, frame, Encoding::Display, &[])?;
        let thumbnail = rendered.finish()?.display().over_black();
        let label = draw_label(&film, frame, layout.label_size);
        let corner = layout.cell_corner(index);
        sheet.paste(&thumbnail.0, corner);
        sheet.paste(&label.0, corner + UVec2::Y * layout.thumbnail_size.y);
        progress.advance();
    }
    drop(progress);

    let png = frame_file::sealed_png8(&Display(sheet).to_8_bits());
    ownership::replace(&path, &png, frame_file::is_unsealed_png8)?;
    console::print(path.display())
}

fn output_path(arguments: &Arguments) -> Result<PathBuf> {
    let path = match &arguments.output {
        Some(path) => path.clone(),
        None => format!("{}-sheet.png", arguments.timeline.default_folder().display()).into(),
    };
    if files::extension(&path) != "png" {
        let message = format!("cannot write {}: a sheet's name ends in .png", path.display());
        return Err(Error::input(message));
    }
    Ok(path)
}

/// Frames spread evenly over the selection, from its first to its last.
fn choose_frames(arguments: &Arguments, film: &Film) -> Result<Vec<u32>> {
    let selected = arguments.selection.resolve(film.frame_count, &shot_frames(film))?;
    let wanted = match arguments.count {
        Some(count) => usize::from(count),
        None if arguments.selection.frames.is_some() => selected.len(),
        None => DEFAULT_COUNT,
    };
    let count = wanted.min(selected.len());
    let intervals = count.saturating_sub(1).max(1);
    let frames = (0..count).map(|index| selected[index * (selected.len() - 1) / intervals]);
    Ok(frames.collect())
}

/// A grid of cells, each a thumbnail over a label, with a gap between the cells and around them. Sizes are in pixels.
struct Layout {
    thumbnail_size: UVec2,
    label_size: UVec2,
    gap: u32,
    columns: u32,
    rows: u32,
}

impl Layout {
    fn new(arguments: &Arguments, count: usize, aspect: f64) -> Self {
        let count = count as u32;
        let width = u32::from(arguments.width);
        let height = (f64::from(width) / aspect).round() as u32;
        let label_height = (width / LABEL_ASPECT).max(MIN_LABEL_HEIGHT);
        let square_columns = f64::from(count).sqrt().ceil() as u32;
        let columns = arguments.columns.map_or(square_columns, u32::from).min(count);
        Self {
            thumbnail_size: UVec2::new(width, height.max(1)),
            label_size: UVec2::new(width, label_height),
            gap: width / GAPS_PER_THUMBNAIL_WIDTH + MIN_GAP,
            columns,
            rows: count.div_ceil(columns),
        }
    }

    /// From one cell's corner to the next one's.
    fn stride(&self) -> UVec2 {
        self.thumbnail_size + UVec2::new(self.gap, self.label_size.y + self.gap)
    }

    /// It saturates, so that a size too large for a `u32` is still refused as too large.
    fn sheet_size(&self) -> UVec2 {
        let cells = self.stride().saturating_mul(UVec2::new(self.columns, self.rows));
        cells.saturating_add(UVec2::splat(self.gap))
    }

    fn cell_corner(&self, index: u32) -> UVec2 {
        let cell = UVec2::new(index % self.columns, index / self.columns);
        cell * self.stride() + self.gap
    }
}

/// The frame's number and time on the left, and its shot's name on the right.
fn draw_label(film: &Film, frame: u32, size: UVec2) -> Display {
    let caption = |text: String, align: Align, x: f32, brightness: f32| Caption {
        text,
        font: Font::built_in(),
        size: TEXT_SIZE,
        position: Vec2::new(x, TEXT_MIDDLE),
        align,
        width: f32::INFINITY,
        tracking: 0.0,
        color: Vec3::splat(brightness),
        opacity: 1.0,
        shadow: 0.0,
    };
    let time = format!("frame {frame}  ·  {:.2} s", film.rate.time_of(frame));
    let shot_name = film.shot_of(frame).name.clone();
    let captions = [
        caption(time, Align::Left, 0.0, TIME_BRIGHTNESS),
        caption(shot_name, Align::Right, 1.0, SHOT_NAME_BRIGHTNESS),
    ];
    let mut label = Display(Grid::filled(size, BACKGROUND));
    for caption in &captions {
        captions::draw(caption, &mut label.0);
    }
    label
}
