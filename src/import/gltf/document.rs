//! The container: JSON, buffers, and the files that they name.

use std::path::{Path, PathBuf};

use base64::Engine;
use gltf::json::{self, Index, root::Get, validation::Checked};

use crate::{
    files,
    import::{Reads, Result},
};

pub struct Document<'a> {
    reads: &'a Reads,
    pub root: json::Root,
    folder: PathBuf,
    buffers: Vec<Vec<u8>>,
}

impl<'a> Document<'a> {
    pub fn open(path: &Path, reads: &'a Reads, known_extensions: &[&str]) -> Result<Self> {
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
        let root = json::Root::from_slice(&text).map_err(|cause| format!("it is not glTF 2.0: {cause}"))?;
        if !root.asset.version.starts_with("2.") {
            return Err(format!("it is glTF {}, and only version 2 is read", root.asset.version));
        }
        if let Some(name) = root.extensions_required.iter().find(|name| !known_extensions.contains(&name.as_str())) {
            return Err(format!("it requires the extension {name}, which rushes does not read"));
        }
        let mut document = Self { reads, root, folder: files::folder_of(path).into(), buffers: Vec::new() };
        let read = |buffer: &json::Buffer| {
            let bytes = match &buffer.uri {
                Some(uri) => document.fetch(uri)?,
                None => embedded.take().ok_or("a buffer has no data")?.into_owned(),
            };
            if (bytes.len() as u64) < buffer.byte_length.0 {
                let name = buffer.uri.as_deref().filter(|uri| !uri.starts_with("data:")).unwrap_or("a buffer");
                return Err(format!(
                    "{name} is cut short: it has {} of its {} bytes",
                    bytes.len(),
                    buffer.byte_length.0
                ));
            }
            Ok(bytes)
        };
        document.buffers = document.root.buffers.iter().map(read).collect::<Result<_>>()?;
        Ok(document)
    }

    pub fn get<T>(&self, index: Index<T>) -> Result<&T>
    where
        json::Root: Get<T>,
    {
        self.root.get(index).ok_or_else(|| {
            let kind = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default().to_lowercase();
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
        let path = files::resolve(&self.folder, &percent_encoding::percent_decode_str(uri).decode_utf8_lossy());
        self.reads.read(&path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))
    }

    pub fn view(&self, index: Index<json::buffer::View>) -> Result<&[u8]> {
        let view = self.get(index)?;
        self.get(view.buffer)?;
        let after_offset = self.buffers[view.buffer.value()].get(view.byte_offset.unwrap_or_default().0 as usize..);
        let bytes = after_offset.and_then(|rest| rest.get(..view.byte_length.0 as usize));
        bytes.ok_or_else(|| format!("buffer view {index} runs past the end of its buffer"))
    }
}

pub fn valid<T: Copy>(value: &Checked<T>, what: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => Err(format!("it has an unknown {what}")),
    }
}
