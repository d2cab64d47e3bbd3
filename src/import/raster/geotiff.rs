//! TIFF, with the tags of GeoTIFF 1.1 and GDAL's for no-data, scale and offset.

use std::io::Cursor;

use glam::{DVec2, UVec2};
use tiff::{
    decoder::{ChunkType, DecodingResult, Limits},
    tags::Tag,
};

use super::{
    Format, Raster, RowSink,
    map::{Map, Scale},
};
use crate::import::Result;

type Decoder = tiff::decoder::Decoder<Cursor<Vec<u8>>>;

const GDAL_METADATA: Tag = Tag::Unknown(42_112);
const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const GEOGRAPHIC_TYPE: u16 = 2048;
const SEMI_MAJOR_AXIS: u16 = 2057;
const LINEAR_UNITS: u16 = 3076;

/// Of one row of strips or tiles, decoded.
const MOST_SAMPLES_AT_ONCE: u64 = 1 << 28;

pub fn recognises(bytes: &[u8]) -> bool {
    [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"]
        .iter()
        .any(|magic| bytes.starts_with(*magic))
}

fn explain(cause: tiff::TiffError) -> String {
    match cause {
        tiff::TiffError::IoError(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => {
            "truncated: the file ends before its data does".into()
        }
        cause => cause.to_string(),
    }
}

pub fn open(bytes: Vec<u8>) -> Result<Raster> {
    let (length, mut limits) = (bytes.len() as u64, Limits::default());
    (
        limits.decoding_buffer_size,
        limits.intermediate_buffer_size,
        limits.ifd_value_size,
    ) = (1 << 31, 1 << 31, 1 << 26);
    let mut tiff = Decoder::new(Cursor::new(bytes)).map_err(explain)?.with_limits(limits);
    let size = UVec2::from(tiff.dimensions().map_err(explain)?);
    for tags in [
        [Tag::StripOffsets, Tag::StripByteCounts],
        [Tag::TileOffsets, Tag::TileByteCounts],
    ] {
        let [starts, counts] = tags.map(|tag| tiff.get_tag_u64_vec(tag).unwrap_or_default());
        if starts
            .iter()
            .zip(counts)
            .any(|(start, count)| start.saturating_add(count) > length)
        {
            return Err(explain(std::io::Error::from(std::io::ErrorKind::UnexpectedEof).into()));
        }
    }
    let mut first_of = |tag: Tag| {
        tiff.find_tag_unsigned_vec::<u16>(tag)
            .ok()
            .flatten()
            .and_then(|values| values.first().copied())
            .unwrap_or(1)
    };
    let [bands, bits, kind, planar, photometric] = [
        Tag::SamplesPerPixel,
        Tag::BitsPerSample,
        Tag::SampleFormat,
        Tag::PlanarConfiguration,
        Tag::PhotometricInterpretation,
    ]
    .map(&mut first_of);
    if bits % 8 != 0 || photometric > 2 {
        return Err(
            "only grey and RGB TIFFs of 8 bits or more are read; convert it, as with `gdal_translate -expand rgb`"
                .into(),
        );
    }
    let white = (kind != 3).then(|| 2f64.powi(i32::from(bits) - i32::from(kind == 2)) - 1.0);
    let scale = read_scale(&mut tiff, size);
    let [no_data, metadata] =
        [Tag::GdalNodata, GDAL_METADATA].map(|tag| tiff.get_tag_ascii_string(tag).unwrap_or_default());
    let item = |role: &str| {
        metadata
            .split_once(&format!("role=\"{role}\">"))?
            .1
            .split('<')
            .next()?
            .trim()
            .parse()
            .ok()
    };
    let decoder = move |wanted, sink: RowSink<'_>| decode(tiff, size, bands.into(), planar == 2, wanted, sink);
    Ok(Raster {
        scale,
        gain: item("scale").unwrap_or(1.0),
        offset: item("offset").unwrap_or(0.0),
        missing: no_data.trim().parse().into_iter().collect(),
        ..Raster::new(Format::Tiff, size, bands.into(), white, Box::new(decoder))?
    })
}

fn decode(mut tiff: Decoder, size: UVec2, bands: usize, planar: bool, wanted: usize, sink: RowSink<'_>) -> Result<()> {
    let chunk = UVec2::from(tiff.chunk_dimensions()).min(size).max(UVec2::ONE);
    if u64::from(size.x) * u64::from(chunk.y) * bands as u64 > MOST_SAMPLES_AT_ONCE {
        let shape = if tiff.get_chunk_type() == ChunkType::Strip {
            "strips"
        } else {
            "tiles"
        };
        return Err(format!(
            "its {shape} are too large to decode; save it with smaller ones, as with `gdal_translate -co TILED=YES`"
        ));
    }
    let (across, down) = (size.x.div_ceil(chunk.x), size.y.div_ceil(chunk.y));
    let (planes, interleaved) = if planar { (wanted as u32, 1) } else { (1, bands) };
    let mut row = vec![0.0; size.x as usize * wanted];
    for chunk_row in 0..down {
        let places = (0..planes).flat_map(|plane| (0..across).map(move |column| (plane, column)));
        let read = |(plane, column): (u32, u32)| {
            Ok((
                plane as usize,
                column * chunk.x,
                tiff.read_chunk((plane * down + chunk_row) * across + column)
                    .map_err(explain)?,
            ))
        };
        let chunks: Vec<(usize, u32, DecodingResult)> = places.map(read).collect::<Result<_>>()?;
        for line in 0..chunk.y.min(size.y - chunk_row * chunk.y) as usize {
            for (plane, left, samples) in &chunks {
                let width = chunk.x.min(size.x - left) as usize;
                for (x, band) in (0..width).flat_map(|x| (0..interleaved.min(wanted)).map(move |band| (x, band))) {
                    let value = sample(samples, (line * width + x) * interleaved + band)
                        .ok_or("a strip or tile is too short")?;
                    row[(*left as usize + x) * wanted + plane + band] = value;
                }
            }
            sink(&mut row)?;
        }
    }
    Ok(())
}

fn sample(samples: &DecodingResult, index: usize) -> Option<f64> {
    macro_rules! any_of {
        ($($kind:ident),*) => {
            match samples {
                DecodingResult::F16(values) => values.get(index).map(|value| value.to_f64()),
                DecodingResult::F64(values) => values.get(index).copied(),
                $(DecodingResult::$kind(values) => values.get(index).map(|&value| value as f64),)*
            }
        };
    }
    any_of!(U8, U16, U32, U64, I8, I16, I32, I64, F32)
}

/// From the one-pixel TIFF that a GeoJP2 box holds.
pub fn scale_in(bytes: &[u8], size: UVec2) -> Scale {
    Decoder::new(Cursor::new(bytes.into())).map_or(Scale::Unknown, |mut tiff| read_scale(&mut tiff, size))
}

fn read_scale(tiff: &mut Decoder, size: UVec2) -> Scale {
    let [step, tie, matrix, doubles] = [
        Tag::ModelPixelScaleTag,
        Tag::ModelTiepointTag,
        Tag::ModelTransformationTag,
        Tag::GeoDoubleParamsTag,
    ]
    .map(|tag| tiff.get_tag_f64_vec(tag).unwrap_or_default());
    let directory = tiff.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap_or_default();
    let key = |id: u16| {
        directory
            .chunks_exact(4)
            .skip(1)
            .find(|entry| entry[0] == id)
            .map(|entry| entry[3])
    };
    let (step, corner) = match (&step[..], &tie[..], &matrix[..]) {
        (&[x, y, ..], &[i, j, _, east, north, ..], _) => {
            (DVec2::new(x, y), Some(DVec2::new(east - i * x, north + j * y)))
        }
        (&[x, y, ..], ..) => (DVec2::new(x, y), None),
        (_, _, &[x, 0.0, _, east, 0.0, y, _, north, ..]) => (DVec2::new(x, -y), Some(DVec2::new(east, north))),
        _ => return Scale::Unknown,
    };
    let to_centre = if key(RASTER_TYPE) == Some(2) {
        DVec2::ZERO
    } else {
        step * DVec2::new(0.5, -0.5)
    };
    let first = corner.map(|corner| corner + to_centre);
    // With no keys to say, only degrees would give a step this small.
    if key(MODEL_TYPE).map_or(step.x < 0.01, |model| model == 2) {
        // EPSG numbers the Earth's geographic systems from 4000.
        let earth = key(GEOGRAPHIC_TYPE)
            .filter(|code| (4000..5000).contains(code))
            .map(|_| 6_378_137.0);
        let radius = key(SEMI_MAJOR_AXIS)
            .and_then(|index| doubles.get(usize::from(index)).copied())
            .or(earth);
        return first.zip(radius).map_or(Scale::Degrees, |(first, radius)| {
            Scale::from_degrees(first, step, size, radius)
        });
    }
    let metres = match key(LINEAR_UNITS) {
        None | Some(9001) => 1.0,
        Some(9002) => 0.3048,
        Some(9003) => 1200.0 / 3937.0,
        Some(9036) => 1000.0,
        Some(_) => return Scale::Unknown,
    };
    Scale::known(Map {
        spacing: step * metres,
        origin: first.map(|first| first * metres),
        cylinder: None,
        from_degrees: false,
    })
}
