//! The IMAGE object of a PDS3 product, with an attached or a detached label (PDS Standards Reference, A.20).

mod pointer;
mod projection;
mod uncompressed;

use std::path::{Path, PathBuf};

use glam::UVec2;
use pointer::Pointer;

use super::{
    Raster, RasterFormat, geotiff, jpeg2000,
    label::{Block, Value},
    label_parser::{self, is_label},
    length_unit,
    sample_type::SampleType,
};
use crate::{
    base::files,
    import::{AssetReader, Result},
};

pub const FORMAT: RasterFormat = RasterFormat {
    names: &["PDS3"],
    is_self_describing: true,
    recognises: |_, bytes| is_label(bytes),
    open: |path, bytes, reader| open(path, bytes, None, reader),
};

/// Missions differ in what they call the value that stands for no data.
const NO_DATA_KEYS: [&str; 8] = [
    "MISSING_CONSTANT",
    "MISSING",
    "NULL_CONSTANT",
    "NULL",
    "CORE_NULL",
    "INVALID_CONSTANT",
    "INVALID_VALUE",
    "DUMMY",
];

/// As in `MEX:DTM_MISSING_DN`.
const MISSING_DN_SUFFIX: &str = "MISSING_DN";

/// The `.lbl` file beside a data file.
pub struct DetachedLabel {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl DetachedLabel {
    /// `None` if there is no such file.
    pub fn beside(data_path: &Path, reader: &AssetReader) -> Option<Result<Self>> {
        let expected = data_path.with_extension("lbl");
        reader.watch(&expected);
        let path = files::find_in_any_case(&expected).filter(|path| path != data_path)?;
        Some(match reader.read(&path) {
            Ok(bytes) => Ok(Self { path, bytes }),
            Err(cause) => Err(by_label(&path, &cause)),
        })
    }

    /// `data` is the content of the file that it was found beside.
    pub fn open(self, data: Vec<u8>, reader: &AssetReader) -> Result<Raster> {
        open(&self.path, self.bytes, Some(data), reader).map_err(|cause| by_label(&self.path, &cause))
    }
}

fn by_label(label: &Path, cause: &str) -> String {
    format!("by its label, {}, {cause}", label.display())
}

/// `data` stands in for whichever file the label names, so that a product still opens after it is renamed.
fn open(label_path: &Path, label_bytes: Vec<u8>, data: Option<Vec<u8>>, reader: &AssetReader) -> Result<Raster> {
    let label = label_parser::parse(&label_bytes)?;
    let path_to_image = label.path_to("IMAGE").ok_or("the label has no IMAGE object")?;
    let image = Image::read(path_to_image[path_to_image.len() - 1])?;
    let pointer = Pointer::read(&path_to_image);

    let folder = files::folder_of(label_path);
    let data_file = DataFile::choose(&label, &pointer, folder)?;
    let bytes = match (data_file.name, data) {
        (None, _) => label_bytes,
        (Some(_), Some(data)) => data,
        (Some(name), None) => read_data_file(folder, name, reader)?,
    };
    let name = data_file.name.unwrap_or("the file");
    let in_file = |cause: String| format!("{name}: {cause}");
    let mut raster = if jpeg2000::recognises(&bytes) {
        jpeg2000::open(bytes).map_err(in_file)?
    } else if geotiff::recognises(&bytes) {
        geotiff::open(bytes).map_err(in_file)?
    } else if data_file.must_be_compressed {
        return Err(format!("{name} is not JPEG 2000"));
    } else {
        uncompressed::open(&image, pointer?.start, name, bytes)?
    };
    if raster.size != image.size {
        return Err(format!(
            "{name} is {}x{}, and the label says {}x{}",
            raster.size.x, raster.size.y, image.size.x, image.size.y
        ));
    }
    image.describe_values(&mut raster)?;
    if raster.no_data.is_empty() {
        raster.no_data = image.no_data_beyond(&label);
    }
    if let Some(projection) = label.find("IMAGE_MAP_PROJECTION") {
        raster.georeference = projection::read(projection, image.size)?;
        raster.projection = projection::definition(projection)?;
    }
    Ok(raster)
}

/// The label's IMAGE object.
struct Image<'a> {
    block: &'a Block,
    size: UVec2,
    sample_type: SampleType,
}

impl<'a> Image<'a> {
    fn read(block: &'a Block) -> Result<Self> {
        let width = block.required_count("LINE_SAMPLES")?;
        let height = block.required_count("LINES")?;
        let type_name = block.word("SAMPLE_TYPE").ok_or("the IMAGE has no SAMPLE_TYPE")?;
        let bits = block.required_count("SAMPLE_BITS")?;
        Ok(Self {
            block,
            size: UVec2::new(width, height),
            sample_type: SampleType::new(&type_name, bits.into())?,
        })
    }

    /// Tells the raster what its stored numbers mean.
    fn describe_values(&self, raster: &mut Raster) -> Result<()> {
        let block = self.block;
        raster.gain = block.number("SCALING_FACTOR")?.unwrap_or(1.0);
        raster.offset = block.number("OFFSET")?.unwrap_or(0.0);
        let unit = block.word("UNIT").and_then(|unit| length_unit::from_name(&unit));
        raster.metres_per_unit = unit.unwrap_or(1.0);
        raster.no_data.extend(self.no_data_in(block));

        // A mask marks, for example, ten-bit data in sixteen-bit samples.
        if let Some(mask) = block.get("SAMPLE_BIT_MASK").and_then(Value::number)
            && mask > 0.0
        {
            raster.full_scale = raster.full_scale.map(|full_scale| mask.min(full_scale));
        }
        Ok(())
    }

    /// The values that a block's own keys declare.
    fn no_data_in(&self, block: &Block) -> Vec<f64> {
        let is_no_data = |key: &str| NO_DATA_KEYS.contains(&key) || key.ends_with(MISSING_DN_SUFFIX);
        let attributes = block.attributes.iter().filter(|attribute| is_no_data(&attribute.key));
        let constants = attributes.flat_map(|attribute| attribute.value.scalars());
        // An integer with a radix gives the sample's bits, and not its value.
        let value_of = |constant: &Value| match constant.based_integer() {
            Some(bits) => Some(self.sample_type.value_of(bits as u64)),
            None => constant.number(),
        };
        constants.filter_map(value_of).collect()
    }

    /// The values that are declared outside the IMAGE: in the blocks around it, or in a group such as Mars Express's
    /// `MEX:DTM`. Those of other objects, such as a table, are their own.
    fn no_data_beyond(&self, label: &Block) -> Vec<f64> {
        let around = label.path_to("IMAGE").unwrap_or_default();
        let is_about_heights = |block: &&Block| block.name.contains("DTM");
        let groups = around.iter().flat_map(|block| &block.children).filter(is_about_heights);
        around
            .iter()
            .copied()
            .chain(groups)
            .flat_map(|block| self.no_data_in(block))
            .collect()
    }
}

/// The file that holds the samples.
struct DataFile<'a> {
    /// `None` if they follow the label in its own file.
    name: Option<&'a str>,
    must_be_compressed: bool,
}

impl<'a> DataFile<'a> {
    /// A label may name both a compressed file, which the archive serves, and the plain one that it unpacks to.
    /// Some users keep only the second.
    fn choose(label: &'a Block, pointer: &Result<Pointer<'a>>, folder: &Path) -> Result<Self> {
        let exists = |name: &str| find_data_file(folder, name).is_some();
        let has_plain_file = pointer.as_ref().is_ok_and(|pointer| pointer.file.is_some_and(exists));
        let compressed = label.find("COMPRESSED_FILE").and_then(|file| file.get("FILE_NAME"));
        if let Some(name) = compressed.map(Value::text)
            && (exists(name) || !has_plain_file)
        {
            return Ok(Self {
                name: Some(name),
                must_be_compressed: !has_plain_file,
            });
        }
        Ok(Self {
            name: pointer.as_ref().map_err(String::clone)?.file,
            must_be_compressed: false,
        })
    }
}

fn find_data_file(folder: &Path, name: &str) -> Option<PathBuf> {
    files::find_in_any_case(&files::resolve(folder, name))
}

pub fn read_data_file(folder: &Path, name: &str, reader: &AssetReader) -> Result<Vec<u8>> {
    reader.watch(&files::resolve(folder, name));
    let path = find_data_file(folder, name).ok_or_else(|| format!("no data: the image file {name} is missing"))?;
    reader.read(&path).map_err(|cause| format!("{name}: {cause}"))
}
