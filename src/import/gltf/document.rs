//! The container: JSON, buffers, and the files that they name.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use base64::Engine;
use gltf::json::{self, Index, root::Get, validation::Checked};

use serde::Deserialize;
use serde_json::Value;

use super::compression;
use crate::{
    base::files,
    import::{AssetReader, Result, model::MAX_NODES},
};

pub struct Document<'a> {
    pub reads: &'a AssetReader,
    pub root: json::Root,
    /// The same, untyped, for the extensions.
    pub json: Value,
    folder: PathBuf,
    buffers: Vec<Vec<u8>>,
    /// The buffer views that were compressed.
    expanded: HashMap<usize, Vec<u8>>,
}

impl<'a> Document<'a> {
    pub fn open(path: &Path, reads: &'a AssetReader, known_extensions: &[&str]) -> Result<Self> {
        let bytes = reads.read(path)?;
        let (text, mut embedded) = match bytes.strip_prefix(b"glTF") {
            Some(header) => {
                let stated = header.get(4..8).map_or(0, bytemuck::pod_read_unaligned::<u32>) as usize;
                if stated < 20 || stated > bytes.len() {
                    return Err(format!(
                        "it is cut short or damaged: it has {} bytes, and its header says {stated}",
                        bytes.len()
                    ));
                }
                let glb = gltf::Glb::from_slice(&bytes[..stated]).map_err(|cause| cause.to_string())?;
                (glb.json, glb.bin)
            }
            None => (bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).into(), None),
        };
        let not_gltf = |cause: serde_json::Error| format!("it is not glTF 2.0: {cause}");
        let mut json: Value = serde_json::from_slice(&text).map_err(not_gltf)?;
        if let Some(version) = json["asset"]["version"]
            .as_str()
            .filter(|version| !version.starts_with("2."))
        {
            return Err(format!("it is glTF {version}, and only version 2 is read"));
        }
        let mut required = json["extensionsRequired"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        if let Some(name) = required.find(|name| !known_extensions.contains(name)) {
            return Err(format!("it requires the extension {name}, which rushes does not read"));
        }
        if json["nodes"].as_array().is_some_and(|nodes| nodes.len() > MAX_NODES) {
            return Err(format!("it has more than the limit of {MAX_NODES} nodes"));
        }
        fill_optional_fields(&mut json);
        // Only the text knows the line of a fault.
        let root = json::Root::deserialize(&json)
            .or_else(|_| json::Root::from_slice(&text))
            .map_err(not_gltf)?;
        let folder = files::folder_of(path).into();
        let mut document = Self {
            reads,
            root,
            json,
            folder,
            buffers: Vec::new(),
            expanded: HashMap::new(),
        };
        let read = |(index, buffer): (usize, &json::Buffer)| {
            if compression::meshopt_of(&document.json["buffers"][index]).is_some_and(|how| how["fallback"] == true) {
                return Ok(Vec::new());
            }
            let bytes = match &buffer.uri {
                Some(uri) => document.fetch(uri)?,
                None => embedded.take().ok_or("a buffer has no data")?.into_owned(),
            };
            if (bytes.len() as u64) < buffer.byte_length.0 {
                let name = buffer
                    .uri
                    .as_deref()
                    .filter(|uri| !uri.starts_with("data:"))
                    .unwrap_or("a buffer");
                return Err(format!(
                    "{name} is cut short: it has {} of its {} bytes",
                    bytes.len(),
                    buffer.byte_length.0
                ));
            }
            Ok(bytes)
        };
        document.buffers = document
            .root
            .buffers
            .iter()
            .enumerate()
            .map(read)
            .collect::<Result<_>>()?;
        for (index, view) in document.json["bufferViews"]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
        {
            if let Some(how) = compression::meshopt_of(view) {
                let bytes = compression::expand_view(how, &document.buffers, reads);
                document
                    .expanded
                    .insert(index, bytes.map_err(|cause| format!("buffer view {index} {cause}"))?);
            }
        }
        Ok(document)
    }

    pub fn get<T>(&self, index: Index<T>) -> Result<&T>
    where
        json::Root: Get<T>,
    {
        self.root.get(index).ok_or_else(|| {
            let kind = std::any::type_name::<T>()
                .rsplit("::")
                .next()
                .unwrap_or_default()
                .to_lowercase();
            format!("it refers to {kind} {index}, which is not in the file")
        })
    }

    /// The bytes of a data URI, or of a file relative to the model.
    pub fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        if let Some(data) = uri.strip_prefix("data:") {
            let (_, encoded) = data.split_once(";base64,").ok_or("a data URI is not in base64")?;
            return base64::prelude::BASE64_STANDARD
                .decode(encoded)
                .map_err(|cause| format!("a data URI is damaged: {cause}"));
        }
        let path = files::beside_model(
            &self.folder,
            &percent_encoding::percent_decode_str(uri).decode_utf8_lossy(),
        );
        self.reads
            .read(&path)
            .map_err(|cause| format!("cannot read {}: {cause}", path.display()))
    }

    pub fn view(&self, index: Index<json::buffer::View>) -> Result<&[u8]> {
        if let Some(bytes) = self.expanded.get(&index.value()) {
            return Ok(bytes);
        }
        let view = self.get(index)?;
        self.get(view.buffer)?;
        let after_offset = self.buffers[view.buffer.value()].get(view.byte_offset.unwrap_or_default().0 as usize..);
        let bytes = after_offset.and_then(|rest| rest.get(..view.byte_length.0 as usize));
        bytes.ok_or_else(|| format!("buffer view {index} runs past the end of its buffer"))
    }
}

/// The `gltf` crate demands these, and the specification does not.
fn fill_optional_fields(json: &mut Value) {
    let scenes = json
        .get_mut("scenes")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten();
    scenes
        .filter_map(Value::as_object_mut)
        .for_each(|scene| _ = scene.entry("nodes").or_insert(Value::Array(vec![])));
    for animation in json
        .get_mut("animations")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        if let Some(channels) = animation.get_mut("channels").and_then(Value::as_array_mut) {
            channels.retain(|channel| !channel["target"]["node"].is_null());
        }
    }
}

pub fn index_in<T>(value: &Value) -> Option<Index<T>> {
    Some(Index::new(value.as_u64()?.try_into().ok()?))
}

pub fn valid<T: Copy>(value: &Checked<T>, what: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => Err(format!("it has an unknown {what}")),
    }
}
