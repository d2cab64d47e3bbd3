//! The WGSL in `shaders/`, embedded. A line `//import name` brings in `name.wgsl`, once.
//! A line that starts with `//opengl` is code on that back end, and a comment on the others. On a device with ray queries,
//! `ray_query.wgsl` stands in for `bvh.wgsl`.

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
    files,
};

const OPENGL_MARK: &str = "//opengl ";

const BVH: &str = "bvh";
const RAY_QUERY: &str = "ray_query";
const ENABLE_RAY_QUERY: &str = "enable wgpu_ray_query;\n";

pub struct File {
    pub name: &'static str,
    text: &'static str,
}

macro_rules! embed {
    ($($name:literal),*) => {
        &[$(File { name: $name, text: include_str!(concat!("../../../shaders/", $name, ".wgsl")) }),*]
    };
}

/// One for each pass, with its name. Pipelines are made from these.
pub const ROOTS: &[File] = embed!(
    "aov",
    "denoise",
    "depth_copy",
    "develop",
    "gbuffer",
    "lake",
    "layer_mask",
    "lighting",
    "rays",
    "refit",
    "reflection_mask",
    "resolve",
    "scatter",
    "shadow",
    "skin",
    "smooth_sum",
    "terrain_color",
    "throughput",
    "transmittance"
);

/// What the roots import.
const LIBRARIES: &[File] = embed!(
    "atmosphere",
    "brdf",
    "bvh",
    "bvh_node",
    "cascades",
    "clouds",
    "common",
    "direct_lights",
    "droplets",
    "emitters",
    "features",
    "fog",
    "fog_density",
    "follow",
    "glass",
    "guide",
    "hit",
    "hit_material",
    "hit_surface",
    "indirect",
    "indirect_packing",
    "irradiance_cache",
    "lamp",
    "lights",
    "liquid",
    "lobes",
    "material",
    "mesh",
    "particles",
    "path",
    "path_tracer",
    "planet",
    "probes",
    "ray_query",
    "ray_scene",
    "ray_sky",
    "receiver",
    "reduction",
    "refraction",
    "scattering",
    "screen",
    "sky",
    "smoke_shadows",
    "smooth_pixel",
    "sobol",
    "splat",
    "starts",
    "surface",
    "terrain",
    "tonemap",
    "vertex",
    "wavelets"
);

fn embedded() -> impl Iterator<Item = &'static File> {
    ROOTS.iter().chain(LIBRARIES)
}

/// The embedded files, but for those that a folder replaces or adds.
#[derive(Default, PartialEq)]
pub struct Shaders(BTreeMap<String, Arc<Source>>);

/// A file after all that it imports, as one text.
#[derive(Default)]
struct Joined {
    text: String,
    parts: Vec<Part>,
    uses_ray_queries: bool,
}

struct Part {
    /// Its first byte in the joined text.
    start: usize,
    source: Arc<Source>,
}

impl Joined {
    /// Every byte keeps its place, so that an error's span still points into its file.
    fn text_for(&self, backend: Backend) -> String {
        match backend {
            Backend::Gl => self.text.replace(OPENGL_MARK, &" ".repeat(OPENGL_MARK.len())),
            _ => self.text.clone(),
        }
    }

    /// Variants differ only in `override` constants, so one validation covers the code of them all.
    fn validate(&self, backend: Backend) -> Result<naga::Module> {
        let module = naga::front::wgsl::parse_str(&self.text_for(backend)).map_err(|error| {
            let span = error.labels().next().map(|(span, _)| span);
            self.error_at(span, error.message().into())
        })?;
        if let Err(error) = Validator::new(ValidationFlags::all(), Capabilities::RAY_QUERY).validate(&module) {
            let outermost: &dyn std::error::Error = error.as_inner();
            let causes = std::iter::successors(Some(outermost), |cause| cause.source());
            let causes: Vec<String> = causes.map(ToString::to_string).collect();
            return Err(self.error_at(error.spans().last().map(|(span, _)| *span), causes.join(": ")));
        }
        Ok(module)
    }

    fn error_at(&self, span: Option<naga::Span>, message: String) -> Error {
        let range = span.and_then(|span| span.to_range()).unwrap_or_default();
        let parts_before = self.parts.partition_point(|part| part.start <= range.start);
        let part = &self.parts[parts_before.saturating_sub(1)];
        let in_file = |byte: usize| byte.saturating_sub(part.start).min(part.source.text.len());
        let span = Span {
            source: part.source.clone(),
            range: in_file(range.start)..in_file(range.end),
        };
        let mut problems = Diagnostics::default();
        problems.error(&span, message);
        Error::diagnosed(problems)
    }
}

impl Shaders {
    /// Checked, with no adapter. `watch` is told of each path that could change them.
    pub fn in_folder(folder: &Path, watch: &mut dyn FnMut(&Path)) -> Result<Self> {
        watch(folder);
        let entries = folder.read_dir().map_err(|cause| Error::reading(folder, cause))?;
        let mut shaders = Self::default();
        for path in entries.flatten().map(|entry| entry.path()) {
            if files::extension(&path) != "wgsl" || !path.is_file() {
                continue;
            }
            watch(&path);
            let source = read_source(&path).map_err(|cause| Error::reading(&path, cause))?;
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            shaders.0.insert(name.into(), source);
        }
        for root in ROOTS {
            shaders.check(root.name)?;
        }
        Ok(shaders)
    }

    fn source(&self, name: &str) -> Result<Arc<Source>> {
        if let Some(replacement) = self.0.get(name) {
            return Ok(replacement.clone());
        }
        let Some(file) = embedded().find(|file| file.name == name) else {
            return Err(Error::input(format!(
                "a shader imports `{name}`, and there is no {name}.wgsl"
            )));
        };
        Ok(Arc::new(Source {
            name: format!("{name}.wgsl"),
            text: file.text.into(),
            folder: Default::default(),
        }))
    }

    fn append(&self, name: &str, seen: &mut Vec<String>, joined: &mut Joined) -> Result<()> {
        let name = if name == BVH && joined.uses_ray_queries {
            RAY_QUERY
        } else {
            name
        };
        if seen.iter().any(|known| known == name) {
            return Ok(());
        }
        seen.push(name.into());
        let source = self.source(name)?;
        let body = source.text.trim_start_matches('\u{feff}');
        for import in body.lines().filter_map(|line| line.strip_prefix("//import ")) {
            self.append(import.trim(), seen, joined)?;
        }
        joined.parts.push(Part {
            start: joined.text.len(),
            source: source.clone(),
        });
        // Spaces keep the place of a byte order mark.
        let padding = " ".repeat(source.text.len() - body.len());
        joined.text += &format!("{padding}{body}\n");
        Ok(())
    }

    fn join(&self, name: &str, uses_ray_queries: bool) -> Result<Joined> {
        let mut joined = Joined {
            uses_ray_queries,
            ..Joined::default()
        };
        if uses_ray_queries {
            joined.text += ENABLE_RAY_QUERY;
        }
        self.append(name, &mut Vec::new(), &mut joined)?;
        Ok(joined)
    }

    /// On every back end. Returns the module as naga sees it.
    pub fn check(&self, name: &str) -> Result<naga::Module> {
        Ok(self.variants(name)?.remove(0))
    }

    /// Checked likewise. If it traces rays, the second uses ray queries.
    pub fn variants(&self, name: &str) -> Result<Vec<naga::Module>> {
        let joined = self.join(name, name == RAY_QUERY)?;
        let mut modules = vec![joined.validate(Backend::Vulkan)?];
        if joined.text.contains(OPENGL_MARK) {
            joined.validate(Backend::Gl)?;
        }
        if joined.text.contains(&format!("//import {BVH}\n")) {
            modules.push(self.join(name, true)?.validate(Backend::Vulkan)?);
        }
        Ok(modules)
    }

    pub(super) fn module(&self, device: &wgpu::Device, name: &str) -> wgpu::ShaderModule {
        let uses_ray_queries = device.features().contains(wgpu::Features::EXPERIMENTAL_RAY_QUERY);
        let joined = self.join(name, uses_ray_queries).expect("imports are checked");
        let source = wgpu::ShaderSource::Wgsl(joined.text_for(device.adapter_info().backend).into());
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
            embedded().count()
        );
        for File { name, .. } in embedded() {
            Shaders::default().check(name).unwrap_or_else(|error| panic!("{error}"));
        }
    }

    #[test]
    fn a_mistake_is_reported_at_its_line_in_its_own_file() {
        let folder = tempfile::tempdir().unwrap();
        let sky = embedded().find(|file| file.name == "sky").unwrap().text;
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
