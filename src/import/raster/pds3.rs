//! The IMAGE object of a PDS3 product, with an attached or a detached label (PDS Standards Reference, A.20).

use std::path::Path;

use glam::{DVec2, UVec2};

use super::{
    Format, Raster, RowSink, geotiff, jpeg2000,
    label::{self, Block, Value},
    map::{Cylinder, Map, Scale},
    sample_type::SampleType,
};
use crate::{
    base::files,
    import::{AssetReader, Result},
};

const MISSING_KEYS: [&str; 8] = [
    "MISSING_CONSTANT",
    "MISSING",
    "NULL_CONSTANT",
    "NULL",
    "CORE_NULL",
    "INVALID_CONSTANT",
    "INVALID_VALUE",
    "DUMMY",
];

/// `data` is the file that the label was found beside, if that is how it was found.
pub fn open(path: &Path, bytes: Vec<u8>, mut data: Option<(&Path, Vec<u8>)>, reads: &AssetReader) -> Result<Raster> {
    let label = label::parse(&bytes)?;
    let lineage = label.path_to("IMAGE").ok_or("the label has no IMAGE object")?;
    let image = lineage[lineage.len() - 1];
    let size = UVec2::new(
        count(image, "LINE_SAMPLES", None)? as u32,
        count(image, "LINES", None)? as u32,
    );
    let kind = SampleType::new(
        &image.word("SAMPLE_TYPE").ok_or("the IMAGE has no SAMPLE_TYPE")?,
        count(image, "SAMPLE_BITS", None)?,
    )?;
    let pointer = Pointer::read(&lineage);
    let beside = |name: &str| files::find_in_any_case(&files::resolve(files::folder_of(path), name));
    let mut fetch = |name: &str| match data.take() {
        Some((_, bytes)) => Ok(bytes),
        None => {
            reads.watch(&files::resolve(files::folder_of(path), name));
            let file = beside(name).ok_or_else(|| format!("no data: the image file {name} is missing"))?;
            reads.read(&file).map_err(|cause| format!("{name}: {cause}"))
        }
    };

    // An archive serves the compressed file. Some users have unpacked it, and kept only that.
    let has_plain_file = pointer
        .as_ref()
        .is_ok_and(|pointer| pointer.file.is_some_and(|name| beside(name).is_some()));
    let compressed = label
        .find("COMPRESSED_FILE")
        .and_then(|file| file.get("FILE_NAME"))
        .map(Value::text);
    let (name, bytes) = match (
        compressed.filter(|name| beside(name).is_some() || !has_plain_file),
        &pointer,
    ) {
        (Some(name), _) | (None, &Ok(Pointer { file: Some(name), .. })) => (name, fetch(name)?),
        (None, Ok(_)) => ("the file", bytes),
        (None, Err(cause)) => return Err(cause.clone()),
    };
    let mut raster = if jpeg2000::recognises(&bytes) {
        jpeg2000::open(bytes).map_err(|cause| format!("{name}: {cause}"))?
    } else if geotiff::recognises(&bytes) {
        geotiff::open(bytes).map_err(|cause| format!("{name}: {cause}"))?
    } else if compressed == Some(name) && !has_plain_file {
        return Err(format!("{name} is not JPEG 2000"));
    } else {
        open_plain(image, size, kind, pointer?.start, name, bytes)?
    };
    if raster.size != size {
        return Err(format!(
            "{name} is {}x{}, and the label says {}x{}",
            raster.size.x, raster.size.y, size.x, size.y
        ));
    }
    raster.gain = image.number("SCALING_FACTOR")?.unwrap_or(1.0);
    raster.offset = image.number("OFFSET")?.unwrap_or(0.0);
    raster.metres = if image
        .word("UNIT")
        .is_some_and(|unit| unit == "KM" || unit.starts_with("KILOMET"))
    {
        1000.0
    } else {
        1.0
    };
    let constants = MISSING_KEYS
        .iter()
        .filter_map(|key| image.get(key))
        .flat_map(Value::scalars);
    raster.missing.extend(constants.filter_map(|value| {
        value
            .based()
            .map(|bits| kind.value_of(bits as u64))
            .or_else(|| value.number())
    }));
    // Ten-bit data lies in sixteen-bit samples.
    let mask = image
        .get("SAMPLE_BIT_MASK")
        .and_then(Value::number)
        .filter(|mask| *mask > 0.0);
    raster.white = raster.white.map(|white| mask.map_or(white, |mask| mask.min(white)));
    if let Some(projection) = label.find("IMAGE_MAP_PROJECTION") {
        raster.scale = read_scale(projection, size)?;
    }
    Ok(raster)
}

fn count(block: &Block, key: &str, default: Option<u64>) -> Result<u64> {
    match block.number(key)? {
        Some(number) if number.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(&number) => Ok(number as u64),
        Some(number) => Err(format!("{key} cannot be {number}")),
        None => default.ok_or_else(|| format!("the label has no {key}")),
    }
}

struct Pointer<'a> {
    file: Option<&'a str>,
    start: u64,
}

impl<'a> Pointer<'a> {
    /// `n`, `n <BYTES>`, `"file"`, `("file", n)` or `("file", n <BYTES>)`. Records and bytes count from 1.
    fn read(lineage: &[&'a Block]) -> Result<Self> {
        let owner = |key: &str| lineage.iter().rev().find(|block| block.get(key).is_some()).copied();
        let Some(parts) = owner("^IMAGE")
            .and_then(|block| block.get("^IMAGE"))
            .map(Value::scalars)
        else {
            // The one object of a FILE needs no pointer.
            let file = lineage[1..]
                .iter()
                .rev()
                .find_map(|block| block.get("FILE_NAME"))
                .ok_or("the label has no ^IMAGE pointer")?;
            return Ok(Self {
                file: Some(file.text()),
                start: 0,
            });
        };
        let file = parts
            .iter()
            .find(|part| part.number().is_none())
            .map(|part| part.text());
        let start = match parts.iter().find_map(|part| Some((part.number()?, part.unit()))) {
            None | Some((1.0, _)) => 0,
            Some((place, _)) if place < 1.0 || place.fract() != 0.0 => {
                return Err(format!("^IMAGE counts from 1, and cannot be {place}"));
            }
            Some((byte, Some("BYTES" | "BYTE"))) => byte as u64 - 1,
            Some((record, _)) => (record as u64 - 1).saturating_mul(count(
                owner("RECORD_BYTES").unwrap_or(lineage[0]),
                "RECORD_BYTES",
                None,
            )?),
        };
        Ok(Self { file, start })
    }
}

fn open_plain(image: &Block, size: UVec2, kind: SampleType, start: u64, name: &str, bytes: Vec<u8>) -> Result<Raster> {
    if let Some(encoding) = image
        .word("ENCODING_TYPE")
        .filter(|encoding| !encoding.contains("DECOMPRESSED") && !encoding.contains("UNCOMPRESSED"))
    {
        return Err(format!(
            "the image is compressed as {encoding}, which rushes does not read"
        ));
    }
    let [bands, prefix, suffix] = [("BANDS", 1), ("LINE_PREFIX_BYTES", 0), ("LINE_SUFFIX_BYTES", 0)]
        .map(|(key, default)| count(image, key, Some(default)));
    let [bands, prefix, suffix, sample, width, lines] = [
        bands?,
        prefix?,
        suffix?,
        kind.bytes as u64,
        size.x.into(),
        size.y.into(),
    ]
    .map(u128::from);
    let line_of = |bands: u128| prefix + width * bands * sample + suffix;
    // The bytes from one sample to the next, from one band to the next, and from one line to the next.
    let (strides, length) = match image.word("BAND_STORAGE_TYPE").as_deref() {
        None | Some("BAND_SEQUENTIAL") => ([sample, line_of(1) * lines, line_of(1)], line_of(1) * lines * bands),
        Some("LINE_INTERLEAVED") => ([sample, width * sample, line_of(bands)], line_of(bands) * lines),
        Some("SAMPLE_INTERLEAVED") => ([sample * bands, sample, line_of(bands)], line_of(bands) * lines),
        Some(other) => return Err(format!("BAND_STORAGE_TYPE {other} is unknown")),
    };
    if start >= bytes.len() as u64 {
        return Err(format!(
            "no data: {name} ends after {} bytes, before the image at byte {}",
            bytes.len(),
            start.saturating_add(1)
        ));
    }
    if (bytes.len() as u128) < u128::from(start) + length {
        return Err(format!(
            "truncated: {name} has {} of the {} bytes that the label needs",
            bytes.len(),
            u128::from(start) + length
        ));
    }
    let ([across, between, down], first) = (strides.map(|stride| stride as usize), start as usize + prefix as usize);
    let decoder = move |wanted: usize, sink: RowSink<'_>| {
        let mut row = vec![0.0; size.x as usize * wanted];
        (0..size.y as usize).try_for_each(|line| {
            for band in 0..wanted {
                let samples = bytes[first + line * down + band * between..].chunks(across);
                row[band..]
                    .iter_mut()
                    .step_by(wanted)
                    .zip(samples)
                    .for_each(|(value, bytes)| *value = kind.read(bytes));
            }
            sink(&mut row)
        })
    };
    Raster::new(Format::Pds3, size, bands as usize, kind.white(), Box::new(decoder))
}

fn read_scale(projection: &Block, size: UVec2) -> Result<Scale> {
    // With no unit, a length is in kilometres.
    let metres = |key: &str| -> Result<Option<f64>> {
        let per_unit = match projection
            .get(key)
            .and_then(Value::unit)
            .and_then(|unit| unit.split('/').next())
            .map(str::trim)
        {
            None => 1000.0,
            Some(unit) if unit == "KM" || unit.starts_with("KILOMET") => 1000.0,
            Some(unit) if unit == "M" || unit.starts_with("MET") => 1.0,
            Some(_) => return Ok(None),
        };
        Ok(projection.number(key)?.map(|length| length * per_unit))
    };
    let radius = metres("A_AXIS_RADIUS")?;
    let offsets = projection
        .number("SAMPLE_PROJECTION_OFFSET")?
        .zip(projection.number("LINE_PROJECTION_OFFSET")?);
    let first = offsets.map(|(sample, line)| DVec2::new(-sample, line));
    let (latitude, longitude) = (
        projection.number("CENTER_LATITUDE")?.unwrap_or(0.0),
        projection.number("CENTER_LONGITUDE")?.unwrap_or(0.0),
    );
    let is_cylindrical = matches!(
        projection.word("MAP_PROJECTION_TYPE").as_deref(),
        Some("EQUIRECTANGULAR" | "SIMPLE_CYLINDRICAL")
    );
    Ok(
        match (
            metres("MAP_SCALE")?,
            projection.number("MAP_RESOLUTION")?,
            radius.zip(first),
        ) {
            (Some(spacing), ..) => Scale::known(Map {
                spacing: DVec2::splat(spacing),
                origin: first.map(|first| first * spacing),
                cylinder: radius
                    .filter(|_| is_cylindrical)
                    .map(|radius| Cylinder::new(radius, latitude, longitude)),
                from_degrees: false,
            }),
            (None, Some(per_degree), Some((radius, first))) if is_cylindrical => {
                let step = DVec2::new(1.0 / latitude.to_radians().cos(), 1.0) / per_degree;
                Scale::from_degrees(first * step + DVec2::X * longitude, step, size, radius)
            }
            (None, Some(_), _) => Scale::Degrees,
            (None, None, _) => Scale::Unknown,
        },
    )
}
