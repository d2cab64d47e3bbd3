//! OpenEXR frames: linear light in R, G, B and A, with titles, a plate and passes as further layers of the one part.

use std::{io::Cursor, path::Path};

use exr::{
    meta::attribute::Chromaticities,
    prelude::{
        AnyChannel, AnyChannels, AttributeValue, Encoding, FlatSamples, Image, Layer, LayerAttributes, ReadChannels,
        ReadLayers, Text, WritableImage, f16,
    },
};
use glam::{Mat3, UVec2, Vec4};

use super::{
    cryptomatte::{self, Cryptomatte, Sidecar},
    frame::{self, Frame},
    stamp::Stamp,
    stored_grade,
};
use crate::{
    base::picture::Grid,
    develop::{
        ToneMap,
        grading::{Exposed, Grading},
    },
    import,
    render::Aovs,
    scene::film::check_size,
};

const TITLE_LAYER: &str = "title.";
const PLATE_LAYER: &str = "plate.";
const STAMP_ATTRIBUTE: &str = "rushes";
const GRADE_ATTRIBUTE: &str = "grade";

type ExrImage = Image<Layer<AnyChannels<FlatSamples>>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum, serde::Serialize)]
pub enum Primaries {
    /// Those of sRGB
    #[default]
    Rec709,
    Acescg,
}

impl Primaries {
    fn chromaticities(self) -> Chromaticities {
        let [red, green, blue, white] = match self {
            Self::Rec709 => [(0.64, 0.33), (0.3, 0.6), (0.15, 0.06), (0.3127, 0.329)],
            Self::Acescg => [(0.713, 0.293), (0.165, 0.83), (0.128, 0.044), (0.32168, 0.33767)],
        }
        .map(Into::into);
        Chromaticities {
            red,
            green,
            blue,
            white,
        }
    }

    /// With Bradford's adaptation of the white, as in the ACES configurations for OpenColorIO.
    fn matrix_from_rec709(self) -> Mat3 {
        match self {
            Self::Rec709 => Mat3::IDENTITY,
            Self::Acescg => Mat3::from_cols_array_2d(&[
                [0.613_097_4, 0.070_193_72, 0.020_615_593],
                [0.339_523_15, 0.916_353_9, 0.109_569_77],
                [0.047_379_45, 0.013_452_398, 0.869_814_6],
            ]),
        }
    }
}

/// How a frame's light is stored.
#[derive(Clone, Copy, Default)]
pub struct LightFormat {
    pub is_half: bool,
    pub primaries: Primaries,
}

/// What a file says of itself.
#[derive(Clone, Copy)]
pub struct Notes<'a> {
    pub stamp: &'a str,
    /// From `stored_grade::name`.
    pub grade: Option<&'a str>,
}

/// The channels of a file that is being written.
struct Channels {
    size: UVec2,
    list: Vec<AnyChannel<FlatSamples>>,
}

impl Channels {
    /// Adds a channel for each letter of `components`. `value` takes a pixel's index and a component's.
    fn add(&mut self, prefix: &str, components: &str, value: impl Fn(usize, usize) -> f32) {
        for (component, letter) in components.chars().enumerate() {
            let name = format!("{prefix}{letter}");
            let samples = (0..self.size.element_product() as usize)
                .map(|pixel| value(pixel, component))
                .collect();
            self.list
                .push(AnyChannel::new(name.as_str(), FlatSamples::F32(samples)));
        }
    }

    fn add_light(&mut self, prefix: &str, format: LightFormat, light: impl Fn(usize) -> Vec4) {
        let matrix = format.primaries.matrix_from_rec709();
        let first = self.list.len();
        self.add(prefix, "RGBA", |pixel, component| {
            let light = light(pixel);
            (matrix * light.truncate()).extend(light.w)[component]
        });
        for channel in self.list[first..].iter_mut().filter(|_| format.is_half) {
            let halves = channel
                .sample_data
                .values_as_f32()
                .map(|value| f16::from_f32(value).min(f16::MAX));
            channel.sample_data = FlatSamples::F16(halves.collect());
        }
    }

    fn write(
        mut self,
        titles: Option<&Grid<Vec4>>,
        mut attributes: LayerAttributes,
        chromaticities: Option<Chromaticities>,
        notes: Notes<'_>,
    ) -> Vec<u8> {
        if let Some(titles) = titles {
            self.add(TITLE_LAYER, "RGBA", |pixel, component| titles.pixels[pixel][component]);
        }
        let stamp = AttributeValue::TextVector(vec![notes.stamp.into()]);
        attributes.other.insert(STAMP_ATTRIBUTE.into(), stamp);
        let size = (self.size.x as usize, self.size.y as usize);
        let channels = AnyChannels::sort(self.list.into());
        let mut image = Image::from_layer(Layer::new(size, attributes, Encoding::SMALL_LOSSLESS, channels));
        image.attributes.chromaticities = chromaticities;
        // Ffmpeg 5.1 reads 255 bytes of the stamp, and takes the rest as part of the next attribute's name. With no next one,
        // it loses the top rows. The image's attributes are written after the layer's, and with only one their order is fixed.
        let (name, value) = notes
            .grade
            .map_or(("generator", "rushes"), |grade| (GRADE_ATTRIBUTE, grade));
        image
            .attributes
            .other
            .insert(name.into(), AttributeValue::Text(value.into()));
        let mut file = Cursor::new(Vec::new());
        image
            .write()
            .to_buffered(&mut file)
            .expect("the channels and the size are valid");
        file.into_inner()
    }
}

pub fn encode(frame: &Frame, format: LightFormat, notes: Notes<'_>) -> Vec<u8> {
    let Exposed { light, plate } = &frame.exposed;
    let mut channels = Channels {
        size: light.size,
        list: Vec::new(),
    };
    let plate_at = |pixel: usize| plate.as_ref().map_or(Vec4::ZERO, |plate| plate.pixels[pixel]);
    channels.add_light("", format, |pixel| light.pixels[pixel] + plate_at(pixel));
    if plate.is_some() {
        channels.add_light(PLATE_LAYER, format, plate_at);
    }
    let mut attributes = LayerAttributes::default();
    add_aovs(&frame.aovs, &mut channels, &mut attributes);
    channels.write(
        frame.titles.as_ref(),
        attributes,
        Some(format.primaries.chromaticities()),
        notes,
    )
}

/// One of our files, with its light and its passes as they are.
pub fn with_other_titles(bytes: &[u8], titles: Option<&Grid<Vec4>>, notes: Notes<'_>) -> import::Result<Vec<u8>> {
    let image = read(bytes)?;
    let layer = image.layer_data;
    let kept = layer
        .channel_data
        .list
        .into_iter()
        .filter(|channel| !channel.name.as_slice().starts_with(TITLE_LAYER.as_bytes()));
    let channels = Channels {
        size: to_uvec2(layer.size),
        list: kept.collect(),
    };
    let mut attributes = LayerAttributes::default();
    attributes.other.extend(
        layer
            .attributes
            .other
            .into_iter()
            .filter(|(name, _)| name.as_slice().starts_with(b"cryptomatte/")),
    );
    Ok(channels.write(titles, attributes, image.attributes.chromaticities, notes))
}

/// `None` unless it is one of our files, and names a stored grade.
pub fn grade_name(bytes: &[u8]) -> Option<String> {
    Stamp::find(bytes)?;
    let metadata = exr::meta::MetaData::read_from_buffered(bytes, false).ok()?;
    match metadata
        .headers
        .first()?
        .own_attributes
        .other
        .get(GRADE_ATTRIBUTE.as_bytes())?
    {
        AttributeValue::Text(name) => Some(name.to_string()),
        _ => None,
    }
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

pub fn read(bytes: &[u8]) -> import::Result<ExrImage> {
    // The headers come first, so that an absurd size is refused before it is allocated.
    let metadata = exr::meta::MetaData::read_from_buffered(bytes, false).map_err(|cause| cause.to_string())?;
    for header in &metadata.headers {
        check_size(to_uvec2(header.layer_size))?;
    }
    exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .all_channels()
        .first_valid_layer()
        .all_attributes()
        .from_buffered(Cursor::new(bytes))
        .map_err(|cause| cause.to_string())
}

/// Leaves out the AOVs. `tonemap` is for a file that names no grade in its `folder`.
pub fn decode(bytes: &[u8], folder: &Path, tonemap: ToneMap) -> import::Result<Frame> {
    let image = read(bytes)?;
    let is_acescg = image.attributes.chromaticities == Some(Primaries::Acescg.chromaticities());
    let matrix = if is_acescg {
        Primaries::Acescg
    } else {
        Primaries::Rec709
    }
    .matrix_from_rec709()
    .inverse();
    let read_light = |prefix: &str| {
        let mut light = read_rgba(&image.layer_data, prefix)?;
        for pixel in light.pixels.iter_mut().filter(|_| is_acescg) {
            *pixel = (matrix * pixel.truncate()).extend(pixel.w).max(Vec4::ZERO);
        }
        Some(light)
    };
    let mut light = read_light("").ok_or("it has no R, G and B channels")?;
    let plate = read_light(PLATE_LAYER);
    for (pixel, behind) in light
        .pixels
        .iter_mut()
        .zip(plate.iter().flat_map(|plate| &plate.pixels))
    {
        *pixel = (*pixel - behind).max(Vec4::ZERO);
    }
    let stored = grade_name(bytes)
        .map(|name| stored_grade::read(folder, &name, true))
        .transpose()?;
    Ok(Frame {
        exposed: Exposed { light, plate },
        encoding: frame::Encoding::Linear,
        grading: stored.unwrap_or(Grading::plain(tonemap)),
        grain_seed: Stamp::find(bytes).map_or(0, |(stamp, _)| stamp.frame),
        titles: read_rgba(&image.layer_data, TITLE_LAYER),
        aovs: Aovs::default(),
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
