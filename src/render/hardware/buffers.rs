//! The working space that only shaders read and write.

use glam::UVec2;

use crate::render::gpu::{arena::Scratch, device::Gpu, kernels::workgroups_over};

/// The bytes of each WGSL struct that has no twin in Rust.
pub const ELEMENT_SIZES: [(&str, usize); 12] = [
    ("Cell", CELL),
    ("Start", START),
    ("Gathered", GATHERED),
    ("Halves", LIGHT),
    ("LayerTexel", LIGHT),
    ("Guide", GUIDE),
    ("Moments", MOMENTS),
    ("Block", BLOCK),
    ("SmoothPixel", SMOOTH_PIXEL),
    ("LayerPixel", LAYER_PIXEL),
    ("Shape", SHAPE),
    ("Octaves", OCTAVES),
];

const CELL: usize = 56;
const START: usize = 32;
const GATHERED: usize = 24;
const LIGHT: usize = 32;
const GUIDE: usize = 32;
const MOMENTS: usize = 24;
const BLOCK: usize = 24;
const SMOOTH_PIXEL: usize = 64;
const LAYER_PIXEL: usize = 64;
const SHAPE: usize = 32;
const OCTAVES: usize = 8;

/// Of the irradiance cache, at 16 samples. It is seldom a fifth full.
const CELLS: u32 = 1 << 20;

pub struct Buffers {
    gpu: Gpu,
    pub cells: Scratch,
    pub starts: Scratch,
    pub gathered: Scratch,
    /// The denoiser's input, and the other of the two that it goes back and forth between. The blur borrows both.
    pub noisy: Scratch,
    pub other_light: Scratch,
    pub guides: Scratch,
    pub denoised: Scratch,
    pub weights: Scratch,
    pub moments: [Scratch; 2],
    pub blocks: Scratch,
    pub smooth_pixels: Scratch,
    pub octaves: Scratch,
    pub layer: Scratch,
    pub shapes: [Scratch; 2],
    pub widest_gap: Scratch,
}

impl Buffers {
    pub fn new(gpu: &Gpu) -> Self {
        let scratch = |label: &'static str, element_size: usize| Scratch::new(gpu, label, element_size);
        Self {
            gpu: gpu.clone(),
            cells: scratch("irradiance cache", CELL),
            starts: scratch("ray starts", START),
            gathered: scratch("gathered light", GATHERED),
            noisy: scratch("noisy light", LIGHT),
            other_light: scratch("band of light", LIGHT),
            guides: scratch("guides", GUIDE),
            denoised: scratch("denoised light", size_of::<[f32; 4]>()),
            weights: scratch("tap weights", size_of::<[f32; 8]>()),
            moments: [(); 2].map(|()| scratch("moments", MOMENTS)),
            blocks: scratch("blocks", BLOCK),
            smooth_pixels: scratch("smooth sums", SMOOTH_PIXEL),
            octaves: scratch("octaves", OCTAVES),
            layer: scratch("blur layer", LAYER_PIXEL),
            shapes: [(); 2].map(|()| scratch("blur shapes", SHAPE)),
            widest_gap: scratch("widest gap", size_of::<u32>()),
        }
    }

    /// Whether a picture of that size can have them all.
    pub fn have_room_for(&self, size: UVec2) -> bool {
        let largest = ELEMENT_SIZES.iter().map(|(_, bytes)| *bytes).max().unwrap_or(0);
        size.element_product() as usize * largest <= self.gpu.max_storage_size()
    }

    /// More samples have smaller cells. Its size must not depend on earlier frames, as a full one drops light.
    pub fn size_cache(&mut self, samples: u32) {
        let wanted = CELLS as usize * (samples as usize / 16).clamp(1, 4);
        let count = wanted.min(self.gpu.max_storage_size() / CELL);
        if self.cells.buffer().size() != (count * CELL) as u64 {
            self.cells = Scratch::new(&self.gpu, "irradiance cache", CELL);
            self.cells.reserve(&self.gpu, count as u32);
        }
    }

    /// For rays from so many texels, and for denoising their light.
    pub fn reserve_texels(&mut self, size: UVec2) {
        let [first_moments, second_moments] = &mut self.moments;
        for buffer in [
            &mut self.starts,
            &mut self.noisy,
            &mut self.other_light,
            &mut self.guides,
            &mut self.denoised,
            &mut self.weights,
            first_moments,
            second_moments,
        ] {
            buffer.reserve(&self.gpu, size.element_product());
        }
        self.blocks.reserve(&self.gpu, workgroups_over(size).element_product());
    }

    pub fn reserve_blur(&mut self, size: UVec2) {
        for buffer in [&mut self.layer, &mut self.noisy, &mut self.other_light] {
            buffer.reserve(&self.gpu, size.element_product());
        }
        for buffer in &mut self.shapes {
            buffer.reserve(&self.gpu, workgroups_over(size).element_product());
        }
    }
}
