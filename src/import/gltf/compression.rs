//! Draco meshes, and buffer views compressed by meshopt.

use draco_core::{DecoderBuffer, MeshDecoder};
use meshopt::ffi;
use serde_json::Value;

use crate::import::{AssetReader, Result};

pub const DRACO: &str = "KHR_draco_mesh_compression";
pub const MESHOPT: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];
/// Neither of meshopt's codecs shrinks data by more than this.
const HIGHEST_RATIO: usize = 2048;

pub fn meshopt_of(owner: &Value) -> Option<&Value> {
    MESHOPT.into_iter().find_map(|name| owner["extensions"].get(name))
}

pub fn expand_view(how: &Value, buffers: &[Vec<u8>], reads: &AssetReader) -> Result<Vec<u8>> {
    let number = |key: &str| how[key].as_u64().unwrap_or(0) as usize;
    let source = buffers
        .get(number("buffer"))
        .and_then(|buffer| buffer.get(number("byteOffset")..));
    let source = source
        .and_then(|rest| rest.get(..number("byteLength")))
        .ok_or("runs past the end of its buffer")?;
    let (count, stride) = (number("count"), number("byteStride"));
    let length = count
        .checked_mul(stride)
        .filter(|length| *length <= source.len() * HIGHEST_RATIO);
    let length = length.ok_or("claims more elements than its data can hold")?;

    let (is_index, is_vertex) = (
        stride == 2 || stride == 4,
        stride % 4 == 0 && (4..=256).contains(&stride),
    );
    let decode = match how["mode"].as_str() {
        Some("ATTRIBUTES") if is_vertex => ffi::meshopt_decodeVertexBuffer,
        Some("TRIANGLES") if is_index && count % 3 == 0 => ffi::meshopt_decodeIndexBuffer,
        Some("INDICES") if is_index => ffi::meshopt_decodeIndexSequence,
        _ => return Err("has a meshopt mode that its stride and count do not fit".into()),
    };
    let filter = match (how["filter"].as_str(), stride) {
        (None | Some("NONE"), _) => None,
        (Some("OCTAHEDRAL"), 4 | 8) => Some(ffi::meshopt_decodeFilterOct as unsafe extern "C" fn(_, _, _)),
        (Some("QUATERNION"), 8) => Some(ffi::meshopt_decodeFilterQuat as _),
        (Some("EXPONENTIAL"), _) if is_vertex => Some(ffi::meshopt_decodeFilterExp as _),
        (Some("COLOR"), 4 | 8) => Some(ffi::meshopt_decodeFilterColor as _),
        _ => return Err("has a meshopt filter that its stride does not fit".into()),
    };
    reads
        .reserve(length, 2)
        .map_err(|cause| format!("is too large: {cause}"))?;
    let mut words = vec![0u32; length.div_ceil(4)];
    // SAFETY: the crate's safe functions need the stride at compile time. `words` is aligned and holds `count` strides,
    // the matches above meet all that the library asserts of a stride, and its decoders check their input.
    let is_whole = unsafe {
        let is_whole = decode(words.as_mut_ptr().cast(), count, stride, source.as_ptr(), source.len()) == 0;
        filter
            .filter(|_| is_whole)
            .inspect(|filter| filter(words.as_mut_ptr().cast(), count, stride));
        is_whole
    };
    if is_whole {
        Ok(bytemuck::cast_slice(&words)[..length].to_vec())
    } else {
        Err("has damaged meshopt data".into())
    }
}

pub struct Draco(draco_core::Mesh);

impl Draco {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let mut mesh = draco_core::Mesh::new();
        let decoded = MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes), &mut mesh);
        decoded
            .map(|()| Self(mesh))
            .map_err(|cause| format!("the Draco data is damaged: {cause}"))
    }

    pub fn indices(&self) -> Vec<u32> {
        self.0.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// As stored, before any normalising.
    pub fn numbers(&self, id: u32, per_vertex: usize) -> Result<Vec<f32>> {
        let attribute = self
            .0
            .attribute_by_unique_id(id)
            .ok_or_else(|| format!("the Draco data has no attribute {id}"))?;
        Ok(attribute.read_f32s(self.0.num_points(), per_vertex))
    }
}
