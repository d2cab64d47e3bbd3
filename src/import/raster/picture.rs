//! Ordinary pictures as rasters. A wholly transparent pixel has no data.

use std::path::Path;

use glam::UVec2;

use super::{Format, Raster, RowSink};
use crate::{
    base::files,
    import::{Result, picture},
};

pub fn recognises(bytes: &[u8], name: &Path) -> bool {
    use image::ImageFormat::{Bmp, Hdr, Jpeg, OpenExr, Png};
    matches!(image::guess_format(bytes), Ok(Png | Jpeg | Bmp | Hdr | OpenExr)) || files::extension(name) == "tga"
}

pub fn open(bytes: &[u8], name: &Path) -> Result<Raster> {
    let picture = picture::decode(bytes, name, |_| Ok(()))?;
    let (size, color) = (UVec2::new(picture.width(), picture.height()), picture.color());
    let (bands, pixel_bytes) = (usize::from(color.channel_count()), usize::from(color.bytes_per_pixel()));
    let (white, read): (_, fn(&[u8]) -> f64) = match pixel_bytes / bands {
        1 => (Some(255.0), |bytes| bytes[0].into()),
        2 => (Some(65_535.0), |bytes| {
            bytemuck::pod_read_unaligned::<u16>(bytes).into()
        }),
        _ => (None, |bytes| bytemuck::pod_read_unaligned::<f32>(bytes).into()),
    };
    let decoder = move |wanted: usize, sink: RowSink<'_>| {
        picture
            .as_bytes()
            .chunks(size.x as usize * pixel_bytes)
            .try_for_each(|line| {
                let pixels = line.chunks(pixel_bytes).flat_map(|pixel| {
                    let samples = pixel.chunks(pixel_bytes / bands).map(read);
                    let is_clear = color.has_alpha() && samples.clone().next_back() == Some(0.0);
                    samples
                        .take(wanted)
                        .map(move |value| if is_clear { f64::NAN } else { value })
                });
                sink(&mut pixels.collect::<Vec<f64>>())
            })
    };
    Raster::new(Format::Picture, size, bands, white, Box::new(decoder))
}
