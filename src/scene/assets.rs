//! Loads each file once, and reports a failure wherever that file is named.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{material::Texture, panorama::Panorama};
use crate::{
    diagnostic::Diagnostics,
    geometry::{
        mesh::Mesh,
        primitives::{Shape, capsule_joints},
    },
    import::{self, Reads, model::Model},
    text::Font,
    timeline::values::FilePath,
};

type Loaded<T> = HashMap<PathBuf, import::Result<Arc<T>>>;

#[derive(Default)]
pub struct Assets {
    /// By variant.
    models: HashMap<Option<String>, Loaded<Model>>,
    textures: Loaded<Texture>,
    panoramas: Loaded<Panorama>,
    fonts: Loaded<Font>,
    tracks: Loaded<Vec<glam::DVec3>>,
    /// Of every file's bytes, in the order of loading.
    pub contents: blake3::Hasher,
    shapes: HashMap<(Shape, Option<[u32; 3]>), Arc<Mesh>>,
}

impl Assets {
    pub fn model(&mut self, file: &FilePath, variant: Option<&str>, problems: &mut Diagnostics) -> Option<Arc<Model>> {
        let is_new = self.models.values().all(|loaded| !loaded.contains_key(&file.path));
        let models = self.models.entry(variant.map(String::from)).or_default();
        let model =
            load(models, &mut self.contents, file, |path, reads| import::load_model(path, variant, reads), problems)?;
        for warning in model.warnings.iter().filter(|_| is_new) {
            problems.warning(&file.span, format!("in {}, {warning}", file.path.display()));
        }
        Some(model)
    }

    pub fn texture(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Texture>> {
        load(&mut self.textures, &mut self.contents, file, import::picture::load_texture, problems)
    }

    pub fn panorama(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Panorama>> {
        load(&mut self.panoramas, &mut self.contents, file, import::picture::load_panorama, problems)
    }

    pub fn track(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Vec<glam::DVec3>>> {
        load(&mut self.tracks, &mut self.contents, file, import::track::load, problems)
    }

    pub fn font(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Font>> {
        load(&mut self.fonts, &mut self.contents, file, |path, reads| Font::new(reads.read(path)?), problems)
    }

    /// A capsule whose size never changes is posed here, once, and is then as cheap as any rigid mesh.
    pub fn shape(&mut self, shape: Shape, fixed_size: Option<glam::Vec3>) -> Arc<Mesh> {
        let pose = fixed_size.filter(|_| shape == Shape::Capsule);
        let build = || {
            let mut triangles = shape.triangles();
            if let Some(joints) = pose.map(capsule_joints) {
                for (point, influence) in triangles.points.iter_mut().zip(std::mem::take(&mut triangles.influences)) {
                    *point = influence.apply(point, &joints);
                    point.normal = point.normal.normalize();
                }
            }
            Arc::new(Mesh::new(triangles))
        };
        self.shapes.entry((shape, pose.map(|size| size.to_array().map(f32::to_bits)))).or_insert_with(build).clone()
    }
}

fn load<T>(
    loaded: &mut Loaded<T>,
    contents: &mut blake3::Hasher,
    file: &FilePath,
    read: impl FnOnce(&Path, &Reads) -> import::Result<T>,
    problems: &mut Diagnostics,
) -> Option<Arc<T>> {
    let result = loaded.entry(file.path.clone()).or_insert_with(|| {
        let reads = Reads::default();
        let asset = read(&file.path, &reads);
        contents.update(reads.digest().as_bytes());
        asset.map(Arc::new)
    });
    result
        .clone()
        .map_err(|cause| problems.error(&file.span, format!("cannot read {}: {cause}", file.path.display())))
        .ok()
}
