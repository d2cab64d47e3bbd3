//! The extensions that are read. A file that requires any other is refused.

pub const DRACO: &str = "KHR_draco_mesh_compression";
pub const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub const LIGHTS: &str = "KHR_lights_punctual";
pub const MESHOPT_EXT: &str = "EXT_meshopt_compression";
pub const MESHOPT_KHR: &str = "KHR_meshopt_compression";
pub const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
pub const TEXTURE_BASISU: &str = "KHR_texture_basisu";
pub const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
pub const TEXTURE_WEBP: &str = "EXT_texture_webp";
pub const VARIANTS: &str = "KHR_materials_variants";

const SUPPORTED: &[&str] = &[
    DRACO,
    INSTANCING,
    LIGHTS,
    MESHOPT_EXT,
    MESHOPT_KHR,
    SPECULAR_GLOSSINESS,
    TEXTURE_BASISU,
    TEXTURE_TRANSFORM,
    TEXTURE_WEBP,
    VARIANTS,
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    // These hold only credits, so nothing is lost by skipping them.
    "KHR_xmp",
    "KHR_xmp_json_ld",
];

pub fn is_supported(name: &str) -> bool {
    SUPPORTED.contains(&name)
}
