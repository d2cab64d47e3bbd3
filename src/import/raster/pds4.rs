//! The first image array of a PDS4 product. Its label is XML, and names the file that has the samples.

use std::path::Path;

use glam::{DVec2, UVec2};
use roxmltree::{Document, Node};

use super::{
    Raster, RasterFormat,
    georeference::{Equirectangular, Georeference},
    geotiff, length_unit, pds3,
    plain::{Interleave, Layout},
    projection::{Parameters, Projection},
    sample_type::SampleType,
};
use crate::{
    base::{escaped_text, files},
    import::{AssetReader, Result, words},
};

pub const FORMAT: RasterFormat = RasterFormat {
    names: &["PDS4"],
    is_self_describing: true,
    recognises: |_, bytes| is_label(bytes),
    open: |path, bytes, reader| open(path, &bytes, None, reader),
};

const SNIFFED_BYTES: usize = 4096;
const LABEL_EXTENSIONS: [&str; 2] = ["xml", "lblx"];
const NO_DATA_TAGS: [&str; 3] = ["missing_constant", "invalid_constant", "error_constant"];

type Element<'a> = Node<'a, 'a>;

fn is_label(bytes: &[u8]) -> bool {
    let head = escaped_text::decode(&bytes[..bytes.len().min(SNIFFED_BYTES)]);
    head.trim_start().starts_with('<') && head.contains("Product_Observational")
}

/// `data` is the content of the file at `data_path`. `None` if no label shares its name.
pub fn open_by_label_beside(data_path: &Path, data: Vec<u8>, reader: &AssetReader) -> Option<Result<Raster>> {
    let find = |extension: &&str| {
        let expected = data_path.with_extension(extension);
        reader.watch(&expected);
        let path = files::find_in_any_case(&expected)?;
        let label = reader.read(&path).ok().filter(|label| is_label(label))?;
        Some((path, label))
    };
    let (path, label) = LABEL_EXTENSIONS.iter().find_map(find)?;
    let raster = open(&path, &label, Some(data), reader);
    Some(raster.map_err(|cause| format!("by its label, {}, {cause}", path.display())))
}

fn open(label_path: &Path, label: &[u8], data: Option<Vec<u8>>, reader: &AssetReader) -> Result<Raster> {
    let xml = escaped_text::decode(label);
    let document = Document::parse(xml.trim_start()).map_err(|cause| format!("it is not whole XML: {cause}"))?;
    let is_image = |node: &Element| {
        ["Array_2D", "Array_3D"]
            .iter()
            .any(|kind| node.tag_name().name().starts_with(kind))
    };
    let array = document
        .descendants()
        .find(is_image)
        .ok_or("the label has no image array")?;
    let name = array
        .parent()
        .and_then(|area| text(area, "file_name"))
        .ok_or("the label names no file")?;
    let layout = read_layout(array)?;
    let data = match data {
        Some(data) => data,
        None => pds3::read_data_file(files::folder_of(label_path), name, reader)?,
    };
    let raster = if geotiff::recognises(&data) {
        geotiff::open(data)?
    } else {
        layout.open(name, data)?
    };
    let constants = NO_DATA_TAGS.iter().filter_map(|tag| text(array, tag));
    Ok(Raster {
        georeference: georeference(document.root())?,
        projection: projection(document.root())?,
        gain: number(array, "scaling_factor")?.unwrap_or(1.0),
        offset: number(array, "value_offset")?.unwrap_or(0.0),
        metres_per_unit: text(array, "unit").and_then(length_unit::from_name).unwrap_or(1.0),
        no_data: constants
            .filter_map(|constant| parse_constant(constant, layout.sample_type))
            .collect(),
        ..raster
    })
}

fn read_layout(array: Element<'_>) -> Result<Layout> {
    let mut axes = Vec::new();
    for axis in array.children().filter(|child| child.has_tag_name("Axis_Array")) {
        let count = |tag: &str| number(axis, tag).map(|number| number.unwrap_or(0.0) as u32);
        let is_band = text(axis, "axis_name").is_some_and(|name| name.eq_ignore_ascii_case("band"));
        axes.push(Axis {
            sequence: count("sequence_number")?,
            length: count("elements")?,
            is_band,
        });
    }
    // The slowest comes first.
    axes.sort_by_key(|axis| axis.sequence);
    let band_place = axes.iter().position(|axis| axis.is_band);
    let bands = band_place.map_or(1, |place| axes.remove(place).length);
    let interleave = match band_place {
        None | Some(0) => Interleave::Band,
        Some(1) => Interleave::Line,
        Some(_) => Interleave::Pixel,
    };
    let [lines, samples] = &axes[..] else {
        return Err("its array's axes are not lines, samples and bands".into());
    };
    let size = UVec2::new(samples.length, lines.length);
    Ok(Layout {
        start: number(array, "offset")?.unwrap_or(0.0) as u64,
        size,
        bands: bands as usize,
        interleave,
        tile_size: size,
        sample_type: sample_type(text(array, "data_type").unwrap_or_default())?,
    })
}

struct Axis {
    sequence: u32,
    length: u32,
    is_band: bool,
}

/// From a name such as `SignedLSB2`, `UnsignedByte` or `IEEE754MSBSingle`.
fn sample_type(name: &str) -> Result<SampleType> {
    const KINDS: [(&str, &str); 3] = [
        ("Signed", "INTEGER"),
        ("Unsigned", "UNSIGNED_INTEGER"),
        ("IEEE754", "REAL"),
    ];
    const SIZES: [(&str, u64); 6] = [
        ("Byte", 8),
        ("2", 16),
        ("4", 32),
        ("Single", 32),
        ("8", 64),
        ("Double", 64),
    ];
    let kind = KINDS.into_iter().find(|(start, _)| name.starts_with(start));
    let size = SIZES.into_iter().find(|(end, _)| name.ends_with(end));
    let Some(((_, kind), (_, bits))) = kind.zip(size) else {
        return Err(format!(
            "its samples are of the type `{}`, which rushes does not read",
            words::shortened(name)
        ));
    };
    let order = if name.contains("LSB") { "LSB" } else { "MSB" };
    SampleType::new(&format!("{order}_{kind}"), bits)
}

/// In hexadecimal, it gives the sample's bits, and not its value.
fn parse_constant(text: &str, sample_type: SampleType) -> Option<f64> {
    match text.strip_prefix("0x").or(text.strip_prefix("16#")) {
        Some(digits) => Some(sample_type.value_of(u64::from_str_radix(digits.trim_end_matches('#'), 16).ok()?)),
        None => text.parse().ok(),
    }
}

fn georeference(root: Element<'_>) -> Result<Georeference> {
    let Some(map) = find(root, "Cartography") else {
        return Ok(Georeference::Unknown);
    };
    let radius = radius(map)?;
    let Some(spacing) = metres(map, "pixel_resolution_x")?.zip(metres(map, "pixel_resolution_y")?) else {
        let is_in_degrees = find(map, "Geographic").is_some();
        return Ok(if is_in_degrees {
            Georeference::Degrees(None)
        } else {
            Georeference::Unknown
        });
    };
    let corner = metres(map, "upperleft_corner_x")?.zip(metres(map, "upperleft_corner_y")?);
    let latitude = number(map, "standard_parallel_1")?.unwrap_or(0.0);
    let longitude = number(map, "longitude_of_central_meridian")?.unwrap_or(0.0);
    let projection = radius.filter(|_| find(map, "Equirectangular").is_some());
    let projection = projection.map(|radius| Equirectangular::new(radius, latitude, longitude));
    Ok(Georeference::from_corner(
        corner.map(DVec2::from),
        spacing.into(),
        projection,
    ))
}

fn projection(root: Element<'_>) -> Result<Projection> {
    let Some((map, name)) = find(root, "Cartography").zip(text(root, "map_projection_name")) else {
        return Ok(Projection::Unstated);
    };
    let longitude = number(map, "longitude_of_central_meridian")?;
    let scale = number(map, "scale_factor_at_projection_origin")?;
    let parameters = Parameters {
        centre_longitude: longitude.or(number(map, "straight_vertical_longitude_from_pole")?),
        centre_latitude: number(map, "latitude_of_projection_origin")?,
        standard_parallels: [number(map, "standard_parallel_1")?, number(map, "standard_parallel_2")?],
        scale: scale.or(number(map, "scale_factor_at_central_meridian")?),
        ..Parameters::default()
    };
    Ok(Projection::planetary(name, parameters, radius(map)?))
}

fn radius(map: Element<'_>) -> Result<Option<f64>> {
    Ok(metres(map, "a_axis_radius")?.or(metres(map, "semi_major_radius")?))
}

/// The first at any depth, in any namespace.
fn find<'a>(parent: Element<'a>, tag: &str) -> Option<Element<'a>> {
    parent.descendants().find(|each| each.tag_name().name() == tag)
}

fn text<'a>(parent: Element<'a>, tag: &str) -> Option<&'a str> {
    find(parent, tag)?.text().map(str::trim)
}

fn number(parent: Element<'_>, tag: &str) -> Result<Option<f64>> {
    let number = text(parent, tag).map(words::number).transpose();
    number.map_err(|cause| format!("in its <{tag}>, {cause}"))
}

/// A length, or a length for each pixel. It is `None` if its unit is no length.
fn metres(parent: Element<'_>, tag: &str) -> Result<Option<f64>> {
    let unit = find(parent, tag).and_then(|element| element.attribute("unit")?.split('/').next());
    let metres_per_unit = unit.and_then(length_unit::from_name);
    Ok(number(parent, tag)?
        .zip(metres_per_unit)
        .map(|(length, unit)| length * unit))
}
