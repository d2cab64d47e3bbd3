//! The asset cache. It loads each file once, and reports a failure wherever that file is named.
//!
//! It can serve one film after another, and then loads again only what has changed on disk.

use std::{
    any::{Any, type_name},
    collections::{BTreeMap, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

use glam::{DVec3, Vec3};

use crate::{
    base::{diagnostic::Diagnostics, digest::Digest, files::Stamp},
    geometry::{
        mesh::{Mesh, Triangles},
        primitives::{Shape, rigid_capsule},
    },
    import::{self, AssetReader, ModelOptions, model::Model, route::Route, texture::Floats},
    snapshot::{
        Profile,
        artwork::Artwork,
        material::{Texture, TextureSlot},
        panorama::Panorama,
    },
    text::Face,
    timeline::values::FilePath,
};

#[derive(Default)]
pub struct Assets {
    cache: HashMap<AssetKey, CachedAsset>,
    /// Has hashed the bytes of every file that the current film uses, in the order of loading.
    pub contents: blake3::Hasher,
    /// Whether the current film names a sequence, whose steps `contents` leaves out.
    pub has_sequences: bool,
    /// How many shots have come from other timelines so far.
    pub nested_films: usize,
    shapes: HashMap<ShapeKey, Arc<Mesh>>,
}

#[derive(PartialEq, Eq, Hash)]
struct AssetKey {
    type_name: &'static str,
    recipe: String,
}

struct CachedAsset {
    asset: Box<dyn Any + Send + Sync>,
    /// Of the files' bytes.
    digest: Digest,
    files: BTreeMap<PathBuf, Stamp>,
    /// By the current film.
    is_used: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct ShapeKey {
    shape: Shape,
    /// The bits of the size that a capsule is posed for.
    size: Option<[u32; 3]>,
}

impl Assets {
    /// Evicts each asset whose files have changed.
    pub fn begin_film(&mut self) {
        self.contents.reset();
        self.has_sequences = false;
        self.nested_films = 0;
        self.cache.retain(|_, cached| {
            cached.is_used = false;
            cached.files.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
        });
    }

    pub fn drop_unused(&mut self) {
        self.cache.retain(|_, cached| cached.is_used);
        self.shapes.retain(|_, mesh| Arc::strong_count(mesh) > 1);
    }

    /// As they were when they were read.
    pub fn files(&self) -> impl Iterator<Item = (PathBuf, Stamp)> {
        self.cache.values().flat_map(|cached| cached.files.clone())
    }

    /// `recipe` says all that `make` depends on, besides the files that it reads.
    pub fn get_or_make<T: Any + Clone + Send + Sync>(
        &mut self,
        recipe: String,
        make: impl FnOnce(&AssetReader) -> T,
    ) -> T {
        let key = AssetKey {
            type_name: type_name::<T>(),
            recipe,
        };
        let cached = self.cache.entry(key).or_insert_with(|| {
            let reader = AssetReader::default();
            let asset = Box::new(make(&reader));
            CachedAsset {
                asset,
                files: reader.files(),
                digest: reader.digest(),
                is_used: false,
            }
        });
        if !cached.is_used {
            cached.is_used = true;
            self.contents.update(cached.digest.as_bytes());
        }
        let asset: &T = cached.asset.downcast_ref().expect("the key holds the type");
        asset.clone()
    }

    pub fn load<T: Any + Send + Sync>(
        &mut self,
        file: &FilePath,
        read: impl FnOnce(&Path, &AssetReader) -> import::Result<T>,
        problems: &mut Diagnostics,
    ) -> Option<Arc<T>> {
        self.load_variant(file, None, read, problems)
    }

    /// Each variant of a file is cached apart. A failure is cached too, and reported again each time.
    fn load_variant<T: Any + Send + Sync>(
        &mut self,
        file: &FilePath,
        variant: Option<&str>,
        read: impl FnOnce(&Path, &AssetReader) -> import::Result<T>,
        problems: &mut Diagnostics,
    ) -> Option<Arc<T>> {
        let recipe = format!("{:?} {variant:?}", file.path);
        match self.get_or_make(recipe, |reader| read(&file.path, reader).map(Arc::new)) {
            Ok(asset) => Some(asset),
            Err(cause) => {
                problems.error(&file.span, format!("cannot read {}: {cause}", file.path.display()));
                None
            }
        }
    }

    /// For a use that needs meshes or clips, and has no keys for the rest.
    pub fn model(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Model>> {
        let options = ModelOptions {
            subdivision: ModelOptions::USUAL_SUBDIVISION,
            ..ModelOptions::default()
        };
        let model = self.model_with(file, &options, problems)?;
        if model.has_clouds() {
            problems.error(
                &file.span,
                format!("{} has points, which only an object can draw", file.path.display()),
            );
            return None;
        }
        Some(model)
    }

    /// The model's warnings are reported only where the film first names its file.
    pub fn model_with(
        &mut self,
        file: &FilePath,
        options: &ModelOptions,
        problems: &mut Diagnostics,
    ) -> Option<Arc<Model>> {
        let is_first_use = !self.is_used(&file.path);
        let read = |path: &Path, reader: &AssetReader| import::load_model(path, options, reader);
        let model = self.load_variant(file, Some(&format!("{options:?}")), read, problems)?;
        if is_first_use {
            for warning in &model.warnings {
                problems.warning(&file.span, format!("in {}, {warning}", file.path.display()));
            }
        }
        Some(model)
    }

    fn is_used(&self, path: &Path) -> bool {
        let mut assets = self.cache.values();
        assets.any(|cached| cached.is_used && cached.files.contains_key(path))
    }

    pub fn texture(&mut self, file: &FilePath, slot: TextureSlot, problems: &mut Diagnostics) -> Option<Arc<Texture>> {
        let floats = Floats::of(&file.path, slot);
        let read = |path: &Path, reader: &AssetReader| import::texture::load(path, floats, reader);
        self.load_variant(file, Some(&format!("{floats:?}")), read, problems)
    }

    pub fn panorama(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Panorama>> {
        self.load(file, import::picture::load_panorama, problems)
    }

    pub fn profile(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Profile>> {
        self.load(file, import::ies::load, problems)
    }

    pub fn artwork(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Artwork>> {
        let read = |path: &Path, reader: &AssetReader| {
            Ok((Arc::new(import::artwork::load(path, reader)?), reader.take_warnings()))
        };
        let (artwork, warnings) = &*self.load(file, read, problems)?;
        for warning in warnings {
            problems.warning(&file.span, format!("in {}, {warning}", file.path.display()));
        }
        Some(artwork.clone())
    }

    pub fn track(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Vec<DVec3>>> {
        self.load(file, import::track::load, problems)
    }

    pub fn route(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Route>> {
        self.load(file, import::route::load, problems)
    }

    pub fn font(&mut self, file: &FilePath, problems: &mut Diagnostics) -> Option<Arc<Face>> {
        self.load(file, |path, reader| Face::new(reader.read(path)?), problems)
    }

    /// `recipe` says all that `make` depends on.
    pub fn mesh(&mut self, recipe: String, make: impl FnOnce() -> Triangles) -> Arc<Mesh> {
        self.get_or_make(recipe, |_| Arc::new(Mesh::new(make())))
    }

    /// A capsule whose size never changes is skinned here, once, and is then as cheap as any rigid mesh.
    pub fn shape(&mut self, shape: Shape, fixed_size: Option<Vec3>) -> Arc<Mesh> {
        let capsule_size = fixed_size.filter(|_| shape == Shape::Capsule);
        let key = ShapeKey {
            shape,
            size: capsule_size.map(|size| size.to_array().map(f32::to_bits)),
        };
        let build = || match capsule_size {
            Some(size) => Arc::new(Mesh::new(rigid_capsule(size))),
            None => Arc::new(Mesh::new(shape.triangles())),
        };
        self.shapes.entry(key).or_insert_with(build).clone()
    }
}
