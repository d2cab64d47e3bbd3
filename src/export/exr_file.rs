//! OpenEXR frames: linear light in R, G, B and A, with titles and passes as further layers of the one part.

use std::io::Cursor;

use exr::prelude::{
    AnyChannel, AnyChannels, AttributeValue, Encoding, FlatSamples, Image, Layer, LayerAttributes, ReadChannels,
    ReadLayers, Text, WritableImage,
};
use glam::{UVec2, Vec4};

use super::{
    cryptomatte::{self, Cryptomatte, Sidecar},
    frame::{self, Frame},
};
use crate::{base::picture::Grid, develop::ToneMap, import, render::Aovs, scene::film::check_size};

const TITLE_LAYER: &str = "title.";
const STAMP_ATTRIBUTE: &str = "rushes";

/// The channels of a file that is being written.
struct Channels {
    pixel_count: usize,
    list: Vec<AnyChannel<FlatSamples>>,
}

impl Channels {
    /// Adds a channel for each letter of `components`. `value` takes a pixel's index and a component's.
    fn add(&mut self, prefix: &str, components: &str, value: impl Fn(usize, usize) -> f32) {
        for (component, letter) in components.chars().enumerate() {
            let name = format!("{prefix}{letter}");
            let samples = (0..self.pixel_count).map(|pixel| value(pixel, component)).collect();
            self.list
                .push(AnyChannel::new(name.as_str(), FlatSamples::F32(samples)));
        }
    }
}

pub fn encode(frame: &Frame, comment: &str) -> Vec<u8> {
    let mut channels = Channels {
        pixel_count: frame.light.pixels.len(),
        list: Vec::new(),
    };
    let stamp = AttributeValue::TextVector(vec![comment.into()]);
    let mut attributes = LayerAttributes::default();
    attributes.other.insert(STAMP_ATTRIBUTE.into(), stamp);
    channels.add("", "RGBA", |pixel, component| frame.light.pixels[pixel][component]);
    if let Some(titles) = &frame.titles {
        channels.add(TITLE_LAYER, "RGBA", |pixel, component| titles.pixels[pixel][component]);
    }
    add_aovs(&frame.aovs, &mut channels, &mut attributes);

    let size = (frame.light.size.x as usize, frame.light.size.y as usize);
    let channels = AnyChannels::sort(channels.list.into());
    let mut image = Image::from_layer(Layer::new(size, attributes, Encoding::SMALL_LOSSLESS, channels));
    // Ffmpeg 5.1 reads 255 bytes of the stamp, and takes the rest as part of the next attribute's name. With no next one,
    // it loses the top rows. The image's attributes are written after the layer's.
    let generator = AttributeValue::Text("rushes".into());
    image.attributes.other.insert("generator".into(), generator);
    let mut file = Cursor::new(Vec::new());
    image
        .write()
        .to_buffered(&mut file)
        .expect("the channels and the size are valid");
    file.into_inner()
}

/// The file that must go with the frame, if there is one.
pub fn sidecar(frame: &Frame) -> Option<Sidecar> {
    Cryptomatte::new(frame.aovs.mattes.as_ref()?).sidecar()
}

fn add_aovs(aovs: &Aovs, channels: &mut Channels, attributes: &mut LayerAttributes) {
    // With no `..`, a new AOV does not compile until it is written here.
    let Aovs {
        depth,
        normal,
        motion,
        mattes,
    } = aovs;
    if let Some(depth) = depth {
        channels.add("", "Z", |pixel, _| depth.pixels[pixel]);
    }
    if let Some(normal) = normal {
        channels.add("normal.", "XYZ", |pixel, component| normal.pixels[pixel][component]);
    }
    if let Some(motion) = motion {
        channels.add("motion.", "XY", |pixel, component| motion.pixels[pixel][component]);
    }
    if let Some(mattes) = mattes {
        let cryptomatte = Cryptomatte::new(mattes);
        for layer in 0..cryptomatte::LAYER_COUNT {
            let prefix = Cryptomatte::channel_prefix(layer);
            channels.add(&prefix, "RGBA", |pixel, component| {
                cryptomatte.value(layer, pixel, component)
            });
        }
        let metadata = cryptomatte.metadata().map(|(name, value)| {
            // Objects' names are UTF-8, which `Text::from` would refuse or re-encode.
            let text = Text::from_slice_unchecked(value.as_bytes());
            (Text::from(name.as_str()), AttributeValue::Text(text))
        });
        attributes.other.extend(metadata);
    }
}

/// Reads the light and the titles, and leaves out the AOVs.
pub fn decode(bytes: &[u8], tonemap: ToneMap) -> import::Result<Frame> {
    // The headers come first, so that an absurd size is refused before it is allocated.
    let metadata = exr::meta::MetaData::read_from_buffered(bytes, false).map_err(|cause| cause.to_string())?;
    for header in &metadata.headers {
        check_size(to_uvec2(header.layer_size))?;
    }
    let image = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .all_channels()
        .first_valid_layer()
        .all_attributes()
        .from_buffered(Cursor::new(bytes))
        .map_err(|cause| cause.to_string())?;
    Ok(Frame {
        encoding: frame::Encoding::Linear,
        light: read_rgba(&image.layer_data, "").ok_or("it has no R, G and B channels")?,
        titles: read_rgba(&image.layer_data, TITLE_LAYER),
        aovs: Aovs::default(),
        tonemap,
        transparent: true,
    })
}

/// The channels whose names are `prefix` and R, G, B or A. With no A, the picture is opaque.
fn read_rgba(layer: &Layer<AnyChannels<FlatSamples>>, prefix: &str) -> Option<Grid<Vec4>> {
    let find = |letter: char| {
        let name = format!("{prefix}{letter}");
        let channel = layer.channel_data.list.iter().find(|channel| channel.name == *name)?;
        Some(&channel.sample_data)
    };
    let red = find('R')?;
    let green = find('G')?;
    let blue = find('B')?;
    let alpha = find('A');
    let pixel_at = |index: usize| {
        let value = |samples: &FlatSamples| samples.value_by_flat_index(index).to_f32();
        Vec4::new(value(red), value(green), value(blue), alpha.map_or(1.0, value))
    };
    Some(Grid {
        size: to_uvec2(layer.size),
        pixels: (0..layer.size.area()).map(pixel_at).collect(),
    })
}

fn to_uvec2(size: exr::math::Vec2<usize>) -> UVec2 {
    UVec2::new(size.width() as u32, size.height() as u32)
}
