//! Hands the library its layers through an `AssetReader`, from files and from inside USDZ packages.

use std::{
    cell::RefCell,
    collections::HashMap,
    io::{self, Cursor, Read},
    path::{Path, PathBuf},
    rc::Rc,
};

use openusd::ar::{self, Asset, DefaultResolver, ResolvedPath, Resolver};

use crate::{
    base::{escaped_text, files},
    import::{AssetReader, Result},
};

/// Stands for the layer that holds the timeline's choice of variants.
pub const SESSION_LAYER: &str = "rushes-session.usda";

/// Of the brackets in a layer of text.
const MAX_NESTING: usize = 500;

pub struct Files {
    pub reader: AssetReader,
    /// In full, as the library has every path.
    pub root: PathBuf,
    packages: RefCell<HashMap<String, Rc<[u8]>>>,
}

impl Files {
    pub fn new(root: &Path, reader: AssetReader) -> Result<Self> {
        let root = root.canonicalize().map_err(|cause| cause.to_string())?;
        let packages = RefCell::default();
        Ok(Self { reader, root, packages })
    }

    pub fn folder(&self) -> &Path {
        files::folder_of(&self.root)
    }

    /// From the root's folder, so that a digest does not depend on where that is.
    pub fn relative(&self, path: &str) -> PathBuf {
        pathdiff::diff_paths(path, self.folder()).unwrap_or(path.into())
    }

    /// The library's errors have no line, so each layer of text is parsed again to find it.
    pub fn place_of_syntax_error(&self) -> Option<String> {
        let place_in = |path: &PathBuf| {
            let text = String::from_utf8(plain_layer(self.read(path.to_str()?).ok()?).ok()?).ok()?;
            let mut parser = openusd::usda::parser::Parser::new(&text);
            if !text.starts_with("#usda") || parser.parse().is_ok() {
                return None;
            }
            let line = parser.last_error_highlight()?.line;
            Some(format!("on line {line} of {}", self.relative(path.to_str()?).display()))
        };
        self.reader.files().keys().find_map(place_in)
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        match ar::split_package_relative_path_inner(path).filter(|_| is_packaged(path)) {
            Some((package, name)) => self.unpack(&self.package(&package)?, &name),
            None if files::extension(path.as_ref()) == "usdz" => Ok(self.package(path)?.to_vec()),
            None => self.read_file(path),
        }
    }

    fn read_file(&self, path: &str) -> Result<Vec<u8>> {
        self.reader.read(&self.folder().join(self.relative(path)))
    }

    fn package(&self, path: &str) -> Result<Rc<[u8]>> {
        if let Some(bytes) = self.packages.borrow().get(path) {
            return Ok(bytes.clone());
        }
        let bytes: Rc<[u8]> = if is_packaged(path) {
            self.read(path)?
        } else {
            self.read_file(path)?
        }
        .into();
        self.packages.borrow_mut().insert(path.into(), bytes.clone());
        Ok(bytes)
    }

    fn unpack(&self, package: &[u8], name: &str) -> Result<Vec<u8>> {
        let mut archive = zip::ZipArchive::new(Cursor::new(package)).map_err(|cause| cause.to_string())?;
        let entry = archive.by_name(name).map_err(|cause| cause.to_string())?;
        let size = entry.size();
        self.reader.reserve(size as usize, 1)?;
        let mut bytes = Vec::new();
        entry
            .take(size)
            .read_to_end(&mut bytes)
            .map_err(|cause| cause.to_string())?;
        Ok(bytes)
    }
}

pub fn is_packaged(path: &str) -> bool {
    ar::is_package_relative_path(path)
}

pub struct FileResolver {
    pub files: Rc<Files>,
    /// The text of `SESSION_LAYER`.
    pub session: String,
}

impl Resolver for FileResolver {
    fn create_identifier(&self, path: &str, anchor: Option<&ResolvedPath>) -> String {
        if path == SESSION_LAYER {
            return path.into();
        }
        let written = if anchor.is_some() {
            path.replace('\\', "/")
        } else {
            path.into()
        };
        DefaultResolver::new().create_identifier(&written, anchor)
    }

    fn resolve(&self, path: &str) -> Option<ResolvedPath> {
        if path == SESSION_LAYER {
            return Some(ResolvedPath::new(path));
        }
        let resolved = DefaultResolver::new().resolve(path);
        if resolved.is_none() {
            // It may yet appear.
            self.files.reader.watch(path.as_ref());
        }
        resolved
    }

    fn resolve_for_new_asset(&self, _: &str) -> Option<ResolvedPath> {
        None
    }

    fn open_asset(&self, path: &ResolvedPath) -> io::Result<Box<dyn Asset>> {
        let bytes = match &*path.to_string_lossy() {
            SESSION_LAYER => Ok(self.session.clone().into_bytes()),
            path => self.files.read(path).and_then(plain_layer),
        };
        Ok(Box::new(Cursor::new(bytes.map_err(io::Error::other)?)))
    }
}

/// A layer of text, as the library can parse it, whichever editor saved it.
fn plain_layer(bytes: Vec<u8>) -> Result<Vec<u8>> {
    if bytes.starts_with(b"PXR-USDC") || bytes.starts_with(b"PK") {
        return Ok(bytes);
    }
    let text = escaped_text::decode(&bytes).replace("\r\n", "\n").replace('\r', "\n");
    let mut depth: usize = 0;
    for (line, number) in text.lines().zip(1..) {
        for byte in line.bytes() {
            depth = (depth + usize::from(b"{[(".contains(&byte))).saturating_sub(b"}])".contains(&byte).into());
            if depth > MAX_NESTING {
                return Err(format!(
                    "on line {number}, it is nested deeper than the limit of {MAX_NESTING}"
                ));
            }
        }
    }
    Ok(with_decimal_samples(&text).into_bytes())
}

/// Pixar writes a float's sample of 90 as `90`, which openusd 0.6 takes for an integer, and neither turns by nor interpolates.
fn with_decimal_samples(text: &str) -> String {
    const MARK: &str = ".timeSamples";
    let mut mended = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(MARK) {
        let is_scalar = matches!(before.split_whitespace().nth_back(1), Some("half" | "float" | "double"));
        let length = if is_scalar { after.find('}').unwrap_or(0) } else { 0 };
        mended += before;
        mended += MARK;
        for sample in after[..length].split_inclusive(',') {
            let bare = sample.trim_end_matches(',').trim_end();
            let is_whole = bare
                .rsplit_once(':')
                .is_some_and(|(_, value)| value.trim().parse::<i64>().is_ok());
            mended += bare;
            mended += if is_whole { ".0" } else { "" };
            mended += &sample[bare.len()..];
        }
        rest = &after[length..];
    }
    mended + rest
}
