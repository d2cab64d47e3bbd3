//! Logos and plates: SVG, or any picture.

use std::path::Path;

use resvg::usvg;

use super::{AssetReader, Result, picture};
use crate::{
    base::{color::srgb_from_linear, contained, files},
    snapshot::artwork::{Artwork, ArtworkContent},
};

/// The library recurses through groups, down to a limit of its own.
const STACK_BYTES: usize = 64 << 20;

pub fn load(path: &Path, reader: &AssetReader) -> Result<Artwork> {
    let own = reader.part();
    let content = if files::extension(path) == "svg" {
        let parsed = contained::run(STACK_BYTES, || parse_svg(path, &own));
        ArtworkContent::Vector(parsed.map_err(|cause| format!("it is damaged: {cause}"))??.into())
    } else {
        let bytes = own.read(path)?;
        let mut image = picture::decode(&bytes, path, |pixels| own.reserve(pixels, size_of::<[f32; 4]>()))?;
        if picture::holds_linear_light(&image) {
            let mut light = image.into_rgba32f();
            for pixel in light.pixels_mut() {
                pixel.0[..3]
                    .iter_mut()
                    .for_each(|channel| *channel = srgb_from_linear(*channel));
            }
            image = light.into();
        }
        ArtworkContent::Raster(image.into_rgba8())
    };
    reader.include(&own);
    Ok(Artwork {
        digest: own.digest(),
        content,
    })
}

/// The machine's own fonts are never used, so that farms agree.
struct BuiltInFont<'a>(&'a AssetReader);

impl usvg::FontResolver for BuiltInFont<'_> {
    fn select_font(&self, _: &usvg::Font) -> Option<usvg::FontKey> {
        self.0
            .warn("its text is set in Ubuntu Light; to keep another font, convert the text to paths");
        Some(usvg::FontKey(0))
    }

    fn select_fallback(&self, _: char, _: &usvg::Font, _: &[usvg::FontKey]) -> Option<usvg::FontKey> {
        None
    }

    fn load(&self, _: usvg::FontKey) -> Option<usvg::FontData> {
        Some(usvg::FontData::new(epaint_default_fonts::UBUNTU_LIGHT, 0))
    }
}

fn parse_svg(path: &Path, reader: &AssetReader) -> Result<usvg::Tree> {
    let text = reader.text(path)?;
    let resolve_string = |link: &str, options: &usvg::Options, resolvers: &usvg::Resolvers<'_>| {
        let linked = files::resolve(files::folder_of(path), link);
        let bytes = reader
            .read(&linked)
            .map_err(|cause| reader.warn(format!("{} is left out: {cause}", linked.display())));
        usvg::ImageHrefResolver::default_data_resolver()("text/plain", bytes.ok()?.into(), options, resolvers)
    };
    let resolvers = usvg::Resolvers {
        image_href: usvg::ImageHrefResolver {
            resolve_string: Box::new(resolve_string),
            ..Default::default()
        },
        font: &BuiltInFont(reader),
    };
    usvg::Tree::from_str(text.trim_start(), &usvg::Options::default(), &resolvers).map_err(|cause| cause.to_string())
}
