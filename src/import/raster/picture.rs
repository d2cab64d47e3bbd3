//! Ordinary pictures as rasters. A wholly transparent pixel has no data.

use std::path::Path;

use glam::UVec2;
use image::{
    DynamicImage,
    ImageFormat::{Bmp, Hdr, Jpeg, OpenExr, Png},
};

use super::{Raster, RasterFormat, RowSink, full_scale_of};
use crate::{
    base::files,
    import::{Result, picture},
};

pub const FORMAT: RasterFormat = RasterFormat {
    names: &["PNG", "BMP", "JPEG"],
    is_self_describing: false,
    recognises,
    open: |path, bytes, _| open(path, &bytes),
};

pub fn recognises(path: &Path, bytes: &[u8]) -> bool {
    // TGA has no signature, and Radiance has several.
    bytes.starts_with(b"#?")
        || matches!(image::guess_format(bytes), Ok(Png | Jpeg | Bmp | Hdr | OpenExr))
        || files::extension(path) == "tga"
}

fn open(path: &Path, bytes: &[u8]) -> Result<Raster> {
    let picture = picture::decode(bytes, path, |_| Ok(()))?;
    let size = UVec2::new(picture.width(), picture.height());
    let bands = usize::from(picture.color().channel_count());
    let full_scale = match bytes_per_sample(&picture) {
        1 => Some(full_scale_of(8, false)),
        2 => Some(full_scale_of(16, false)),
        _ => None,
    };
    let decoder = move |wanted_bands, sink: RowSink<'_>| decode(&picture, wanted_bands, sink);
    Ok(Raster {
        is_picture: true,
        has_mask: bands.is_multiple_of(2),
        ..Raster::new(size, bands, full_scale, Box::new(decoder))?
    })
}

fn bytes_per_sample(picture: &DynamicImage) -> usize {
    usize::from(picture.color().bytes_per_pixel() / picture.color().channel_count())
}

fn read_sample(bytes: &[u8]) -> f64 {
    match bytes.len() {
        1 => bytes[0].into(),
        2 => bytemuck::pod_read_unaligned::<u16>(bytes).into(),
        _ => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
    }
}

fn decode(picture: &DynamicImage, wanted_bands: usize, sink: RowSink<'_>) -> Result<()> {
    let has_alpha = picture.color().has_alpha();
    let pixel_bytes = usize::from(picture.color().bytes_per_pixel());
    let sample_bytes = bytes_per_sample(picture);
    let mut row = Vec::new();
    for line in picture.as_bytes().chunks(picture.width() as usize * pixel_bytes) {
        row.clear();
        for pixel in line.chunks(pixel_bytes) {
            let is_transparent = has_alpha && read_sample(&pixel[pixel_bytes - sample_bytes..]) == 0.0;
            let samples = pixel.chunks(sample_bytes).take(wanted_bands);
            row.extend(samples.map(|sample| if is_transparent { f64::NAN } else { read_sample(sample) }));
        }
        sink(&mut row)?;
    }
    Ok(())
}
