//! OpenEXR frames: linear light in R, G, B and A, with titles and passes as further layers of the one part.

use std::io::Cursor;

use exr::prelude::{
    AnyChannel, AnyChannels, AttributeValue, Encoding, FlatSamples, Image, Layer, LayerAttributes, ReadChannels,
    ReadLayers, Text, WritableImage,
};
use glam::{UVec2, Vec4};

use super::{cryptomatte, frame::Frame};
use crate::{base::picture::Grid, develop::ToneMap, import, render::Aovs, scene::film::check_size};

const TITLE_LAYER: &str = "title.";

pub fn encode(frame: &Frame, note: &str) -> Vec<u8> {
    let mut channels = Vec::new();
    let mut add = |layer: &str, names: &str, values: &dyn Fn(usize, usize) -> f32| {
        for (component, name) in names.chars().enumerate() {
            let samples = (0..frame.light.pixels.len())
                .map(|pixel| values(pixel, component))
                .collect();
            channels.push(AnyChannel::new(
                format!("{layer}{name}").as_str(),
                FlatSamples::F32(samples),
            ));
        }
    };
    add("", "RGBA", &|pixel, component| frame.light.pixels[pixel][component]);
    if let Some(titles) = &frame.titles {
        add(TITLE_LAYER, "RGBA", &|pixel, component| titles.pixels[pixel][component]);
    }
    let Aovs {
        depth,
        normal,
        motion,
        mattes,
    } = &frame.passes;
    depth
        .iter()
        .for_each(|depth| add("", "Z", &|pixel, _| depth.pixels[pixel]));
    normal
        .iter()
        .for_each(|normal| add("normal.", "XYZ", &|pixel, component| normal.pixels[pixel][component]));
    motion
        .iter()
        .for_each(|motion| add("motion.", "XY", &|pixel, component| motion.pixels[pixel][component]));
    // A named attribute comes before a matte's manifest, which can be too long to search past.
    let mut attributes = LayerAttributes {
        comments: Some(note.into()),
        ..Default::default()
    };
    if let Some(mattes) = mattes {
        cryptomatte::add_layers(mattes, &mut add);
        let as_attribute = |(key, value): (String, String)| {
            (
                Text::from(key.as_str()),
                AttributeValue::Text(Text::from_slice_unchecked(value.as_bytes())),
            )
        };
        attributes.other.extend(cryptomatte::metadata(mattes).map(as_attribute));
    }
    let size = (frame.light.size.x as usize, frame.light.size.y as usize);
    let image = Image::from_layer(Layer::new(
        size,
        attributes,
        Encoding::SMALL_LOSSLESS,
        AnyChannels::sort(channels.into()),
    ));
    let mut file = Cursor::new(Vec::new());
    image
        .write()
        .to_buffered(&mut file)
        .expect("the channels and the size are valid");
    file.into_inner()
}

/// Without its passes.
pub fn decode(bytes: &[u8], tonemap: ToneMap) -> import::Result<Frame> {
    let size_of = |size: exr::math::Vec2<usize>| UVec2::new(size.0 as u32, size.1 as u32);
    let metadata = exr::meta::MetaData::read_from_buffered(bytes, false).map_err(|cause| cause.to_string())?;
    metadata
        .headers
        .iter()
        .try_for_each(|header| check_size(size_of(header.layer_size)))?;
    let reader = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .all_channels()
        .first_valid_layer()
        .all_attributes();
    let layer = reader
        .from_buffered(Cursor::new(bytes))
        .map_err(|cause| cause.to_string())?
        .layer_data;
    let rgba = |prefix: &str| {
        let channel = |name: char| {
            layer
                .channel_data
                .list
                .iter()
                .find(|channel| channel.name == *format!("{prefix}{name}"))
        };
        let channels = [
            Some(channel('R')?),
            Some(channel('G')?),
            Some(channel('B')?),
            channel('A'),
        ];
        let value = |index: usize| {
            channels
                .map(|channel| channel.map_or(1.0, |channel| channel.sample_data.value_by_flat_index(index).to_f32()))
        };
        Some(Grid {
            size: size_of(layer.size),
            pixels: (0..layer.size.area()).map(value).map(Vec4::from).collect(),
        })
    };
    let light = rgba("").ok_or("it has no R, G and B channels")?;
    Ok(Frame {
        light,
        titles: rgba(TITLE_LAYER),
        passes: Aovs::default(),
        tonemap,
        transparent: true,
    })
}
