//! Loads each file once, and reports a failure wherever that file is named.
//!
//! It can serve one film after another, and then loads again only what has changed on disk.

use std::{
    any::{Any, type_name},
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    base::{diagnostic::Diagnostics, digest::Digest, files::Stamp},
    geometry::{
        mesh::Mesh,
        primitives::{Shape, capsule_joints},
    },
    import::{self, AssetReader, model::Model},
    snapshot::{material::Texture, panorama::Panorama},
    text::Font,
    timeline::values::FilePath,
};

struct Kept {
    asset: Arc<dyn Any + Send + Sync>,
    digest: Digest,
    files: BTreeMap<PathBuf, Stamp>,
    /// By the present film.
    is_used: bool,
}

#[derive(Default)]
pub struct Assets {
    /// By type, and by all else that it was made from.
    kept: HashMap<(&'static str, String), Kept>,
    /// Of every file's bytes, in the order of loading.
    pub contents: blake3::Hasher,
    shapes: HashMap<(Shape, Option<[u32; 3]>), Arc<Mesh>>,
}

impl Assets {
    pub fn begin_film(&mut self) {
        self.contents.reset();
        self.kept.retain(|_, kept| {
            kept.is_used = false;
            kept.files.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
        });
    }

    pub fn drop_unused(&mut self) {
        self.kept.retain(|_, kept| kept.is_used);
        self.shapes.retain(|_, mesh| Arc::strong_count(mesh) > 1);
    }

    /// As they were when they were read.
    pub fn files(&self) -> impl Iterator<Item = (PathBuf, Stamp)> {
        self.kept.values().flat_map(|kept| kept.files.clone())
    }

    /// `recipe` says all that `make` depends on, besides the files that it reads.
    pub fn get_or_make<T: Any + Clone + Send + Sync>(
        &mut self,
        recipe: String,
        make: impl FnOnce(&AssetReader) -> T,
    ) -> T {
        let kept = self.kept.entry((type_name::<T>(), recipe)).or_insert_with(|| {
            let reads = AssetReader::default();
            Kept {
                asset: Arc::new(make(&reads)),
                files: reads.files(),
                digest: reads.digest(),
                is_used: false,
            }
        });
        if !std::mem::replace(&mut kept.is_used, true) {
            self.contents.update(kept.digest.as_bytes());
        }
        kept.asset.downcast_ref::<T>().expect("the key holds the type").clone()
    }

    pub fn load<T: Any + Send + Sync>(
        &mut self,
        (file, variant): (&FilePath, Option<&str>),
        read: impl FnOnce(&Path, &AssetReader) -> import::Result<T>,
        problems: &mut Diagnostics,
    ) -> Option<Arc<T>> {
        self.get_or_make(format!("{:?} {variant:?}", file.path), |reads| {
            read(&file.path, reads).map(Arc::new)
        })
        .map_err(|cause| problems.error(&file.span, format!("cannot read {}: {cause}", file.path.display())))
        .ok()
    }

    pub fn model(&mut self, file: &FilePath, variant: Option<&str>, problems: &mut Diagnostics) -> Option<Arc<Model>> {
        let is_new = self
            .kept
            .values()
            .all(|kept| !kept.is_used || !kept.files.contains_key(&file.path));
        let model = self.load(
            (file, variant),
            |path, reads| import::load_model(path, variant, reads),
            problems,
        )?;
        for warning in model.warnings.iter().filter(|_| is_new) {
            problems.warning(&file.span, format!("in {}, {warning}", file.path.display()));
        }
        Some(model)
    }

    pub fn texture(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Texture>> {
        self.load((file, None), import::picture::load_texture, problems)
    }

    pub fn panorama(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Panorama>> {
        self.load((file, None), import::picture::load_panorama, problems)
    }

    pub fn track(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Vec<glam::DVec3>>> {
        self.load((file, None), import::track::load, problems)
    }

    pub fn font(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Font>> {
        self.load((file, None), |path, reads| Font::new(reads.read(path)?), problems)
    }

    /// A capsule whose size never changes is posed here, once, and is then as cheap as any rigid mesh.
    pub fn shape(&mut self, shape: Shape, fixed_size: Option<glam::Vec3>) -> Arc<Mesh> {
        let pose = fixed_size.filter(|_| shape == Shape::Capsule);
        let build = || {
            let mut triangles = shape.triangles();
            if let Some(joints) = pose.map(capsule_joints) {
                for (point, influence) in triangles
                    .vertices
                    .iter_mut()
                    .zip(std::mem::take(&mut triangles.influences))
                {
                    *point = influence.apply(point, &joints);
                    point.normal = point.normal.normalize();
                }
            }
            Arc::new(Mesh::new(triangles))
        };
        self.shapes
            .entry((shape, pose.map(|size| size.to_array().map(f32::to_bits))))
            .or_insert_with(build)
            .clone()
    }
}
