//! Font files, and the list of them that a text falls back through.

use std::sync::{Arc, LazyLock};

use parley::{
    FontContext, FontFamilyName, FontStyle, FontWeight, FontWidth,
    fontique::{Blob, Collection, CollectionOptions, FontInfoOverride},
};
use skrifa::{
    FontRef, MetadataProvider,
    instance::{LocationRef, Size},
    metrics::Metrics,
};

use crate::base::digest::Digest;

/// One font file. The digest stands for its bytes.
#[derive(serde::Serialize)]
pub struct Face {
    digest: Digest,
    /// Otherwise it has only bitmaps, of emoji.
    #[serde(skip)]
    has_outlines: bool,
    #[serde(skip)]
    bytes: Blob<u8>,
}

/// Each character takes the first face that has it. The machine's own fonts are never used, so that farms agree.
#[derive(serde::Serialize)]
pub struct Font {
    faces: Vec<Arc<Face>>,
}

impl Face {
    pub fn new(bytes: Vec<u8>) -> Result<Self, String> {
        const UNUSABLE: &str = "it is not a whole TrueType or OpenType font";
        let tables = FontRef::from_index(&bytes, 0).map_err(|_| UNUSABLE)?;
        let has_outlines = tables.outline_glyphs().format().is_some();
        let has_glyphs = has_outlines || !tables.bitmap_strikes().is_empty();
        if !has_glyphs || tables.metrics(Size::unscaled(), LocationRef::default()).units_per_em == 0 {
            return Err(UNUSABLE.into());
        }
        Ok(Self {
            digest: blake3::hash(&bytes),
            has_outlines,
            bytes: bytes.into(),
        })
    }
}

impl Font {
    /// The built-in faces come after these.
    pub fn new(mut faces: Vec<Arc<Face>>) -> Arc<Self> {
        static BUILT_IN: LazyLock<[Arc<Face>; 2]> = LazyLock::new(|| {
            let files = [
                epaint_default_fonts::UBUNTU_LIGHT,
                epaint_default_fonts::NOTO_EMOJI_REGULAR,
            ];
            files.map(|bytes| Arc::new(Face::new(bytes.into()).expect("the built-in fonts are valid")))
        });
        faces.extend(BUILT_IN.clone());
        Arc::new(Self { faces })
    }

    pub fn built_in() -> Arc<Self> {
        Self::new(Vec::new())
    }

    /// Those of the first face with outlines, which space the lines.
    pub(super) fn metrics(&self, size: f32) -> Metrics {
        let face = self
            .faces
            .iter()
            .find(|face| face.has_outlines)
            .expect("the built-in ones have");
        let tables = FontRef::from_index(face.bytes.data(), 0).expect("it was read when the face was made");
        tables.metrics(Size::new(size), LocationRef::default())
    }

    /// In order. They are the digests, as two files may give themselves the same name.
    pub(super) fn family_names(&self, with_bitmaps: bool) -> Vec<FontFamilyName<'static>> {
        let name = |face: &Arc<Face>| FontFamilyName::Named(face.digest.to_string().into());
        self.faces
            .iter()
            .filter(|face| with_bitmaps || face.has_outlines)
            .map(name)
            .collect()
    }

    pub(super) fn context(&self) -> FontContext {
        let mut collection = Collection::new(CollectionOptions {
            shared: false,
            system_fonts: false,
        });
        for face in &self.faces {
            // Each passes for a regular face, so that it is used just as it is.
            let name = face.digest.to_string();
            let regular = FontInfoOverride {
                family_name: Some(&name),
                width: Some(FontWidth::NORMAL),
                style: Some(FontStyle::Normal),
                weight: Some(FontWeight::NORMAL),
                axes: None,
            };
            collection.register_fonts(face.bytes.clone(), Some(regular));
        }
        FontContext {
            collection,
            source_cache: Default::default(),
        }
    }
}
