//! Files that rushes does not read: what each seems to be, and how to convert it.

use std::path::Path;

use crate::base::files;

const EXPORT_GLTF: &str = "import it into Blender, and use File > Export > glTF 2.0";
const TRANSLATE: &str = "convert it, as with `gdal_translate FILE out.tif`";
const UNPACK: &str = "unpack it, and name the file within";

struct Kind {
    name: &'static str,
    extensions: &'static [&'static str],
    /// How its files may start.
    signatures: &'static [&'static [u8]],
    advice: &'static str,
}

const fn kind(
    name: &'static str,
    extensions: &'static [&'static str],
    signatures: &'static [&'static [u8]],
    advice: &'static str,
) -> Kind {
    Kind {
        name,
        extensions,
        signatures,
        advice,
    }
}

#[rustfmt::skip]
const KINDS: &[Kind] = &[
    kind("a Blender scene", &["blend"], &[b"BLENDER"], "open it in Blender, and use File > Export > glTF 2.0"),
    kind("an FBX model", &["fbx"], &[b"Kaydara FBX", b"; FBX"], "it needs a name that ends in .fbx, and a build with the cargo feature `fbx`"),
    kind("a USD scene", &["usd", "usda", "usdc", "usdz"], &[b"PXR-USDC", b"#usda"], "it needs a name that ends in .usd, and a build with the cargo feature `usd`"),
    kind("an Alembic cache", &["abc"], &[b"Ogawa"], EXPORT_GLTF),
    kind("an STL mesh", &[], &[b"solid "], "give it a name that ends in .stl"),
    kind("a PLY mesh or point cloud", &[], &[b"ply\n", b"ply\r"], "give it a name that ends in .ply"),
    kind("a glTF model", &[], &[b"glTF"], "give it a name that ends in .glb"),
    kind("another program's model", &["3ds", "max", "ma", "mb", "c4d", "skp", "3mf", "step", "stp"], &[], "export it from there as glTF or OBJ"),
    kind("a model's materials", &["mtl"], &[], "name the .obj file beside it"),
    kind("a LiDAR point cloud", &["las", "laz"], &[b"LASF"], "grid it, as with `pdal translate FILE out.tif --writers.gdal.resolution=1`"),
    kind("a raster that GDAL reads", &["dem", "dt1", "dt2", "bil", "grd", "vrt", "ecw", "sid"], &[b"EHFA_HEADER"], TRANSLATE),
    kind("NetCDF or HDF data", &["nc", "h5", "hdf"], &[b"CDF\x01", b"CDF\x02", b"\x89HDF"], TRANSLATE),
    kind("a picture in another format", &["gif", "psd", "dds", "heic", "avif", "webp", "ktx2"], &[b"GIF8", b"8BPS"], "save it as PNG"),
    kind("a video", &["mp4", "mov", "mkv", "webm", "avi"], &[], "`ffprobe` describes it"),
    kind("a sound", &["wav", "mp3", "flac", "ogg", "m4a", "aiff"], &[], "name it in `[[audio]]`; `ffprobe` describes it"),
    kind("a font", &["ttf", "otf", "ttc"], &[], "name it as a title's `font`"),
    kind("an archive", &["zip", "gz", "tgz", "tar", "7z", "rar", "xz"], &[b"PK\x03\x04", b"\x1f\x8b"], UNPACK),
];

/// By its name, or else by its first bytes.
pub fn advice(path: &Path) -> Option<String> {
    const HEAD_BYTES: u64 = 32;
    let extension = files::extension(path);
    let by_name = KINDS.iter().find(|kind| kind.extensions.contains(&extension.as_str()));
    let by_content = || {
        // Opening a pipe would wait for ever.
        let head = path.is_file().then(|| files::head(path, HEAD_BYTES))?.ok()?;
        KINDS
            .iter()
            .find(|kind| kind.signatures.iter().any(|start| head.starts_with(start)))
    };
    let kind = by_name.or_else(by_content)?;
    Some(format!("it seems to be {}; {}", kind.name, kind.advice))
}
