//! The WGSL in `shaders/`, embedded. A line `//import name` brings in `name.wgsl`, once.
//! A line that starts with `//opengl` is code on that back end, and a comment on the others.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use wgpu::{
    Backend,
    naga::{
        self,
        valid::{Capabilities, ValidationFlags, Validator},
    },
};

use crate::base::{
    diagnostic::{Diagnostics, Source, Span, read_source},
    error::{Error, Result},
};

macro_rules! embed {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../shaders/", $name, ".wgsl")))),*] };
}

const FILES: &[(&str, &str)] = embed!(
    "atmosphere",
    "brdf",
    "common",
    "depth_copy",
    "droplets",
    "fog",
    "glass",
    "indirect",
    "lamp",
    "lighting",
    "lights",
    "liquid",
    "material",
    "mesh",
    "mesh_data",
    "palette",
    "refraction",
    "shadow",
    "sky",
    "surface",
    "terrain"
);

/// Those that pipelines are made from. They import all the rest.
const MODULES: [&str; 4] = ["depth_copy", "droplets", "palette", "terrain"];

/// The embedded files, but for those that a folder replaces or adds.
#[derive(Default, PartialEq)]
pub struct Shaders(BTreeMap<String, Arc<Source>>);

/// Files joined, each with the byte that it starts at.
#[derive(Default)]
struct Joined {
    text: String,
    parts: Vec<(usize, Arc<Source>)>,
}

impl Joined {
    /// Every byte keeps its place.
    fn text_for(&self, backend: Backend) -> String {
        if backend == Backend::Gl {
            self.text.replace("//opengl ", "         ")
        } else {
            self.text.clone()
        }
    }

    /// Variants differ only in `override` constants, so one validation covers the code of them all.
    fn check(&self, backend: Backend) -> Result<()> {
        let (text, parts) = (self.text_for(backend), &self.parts);
        let (place, message) = match naga::front::wgsl::parse_str(&text) {
            Err(error) => (error.labels().next().map(|(span, _)| span), error.message().to_string()),
            Ok(module) => match Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module) {
                Ok(_) => return Ok(()),
                Err(error) => {
                    let causes =
                        std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| cause.source());
                    (
                        error.spans().last().map(|(span, _)| *span),
                        causes.map(ToString::to_string).collect::<Vec<_>>().join(": "),
                    )
                }
            },
        };
        let range = place.and_then(|span| span.to_range()).unwrap_or_default();
        let (start, source) = parts[parts.partition_point(|(start, _)| *start <= range.start) - 1].clone();
        let [from, to] = [range.start, range.end].map(|at| (at - start).min(source.text.len()));
        let mut problems = Diagnostics::default();
        problems.error(
            &Span {
                source,
                range: from..to,
            },
            message,
        );
        Err(Error::diagnosed(problems))
    }
}

impl Shaders {
    /// Checked, with no adapter. `watch` is told of each path that could change them.
    pub fn in_folder(folder: &Path, watch: &mut dyn FnMut(&Path)) -> Result<Self> {
        watch(folder);
        let entries = folder.read_dir().map_err(|cause| Error::reading(folder, cause))?;
        let paths = entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| crate::base::files::extension(path) == "wgsl");
        let mut shaders = Self::default();
        for path in paths.filter(|path| path.is_file()) {
            watch(&path);
            let source = read_source(&path).map_err(|cause| Error::reading(&path, cause))?;
            shaders
                .0
                .insert(path.file_stem().unwrap_or_default().to_string_lossy().into(), source);
        }
        MODULES
            .iter()
            .try_for_each(|name| shaders.check(name))
            .map(|()| shaders)
    }

    fn join(&self, name: &str, seen: &mut Vec<String>, joined: &mut Joined) -> Result<()> {
        if seen.iter().any(|known| known == name) {
            return Ok(());
        }
        seen.push(name.into());
        let embedded = || {
            let (_, text) = FILES.iter().find(|(file, _)| *file == name)?;
            Some(Arc::new(Source {
                name: format!("{name}.wgsl"),
                text: text.to_string(),
                folder: Default::default(),
            }))
        };
        let missing = || Error::input(format!("a shader imports `{name}`, and there is no {name}.wgsl"));
        let source = self.0.get(name).cloned().or_else(embedded).ok_or_else(missing)?;
        let body = source.text.trim_start_matches('\u{feff}');
        for import in body.lines().filter_map(|line| line.strip_prefix("//import ")) {
            self.join(import.trim(), seen, joined)?;
        }
        // Spaces keep the place of a byte order mark.
        joined.parts.push((joined.text.len(), source.clone()));
        joined.text += &format!("{}{body}\n", " ".repeat(source.text.len() - body.len()));
        Ok(())
    }

    fn joined(&self, name: &str) -> Result<Joined> {
        let mut joined = Joined::default();
        self.join(name, &mut Vec::new(), &mut joined).map(|()| joined)
    }

    fn check(&self, name: &str) -> Result<()> {
        let joined = self.joined(name)?;
        [Backend::Vulkan, Backend::Gl]
            .into_iter()
            .try_for_each(|backend| joined.check(backend))
    }

    pub(super) fn module(&self, device: &wgpu::Device, name: &str) -> wgpu::ShaderModule {
        let text = self
            .joined(name)
            .expect("imports are checked")
            .text_for(device.adapter_info().backend);
        let source = wgpu::ShaderSource::Wgsl(text.into());
        device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some(name),
            source,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shader_is_embedded_and_valid_with_no_gpu() {
        assert_eq!(
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders"))
                .unwrap()
                .count(),
            FILES.len()
        );
        for (name, _) in FILES {
            Shaders::default().check(name).unwrap_or_else(|error| panic!("{error}"));
        }
    }

    #[test]
    fn a_mistake_is_reported_at_its_line_in_its_own_file() {
        let (folder, sky) = (
            tempfile::tempdir().unwrap(),
            FILES.iter().find(|(name, _)| *name == "sky").unwrap().1,
        );
        for mistake in ["fn broken( {", "fn broken() -> f32 { return 1u; }"] {
            std::fs::write(
                folder.path().join("sky.wgsl"),
                format!("\u{feff}{sky}{mistake}").replace('\n', "\r\n"),
            )
            .unwrap();
            let error = Shaders::in_folder(folder.path(), &mut |_| {})
                .err()
                .unwrap()
                .to_string();
            assert!(
                error.contains(&format!("sky.wgsl:{}:", sky.lines().count() + 1)),
                "{error}"
            );
        }
    }
}
