//! The pipeline key of every pass that reads `Lighting`.

use crate::render::gpu::pipeline::Override;

macro_rules! features {
    ($($field:ident: $type:ty = $constant:literal,)*) => {
        /// Each field is an `override` constant of features.wgsl, which says what it means.
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub struct LightingFeatures {
            $(pub $field: $type,)*
        }

        impl LightingFeatures {
            pub fn overrides(self) -> Vec<Override> {
                vec![$(($constant, self.$field.into())),*]
            }
        }
    };
}

features! {
    is_first_group: bool = "IS_FIRST_GROUP",
    has_sun: bool = "HAS_SUN",
    soft_sun_shadows: bool = "SOFT_SUN_SHADOWS",
    has_few_cascades: bool = "HAS_FEW_CASCADES",
    lamp_count: u8 = "LAMP_COUNT",
    soft_lamp_shadows: bool = "SOFT_LAMP_SHADOWS",
    has_profiles: bool = "HAS_PROFILES",
    tint_count: u8 = "TINT_COUNT",
    has_panorama: bool = "HAS_PANORAMA",
    has_backdrop: bool = "HAS_BACKDROP",
    has_atmosphere: bool = "HAS_ATMOSPHERE",
    has_planet: bool = "HAS_PLANET",
    has_regolith: bool = "HAS_REGOLITH",
    has_clouds: bool = "HAS_CLOUDS",
    has_smoke: bool = "HAS_SMOKE",
    has_fog: bool = "HAS_FOG",
    has_fog_banks: bool = "HAS_FOG_BANKS",
    dims_lights: bool = "DIMS_LIGHTS",
    has_indirect: bool = "HAS_INDIRECT",
    has_shares: bool = "HAS_SHARES",
    has_leaves: bool = "HAS_LEAVES",
    has_catcher: bool = "HAS_CATCHER",
    traces_smooth_lobes: bool = "TRACES_SMOOTH_LOBES",
    traces_thin_walls: bool = "TRACES_THIN_WALLS",
    has_emission: bool = "HAS_EMISSION",
    has_layers: bool = "HAS_LAYERS",
    has_transmission: bool = "HAS_TRANSMISSION",
    has_translucency: bool = "HAS_TRANSLUCENCY",
    has_liquid: bool = "HAS_LIQUID",
    has_lake: bool = "HAS_LAKE",
    has_caustics: bool = "HAS_CAUSTICS",
    is_submerged: bool = "IS_SUBMERGED",
    is_reflected: bool = "IS_REFLECTED",
    is_background: bool = "IS_BACKGROUND",
    hides_sky: bool = "HIDES_SKY",
    shows_normals: bool = "SHOWS_NORMALS",
}
