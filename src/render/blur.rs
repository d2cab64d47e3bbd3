//! Joins the copies that a frame's samples make of a fast or defocused thing into one smooth blur.
//!
//! Each sample stands for its share of the shutter and of the lens. Where that share spans some pixels, what the sample
//! shows goes into a layer of its own. The layer is blurred by just that much, and laid back over or under the rest,
//! which stays sharp.

use std::f32::consts::{FRAC_PI_3, PI, SQRT_2};

use glam::{UVec2, Vec2, Vec3, Vec4};

use super::{
    motion::MotionView,
    view::{Rect, View},
};
use crate::{base::picture::Grid, snapshot::Viewpoint};

/// Pixels. Copies that are nearer than the first of these merge in the pixel filter. From the second on, they are wholly
/// in the layer.
pub const VISIBLE_GAP: f32 = 1.5;
const FULL_GAP: f32 = 2.5;

/// Wider gaps are closed only in part. At 16 samples, that is a streak of a thousand pixels.
pub const MAX_GAP: f32 = 64.0;

/// The blur's shape is found for squares of so many pixels.
pub const TILE: u32 = 8;

/// Three boxes of one length, at 60° to one another, have a variance of an eighth of its square. With this many
/// spacings as that length, they leave a ripple of a few per cent on the points of the lens.
const DEFOCUS_BOX_SPACINGS: f32 = 1.15;

/// What a pixel can hold a weighted sum of.
pub trait Summable: Copy + Default + Send + Sync {
    fn add_scaled(&mut self, other: &Self, weight: f32);
}

impl Summable for Vec4 {
    #[inline]
    fn add_scaled(&mut self, other: &Self, weight: f32) {
        *self += *other * weight;
    }
}

/// How far one sample's copy of a point is from the next one's, in pixels.
#[derive(Clone, Copy, Default)]
pub struct Gap {
    pub motion: Vec2,
    pub defocus: f32,
    inverse_depth: f32,
    /// Then its true gap is unknown, and it is left as the samples drew it.
    shows_an_image: bool,
}

/// What turns a point's displacement and its depth into its gap.
#[derive(Clone, Copy)]
pub struct GapScale {
    pub per_elapsed: f32,
    pub spacing_per_dioptre: f32,
    pub inverse_focus: f32,
}

impl GapScale {
    /// The displacement takes `elapsed`, as a share of the shutter.
    pub fn new(view: &View, camera: &Viewpoint, elapsed: f64, samples: u32) -> Self {
        let mut radius_per_dioptre = 0.0;
        if !view.is_orthographic() {
            radius_per_dioptre = (camera.aperture_radius / view.footprint.per_depth) as f32;
        }
        Self {
            per_elapsed: (1.0 / elapsed / f64::from(samples)) as f32,
            spacing_per_dioptre: radius_per_dioptre * (PI / samples as f32).sqrt(),
            inverse_focus: camera.focus.max(1e-9).recip() as f32,
        }
    }
}

/// The boxes that blur a gap of one pixel on the lens.
pub fn defocus_axes() -> [Vec2; 3] {
    [0.0, 1.0, 2.0].map(|turn: f32| Vec2::from_angle(turn * FRAC_PI_3) * DEFOCUS_BOX_SPACINGS)
}

impl Gap {
    /// For each pixel that was drawn. Its two times are `elapsed` apart, as a share of the shutter.
    pub fn in_view(motion: &MotionView, camera: &Viewpoint, elapsed: f64, samples: u32) -> Grid<Self> {
        let view = &motion.drawn.view;
        let GapScale {
            per_elapsed,
            spacing_per_dioptre,
            inverse_focus,
        } = GapScale::new(view, camera, elapsed, samples);
        Grid::from_fn(view.scissor.size(), |x, y| {
            let pixel = view.scissor.min + UVec2::new(x, y);
            let displacement = motion.displacement_at(pixel);
            Self {
                motion: (displacement.pixels * per_elapsed).clamp_length_max(MAX_GAP),
                defocus: (spacing_per_dioptre * (inverse_focus - displacement.inverse_depth).abs()).min(MAX_GAP),
                inverse_depth: displacement.inverse_depth,
                shows_an_image: motion.shown_at(pixel).is_some_and(|shown| shown.shows_an_image),
            }
        })
    }

    pub fn width(&self) -> f32 {
        self.motion.length().max(self.defocus)
    }

    /// The layer closes a streak's wider gaps exactly, but would round off a blur circle.
    pub fn allows_half_of_samples(&self) -> bool {
        let is_streak_closed = !self.shows_an_image || self.motion.length() * 2.0 < VISIBLE_GAP;
        is_streak_closed && self.defocus * SQRT_2 < VISIBLE_GAP
    }

    /// How much of it goes into the layer.
    pub fn share(&self) -> f32 {
        if self.shows_an_image {
            return 0.0;
        }
        ((self.width() - VISIBLE_GAP) / (FULL_GAP - VISIBLE_GAP)).clamp(0.0, 1.0)
    }
}

/// Sums over the samples that are in the layer.
#[derive(Clone, Copy, Default)]
struct Texel<T> {
    value: T,
    count: f32,
    inverse_depth: f32,
}

impl<T: Summable> Summable for Texel<T> {
    #[inline]
    fn add_scaled(&mut self, other: &Self, weight: f32) {
        self.value.add_scaled(&other.value, weight);
        self.count += other.count * weight;
        self.inverse_depth += other.inverse_depth * weight;
    }
}

/// A weighted sum of gaps, in which the widest count most.
#[derive(Clone, Copy, Default)]
struct Shape {
    /// The motion's xx, xy and yy, which are the same for one that runs backward.
    motion: Vec3,
    defocus: f32,
    weight: f32,
}

impl Summable for Shape {
    #[inline]
    fn add_scaled(&mut self, other: &Self, weight: f32) {
        self.motion += other.motion * weight;
        self.defocus += other.defocus * weight;
        self.weight += other.weight * weight;
    }
}

impl Shape {
    fn of(gap: &Gap) -> Self {
        let Vec2 { x, y } = gap.motion;
        Self {
            motion: Vec3::new(x * x, x * y, y * y),
            defocus: gap.defocus,
            weight: 1.0,
        }
    }

    /// The mean's longer axis.
    fn motion(&self) -> Vec2 {
        let [xx, xy, yy] = (self.motion / self.weight.max(f32::MIN_POSITIVE)).to_array();
        let doubled_angle = Vec2::new(xx - yy, 2.0 * xy);
        Vec2::from_angle(doubled_angle.to_angle() / 2.0) * ((xx + yy + doubled_angle.length()) / 2.0).sqrt()
    }

    fn defocus(&self) -> f32 {
        self.defocus / self.weight.max(f32::MIN_POSITIVE)
    }
}

pub struct BlurLayer<T> {
    /// The part of the picture that it covers.
    pub rect: Rect,
    texels: Grid<Texel<T>>,
    /// Summed over the samples that are not in it.
    sharp_inverse_depths: Grid<f32>,
    shapes: Grid<Shape>,
    widest: f32,
    samples: u32,
}

impl<T: Summable> BlurLayer<T> {
    pub fn new(rect: Rect) -> Self {
        Self {
            rect,
            texels: Grid::filled(rect.size(), Texel::default()),
            sharp_inverse_depths: Grid::filled(rect.size(), 0.0),
            shapes: Grid::filled(rect.size().map(|side| side.div_ceil(TILE)), Shape::default()),
            widest: 0.0,
            samples: 0,
        }
    }

    /// `gaps` and `value` count from its own corner.
    pub fn add_sample(&mut self, gaps: &Grid<Gap>, value: impl Fn(UVec2) -> T) {
        self.samples += 1;
        for y in 0..gaps.size.y {
            for pixel in (0..gaps.size.x).map(|x| UVec2::new(x, y)) {
                let gap = &gaps[pixel];
                let share = gap.share();
                self.sharp_inverse_depths[pixel] += gap.inverse_depth * (1.0 - share);
                if share > 0.0 {
                    let texel = Texel {
                        value: value(pixel),
                        count: 1.0,
                        inverse_depth: gap.inverse_depth,
                    };
                    self.texels[pixel].add_scaled(&texel, share);
                    self.shapes[pixel / TILE].add_scaled(&Shape::of(gap), share * gap.width().powi(4));
                    self.widest = self.widest.max(gap.width());
                }
            }
        }
    }

    /// For what was added to a pixel's samples later.
    pub fn add_value(&mut self, pixel: UVec2, value: &T, share: f32) {
        self.texels[pixel].value.add_scaled(value, share);
    }

    /// `sums` are the whole picture's, over all the samples.
    pub fn smooth(&self, sums: &mut Grid<T>) {
        if self.widest == 0.0 {
            return;
        }
        let shapes = self.spread_shapes();
        let shape_at = |pixel: UVec2| bilinear(&shapes, (pixel.as_vec2() + 0.5) / TILE as f32 - 0.5);
        // Twice, as each sample's offset in the pixel leaves the copies unevenly spaced.
        let mut blurred = box_blur(&self.texels, |pixel| shape_at(pixel).motion());
        blurred = box_blur(&blurred, |pixel| shape_at(pixel).motion());
        if shapes.pixels.iter().any(|shape| shape.defocus() > 1.0) {
            for axis in defocus_axes() {
                blurred = box_blur(&blurred, |pixel| axis * shape_at(pixel).defocus());
            }
        }
        let composed = Grid::from_fn(self.rect.size(), |x, y| {
            let pixel = UVec2::new(x, y);
            self.compose(pixel, &sums[self.rect.min + pixel], &blurred[pixel])
        });
        sums.paste(&composed, self.rect.min);
    }

    /// Into the tiles between the copies.
    fn spread_shapes(&self) -> Grid<Shape> {
        let mut shapes = self.shapes.clone();
        for _ in 0..(self.widest / TILE as f32).ceil() as u32 {
            shapes = Grid::from_fn(shapes.size, |x, y| {
                let mut sum = Shape::default();
                for corner in [[-0.5, -0.5], [0.5, -0.5], [-0.5, 0.5], [0.5, 0.5]].map(Vec2::from) {
                    sum.add_scaled(&bilinear(&shapes, UVec2::new(x, y).as_vec2() + corner), 0.25);
                }
                sum
            });
        }
        shapes
    }

    fn compose(&self, pixel: UVec2, sum: &T, blurred: &Texel<T>) -> T {
        const LEAST: f32 = 1e-2;
        let own = &self.texels[pixel];
        if blurred.count < LEAST * LEAST {
            return *sum;
        }
        let all = self.samples as f32;
        let sharp_count = all - own.count;
        let mut sharp = *sum;
        sharp.add_scaled(&own.value, -1.0);

        // What is in front decides how much of the pixel each one has. At about one depth, either will do.
        let sharp_inverse_depth = self.sharp_inverse_depths[pixel] / sharp_count.max(LEAST);
        let is_behind = sharp_inverse_depth > 1.05 * blurred.inverse_depth / blurred.count;
        let mut composed = T::default();
        if is_behind || sharp_count < LEAST {
            composed.add_scaled(&sharp, 1.0);
            composed.add_scaled(&blurred.value, own.count / blurred.count);
        } else {
            composed.add_scaled(&sharp, (all - blurred.count).max(0.0) / sharp_count);
            composed.add_scaled(&blurred.value, 1.0);
        }
        composed
    }
}

/// Each pixel becomes the mean along a line through it.
fn box_blur<T: Summable>(values: &Grid<T>, line: impl Fn(UVec2) -> Vec2 + Sync) -> Grid<T> {
    Grid::from_fn(values.size, |x, y| {
        let pixel = UVec2::new(x, y);
        let line = line(pixel);
        let taps = line.length().ceil();
        if taps <= 1.0 {
            return values[pixel];
        }
        let mut mean = T::default();
        for tap in 0..taps as u32 {
            let offset = line * ((tap as f32 + 0.5) / taps - 0.5);
            mean.add_scaled(&bilinear(values, pixel.as_vec2() + offset), taps.recip());
        }
        mean
    })
}

/// The first pixel's centre is at zero.
#[inline]
fn bilinear<T: Summable>(values: &Grid<T>, place: Vec2) -> T {
    let last = values.size - 1;
    let place = place.clamp(Vec2::ZERO, last.as_vec2());
    let low = place.as_uvec2();
    let high = (low + 1).min(last);
    let within = place - low.as_vec2();
    let mut mean = T::default();
    mean.add_scaled(&values[low], (1.0 - within.x) * (1.0 - within.y));
    mean.add_scaled(&values[UVec2::new(high.x, low.y)], within.x * (1.0 - within.y));
    mean.add_scaled(&values[UVec2::new(low.x, high.y)], (1.0 - within.x) * within.y);
    mean.add_scaled(&values[high], within.x * within.y);
    mean
}
