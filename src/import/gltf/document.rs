//! The container: JSON, buffers, and the files that they name.

use std::{
    borrow::Cow,
    collections::HashMap,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use gltf::json::{self, Index, root::Get, validation::Checked};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;

use super::{extensions, meshopt, specular_glossiness};
use crate::{
    base::{escaped_text, files},
    import::{AssetReader, Result, model::MAX_NODES},
};

/// Numbers from the JSON are held within this, so that their products stay finite in single precision.
pub const MAX_NUMBER: f64 = 1e9;

const GLB_SIGNATURE: &[u8] = b"glTF";
/// Where the header has the file's length.
const GLB_LENGTH_FIELD: std::ops::Range<usize> = 8..12;
/// The file's header and the first chunk's.
const MIN_GLB_BYTES: usize = 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Document<'a> {
    pub reader: &'a AssetReader,
    pub root: json::Root,
    /// The same as `root`, but untyped, for the extensions.
    pub json: Value,
    folder: PathBuf,
    buffers: Vec<Vec<u8>>,
    /// By the index of the buffer view.
    decompressed_views: HashMap<usize, Vec<u8>>,
}

impl<'a> Document<'a> {
    pub fn open(path: &Path, reader: &'a AssetReader) -> Result<Self> {
        let bytes = reader.read(path)?;
        let chunks = Chunks::split(&bytes)?;
        let not_gltf = |cause: serde_json::Error| format!("it is not glTF 2.0: {cause}");
        let mut json: Value = serde_json::from_slice(&chunks.json).map_err(not_gltf)?;
        check_is_supported(&json)?;
        fill_optional_fields(&mut json);
        make_whole_numbers_integers(&mut json);
        for material in array_mut(&mut json, "materials").into_iter().flatten() {
            specular_glossiness::convert(material);
        }
        let root = json::Root::deserialize(without_extras(&json)).map_err(|cause| {
            // The text is parsed again, since only that gives the line.
            let with_line = json::Root::from_slice(&chunks.json).err();
            not_gltf(
                with_line
                    .filter(|other| other.to_string().starts_with(&cause.to_string()))
                    .unwrap_or(cause),
            )
        })?;
        let mut document = Self {
            reader,
            root,
            json,
            folder: files::folder_of(path).into(),
            buffers: Vec::new(),
            decompressed_views: HashMap::new(),
        };
        document.buffers = document.read_buffers(chunks.binary)?;
        document.decompressed_views = document.decompress_views()?;
        Ok(document)
    }

    fn read_buffers(&self, mut binary_chunk: Option<Cow<'_, [u8]>>) -> Result<Vec<Vec<u8>>> {
        let mut buffers = Vec::new();
        for (index, buffer) in self.root.buffers.iter().enumerate() {
            if meshopt::is_fallback(&self.json["buffers"][index]) {
                buffers.push(Vec::new());
                continue;
            }
            let bytes = match &buffer.uri {
                Some(uri) => self.fetch(uri)?,
                None => binary_chunk.take().ok_or("a buffer has no data")?.into_owned(),
            };
            let stated = buffer.byte_length.0;
            if (bytes.len() as u64) < stated {
                let name = file_name(buffer.uri.as_deref()).unwrap_or("a buffer");
                return Err(format!(
                    "{name} is cut short: it has {} of its {stated} bytes",
                    bytes.len()
                ));
            }
            buffers.push(bytes);
        }
        Ok(buffers)
    }

    fn decompress_views(&self) -> Result<HashMap<usize, Vec<u8>>> {
        let mut views = HashMap::new();
        for (index, view) in items(&self.json["bufferViews"]).enumerate() {
            if let Some(extension) = meshopt::extension_of(view) {
                let bytes = meshopt::decompress(extension, &self.buffers, self.reader);
                views.insert(index, bytes.map_err(|cause| format!("buffer view {index} {cause}"))?);
            }
        }
        Ok(views)
    }

    pub fn get<T>(&self, index: Index<T>) -> Result<&T>
    where
        json::Root: Get<T>,
    {
        self.root.get(index).ok_or_else(|| {
            let type_path = std::any::type_name::<T>();
            let kind = type_path.rsplit("::").next().unwrap_or_default().to_lowercase();
            format!("it refers to {kind} {index}, which is not in the file")
        })
    }

    /// The bytes of a data URI, or of a file relative to the model.
    pub fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, encoded) = data.split_once(";base64,").ok_or("a data URI is not in base64")?;
            return BASE64_STANDARD
                .decode(encoded)
                .map_err(|cause| format!("a data URI is damaged: {cause}"));
        }
        let path = self.path_of(uri);
        let why = escaped_text::explain_missing(&path);
        self.reader
            .read(&path)
            .map_err(|cause| format!("cannot read {}: {cause}{why}", path.display()))
    }

    pub fn path_of(&self, uri: &str) -> PathBuf {
        let name: Vec<u8> = percent_decode_str(uri).collect();
        files::beside_model(&self.folder, &escaped_text::decode(&name))
    }

    pub fn view(&self, index: Index<json::buffer::View>) -> Result<&[u8]> {
        if let Some(bytes) = self.decompressed_views.get(&index.value()) {
            return Ok(bytes);
        }
        let view = self.get(index)?;
        self.get(view.buffer)?;
        let offset = view.byte_offset.unwrap_or_default().0 as usize;
        let bytes = sub_slice(&self.buffers[view.buffer.value()], offset, view.byte_length.0 as usize);
        bytes.ok_or_else(|| format!("buffer view {index} runs past the end of its buffer"))
    }
}

/// A `.glb` file's two parts. A `.gltf` file is the first alone.
struct Chunks<'a> {
    json: Cow<'a, [u8]>,
    binary: Option<Cow<'a, [u8]>>,
}

impl<'a> Chunks<'a> {
    fn split(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(GLB_SIGNATURE) {
            return Ok(Self {
                json: bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).into(),
                binary: None,
            });
        }
        let stated = bytes
            .get(GLB_LENGTH_FIELD)
            .map_or(0, bytemuck::pod_read_unaligned::<u32>) as usize;
        if stated < MIN_GLB_BYTES || stated > bytes.len() {
            return Err(format!(
                "it is cut short or damaged: it has {} bytes, and its header says {stated}",
                bytes.len()
            ));
        }
        let glb = gltf::Glb::from_slice(&bytes[..stated]).map_err(|cause| cause.to_string())?;
        Ok(Self {
            json: glb.json,
            binary: glb.bin,
        })
    }
}

fn check_is_supported(json: &Value) -> Result<()> {
    if let Some(version) = json["asset"]["version"].as_str()
        && !version.starts_with("2.")
    {
        return Err(format!("it is glTF {version}, and only version 2 is read"));
    }
    let mut required = items(&json["extensionsRequired"]).filter_map(Value::as_str);
    if let Some(name) = required.find(|name| !extensions::is_supported(name)) {
        return Err(format!("it requires the extension {name}, which rushes does not read"));
    }
    if items(&json["nodes"]).len() > MAX_NODES {
        return Err(format!("it has more than the limit of {MAX_NODES} nodes"));
    }
    Ok(())
}

/// The `gltf` crate demands a scene's nodes and a channel's target node, and the specification does not.
fn fill_optional_fields(json: &mut Value) {
    for scene in array_mut(json, "scenes").into_iter().flatten() {
        if let Some(scene) = scene.as_object_mut() {
            scene.entry("nodes").or_insert(Value::Array(Vec::new()));
        }
    }
    for animation in array_mut(json, "animations").into_iter().flatten() {
        if let Some(channels) = array_mut(animation, "channels") {
            channels.retain(|channel| !channel["target"]["node"].is_null());
        }
    }
}

/// The specification lets an integer be written as `3.0`.
fn make_whole_numbers_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole_numbers_integers),
        Value::Object(fields) => fields.values_mut().for_each(make_whole_numbers_integers),
        Value::Number(number) if number.is_f64() => {
            let float = number.as_f64().unwrap_or(f64::NAN);
            if float.is_sign_positive() && float == f64::from(float as u32) {
                *value = (float as u32).into();
            }
        }
        _ => {}
    }
}

/// The specification lets `extras` be any value, and the `gltf` crate takes only an object.
fn without_extras(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_extras).collect(),
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(key, _)| *key != "extras");
            kept.map(|(key, value)| (key.as_str(), without_extras(value))).collect()
        }
        other => other.clone(),
    }
}

fn array_mut<'a>(owner: &'a mut Value, key: &str) -> Option<&'a mut Vec<Value>> {
    owner.get_mut(key)?.as_array_mut()
}

/// Anything but an array has none.
pub fn items(array: &Value) -> std::slice::Iter<'_, Value> {
    array.as_array().map_or(&[][..], Vec::as_slice).iter()
}

pub fn index_in<T>(value: &Value) -> Option<Index<T>> {
    Some(Index::new(value.as_u64()?.try_into().ok()?))
}

pub fn number_or(value: &Value, default: f32) -> f32 {
    value
        .as_f64()
        .map_or(default, |number| number.clamp(-MAX_NUMBER, MAX_NUMBER) as f32)
}

/// `what` names the enumeration in the message.
pub fn valid<T: Copy>(value: &Checked<T>, what: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => Err(format!("it has an unknown {what}")),
    }
}

/// For a message. A data URI is too long to quote.
pub fn file_name(uri: Option<&str>) -> Option<&str> {
    uri.filter(|uri| !uri.starts_with("data:"))
}

pub fn sub_slice(bytes: &[u8], offset: usize, length: usize) -> Option<&[u8]> {
    bytes.get(offset..)?.get(..length)
}
