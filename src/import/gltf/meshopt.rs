//! Buffer views compressed by meshoptimizer.

use std::ffi::{c_int, c_void};

use ::meshopt::ffi;
use serde_json::Value;

use super::{
    document::sub_slice,
    extensions::{MESHOPT_EXT, MESHOPT_KHR},
};
use crate::import::{AssetReader, Result};

/// Neither of its codecs shrinks data by more than this.
const MAX_RATIO: usize = 2048;

type Codec = unsafe extern "C" fn(*mut c_void, usize, usize, *const u8, usize) -> c_int;
type Filter = unsafe extern "C" fn(*mut c_void, usize, usize);

/// Of a buffer or a buffer view.
pub fn extension_of(owner: &Value) -> Option<&Value> {
    let extensions = &owner["extensions"];
    extensions.get(MESHOPT_EXT).or(extensions.get(MESHOPT_KHR))
}

/// Whether a buffer is only for readers that cannot decompress. Its data may be absent.
pub fn is_fallback(buffer: &Value) -> bool {
    extension_of(buffer).is_some_and(|extension| extension["fallback"] == true)
}

/// The errors read on from the view's name.
pub fn decompress(extension: &Value, buffers: &[Vec<u8>], reader: &AssetReader) -> Result<Vec<u8>> {
    let number = |key: &str| extension[key].as_u64().unwrap_or(0) as usize;
    let source = buffers
        .get(number("buffer"))
        .and_then(|buffer| sub_slice(buffer, number("byteOffset"), number("byteLength")))
        .ok_or("runs past the end of its buffer")?;
    let count = number("count");
    let stride = number("byteStride");
    let length = count
        .checked_mul(stride)
        .filter(|length| *length <= source.len() * MAX_RATIO)
        .ok_or("claims more elements than its data can hold")?;
    let codec = choose_codec(extension["mode"].as_str(), count, stride)?;
    let filter = choose_filter(extension["filter"].as_str(), stride)?;

    // The bytes are held twice: as aligned words, and as the result.
    reader
        .reserve(length, 2)
        .map_err(|cause| format!("is too large: {cause}"))?;
    let mut words = vec![0u32; length.div_ceil(size_of::<u32>())];
    let destination = words.as_mut_ptr().cast();
    // SAFETY: `words` is aligned and holds `count` strides, `choose_codec` met all that the library asserts of the
    // stride and count, and the codecs check their input. The crate's safe functions need the stride at compile time.
    let status = unsafe { codec(destination, count, stride, source.as_ptr(), source.len()) };
    if status != 0 {
        return Err("has damaged meshopt data".into());
    }
    if let Some(filter) = filter {
        // SAFETY: as above, and `choose_filter` met what the filter asserts of the stride.
        unsafe { filter(destination, count, stride) };
    }
    Ok(bytemuck::cast_slice(&words)[..length].to_vec())
}

fn is_vertex_stride(stride: usize) -> bool {
    stride.is_multiple_of(4) && (4..=256).contains(&stride)
}

fn choose_codec(mode: Option<&str>, count: usize, stride: usize) -> Result<Codec> {
    match (mode, stride) {
        (Some("ATTRIBUTES"), _) if is_vertex_stride(stride) => Ok(ffi::meshopt_decodeVertexBuffer),
        (Some("TRIANGLES"), 2 | 4) if count.is_multiple_of(3) => Ok(ffi::meshopt_decodeIndexBuffer),
        (Some("INDICES"), 2 | 4) => Ok(ffi::meshopt_decodeIndexSequence),
        _ => Err("has a meshopt mode that its stride and count do not fit".into()),
    }
}

fn choose_filter(name: Option<&str>, stride: usize) -> Result<Option<Filter>> {
    match (name, stride) {
        (None | Some("NONE"), _) => Ok(None),
        (Some("OCTAHEDRAL"), 4 | 8) => Ok(Some(ffi::meshopt_decodeFilterOct)),
        (Some("QUATERNION"), 8) => Ok(Some(ffi::meshopt_decodeFilterQuat)),
        (Some("EXPONENTIAL"), _) if is_vertex_stride(stride) => Ok(Some(ffi::meshopt_decodeFilterExp)),
        (Some("COLOR"), 4 | 8) => Ok(Some(ffi::meshopt_decodeFilterColor)),
        _ => Err("has a meshopt filter that its stride does not fit".into()),
    }
}
