//! A terrain's table and its land.
//!
//! Unlike the other entities it is evaluated here and not in `eval`, because simulations are built on its height field.

use std::sync::Arc;

use glam::{DVec3, Vec3, Vec3Swizzles, Vec4};

use crate::{
    anim::clock::Now,
    base::diagnostic::Diagnostics,
    geo::{body::Body, map_grid::MapGrid},
    load::material_override::TEXTURE_KEYS,
    load::{
        assets::Assets, grid_land::LoadedGrid, imagery::Base, land::TerrainFiles, material_override, planet::Planet,
    },
    snapshot::{HeightField, Palette, material::Material},
    terrain::{cover::Cover, height_pyramid::HeightPyramid, land::Land, mosaic::Mosaic},
    timeline::{
        tables::{HeightsTable, PaletteName, TerrainTable},
        values::{OneOrMore, PathOr},
    },
};

/// Of ground that no image covers, where nothing else gives it a colour: a shape's default, and the Moon's mean.
const BARE_ALBEDO: f32 = 0.8;
const REGOLITH_ALBEDO: f32 = 0.14;

pub struct Terrain {
    table: TerrainTable,
    /// Its name in ID mattes.
    label: Arc<str>,
    land: Arc<Land>,
    /// If the land is one grid.
    grid: Option<LoadedGrid>,
    palette: Option<PaletteName>,
    is_regolith: bool,
}

impl Terrain {
    pub fn new(
        name: &str,
        table: TerrainTable,
        files: TerrainFiles,
        planet: Option<&Planet>,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        let grid = files.sole_grid().cloned();
        let mut land = files.into_land(&table, planet, assets, problems)?;
        if !table.exaggeration.varies() {
            land = land
                .exaggerated_mosaic(table.exaggeration.at(Now::both(0.0)))
                .unwrap_or(land);
        }
        let palette = choose_palette(&table, &land, problems);
        assets.contents.update(land.digest.as_bytes());
        Some(Self {
            table,
            label: name.into(),
            is_regolith: planet.is_some_and(|planet| planet.globe.body == Some(Body::Moon)),
            land: land.into(),
            grid,
            palette,
        })
    }

    /// Rasters of plain values, placed on it as its images are.
    pub fn load_rasters(
        &self,
        list: &OneOrMore<PathOr<HeightsTable>>,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Mosaic<HeightPyramid>> {
        let base = Base {
            chart: &self.land.chart,
            grid: self.grid.as_ref(),
        };
        let (mosaic, digest) = base.load_values(list, assets, problems)?;
        assets.contents.update(digest.as_bytes());
        Some(mosaic)
    }

    /// Where its heights lie, if they are one file that says so.
    pub fn map_grid(&self) -> Option<&MapGrid> {
        self.grid.as_ref()?.header.as_ref()?.grid.as_ref()
    }

    pub fn moves(&self) -> bool {
        self.table.position.varies() || self.table.exaggeration.varies()
    }

    pub fn position(&self, now: Now) -> DVec3 {
        self.table.position.at(now)
    }

    /// Where the land's own heights count from.
    fn land_origin(&self, now: Now) -> DVec3 {
        self.position(now) + DVec3::Y * self.land.datum()
    }

    /// A mosaic is tiled anew for each exaggeration, so that changes by frame and not within the shutter.
    pub fn land(&self, now: Now) -> Arc<Land> {
        let keys = &self.table.exaggeration;
        let keyed = keys
            .varies()
            .then(|| self.land.exaggerated_mosaic(keys.at(now.of_frame())));
        keyed.flatten().map_or(self.land.clone(), Arc::new)
    }

    /// The world's y on the surface, above or below a point of the world.
    pub fn surface(&self, point: DVec3, now: Now) -> f64 {
        let position = self.land_origin(now);
        position.y
            + self
                .land(now)
                .height((point - position).xz(), self.table.exaggeration.at(now))
    }

    /// Of a point of the world, along the local vertical.
    pub fn height_above(&self, point: DVec3, now: Now) -> f64 {
        self.land(now)
            .height_above(point, 0.0)
            .unwrap_or_else(|| point.y - self.surface(point, now))
    }

    /// Above or below a point of the world.
    pub fn has_ground_at(&self, point: DVec3, now: Now) -> bool {
        self.land.exists_at((point - self.position(now)).xz())
    }

    /// How far a point is under ground that is drawn, if it is.
    pub fn depth_of(&self, point: DVec3, now: Now) -> Option<f64> {
        let is_drawn = self.table.visible.is_on(now) && self.has_ground_at(point, now);
        is_drawn
            .then(|| -self.height_above(point, now))
            .filter(|&depth| depth > 0.0)
    }

    /// The world's y at its lowest point or, on a planet, that point's altitude.
    pub fn floor(&self, now: Now) -> f64 {
        self.land_origin(now).y + f64::from(self.land(now).lowest())
    }

    pub fn field_if_visible(&self, now: Now) -> Option<HeightField> {
        self.table.visible.is_on(now).then(|| self.field(now))
    }

    pub fn field(&self, now: Now) -> HeightField {
        // Tiles are coloured once, so a palette changes by frame and not within the shutter.
        let mut palette = self.palette_at(now.of_frame());
        let mut material = self.material(now);
        if let Palette::Plain(color) = &mut palette
            && self.land.imagery.is_none()
            && self.land.cover != Cover::default()
        {
            // Its colour goes under the snow and the soil, and not over them.
            *color *= self.material(now.of_frame()).color.truncate();
            material.color = Vec4::ONE;
        }
        HeightField {
            label: self.label.clone(),
            land: self.land(now),
            position: self.land_origin(now),
            exaggeration: if self.land.mosaic().is_some() {
                1.0
            } else {
                self.table.exaggeration.at(now)
            },
            palette,
            material: wetted(material, self.table.wetness.at(now) as f32),
            is_regolith: self.is_regolith,
        }
    }

    fn palette_at(&self, now: Now) -> Palette {
        match self.palette {
            None => Palette::Plain(Vec3::splat(self.bare_albedo())),
            Some(PaletteName::Altitude) => Palette::Altitude,
            Some(PaletteName::Mars) => Palette::Mars {
                dust: self.table.dust_color.at(now).0.as_vec3(),
                rock: self.table.rock_color.at(now).0.as_vec3(),
                slope_weight: self.table.slope_weight.at(now) as f32,
            },
        }
    }

    /// Whether its tiles have colours of their own, which the material's then only multiplies.
    fn is_colored(&self) -> bool {
        let land = &self.land;
        self.palette.is_some()
            || land.imagery.is_some()
            || !land.overlay.is_empty()
            || land.cover != Cover::default()
            || land.globe().is_some()
    }

    fn bare_albedo(&self) -> f32 {
        let has_own_color = self
            .table
            .material
            .as_ref()
            .is_some_and(|material| material.color.is_some());
        if has_own_color || !self.is_colored() {
            1.0
        } else if self.land.globe().is_some() {
            REGOLITH_ALBEDO
        } else {
            BARE_ALBEDO
        }
    }

    fn material(&self, now: Now) -> Material {
        let mut material = Material {
            roughness: 1.0,
            ..Material::default()
        };
        if self.is_colored() {
            material.color = Vec4::ONE;
        }
        if self.is_colored() && self.table.material.is_none() {
            material.specular = 0.0;
        }
        match &self.table.material {
            Some(table) => material_override::apply_keys(material, table, now),
            None => material,
        }
    }
}

/// Water in the pores traps light, and a film of it reflects.
fn wetted(dry: Material, wetness: f32) -> Material {
    const DARKENING: f32 = 0.5;
    const WET_ROUGHNESS: f32 = 0.38;
    Material {
        color: dry.color * Vec3::splat(1.0 - DARKENING * wetness).extend(1.0),
        roughness: dry.roughness + (WET_ROUGHNESS - dry.roughness).min(0.0) * wetness,
        specular: dry.specular.max(0.6 * wetness),
        ..dry
    }
}

fn choose_palette(table: &TerrainTable, land: &Land, problems: &mut Diagnostics) -> Option<PaletteName> {
    let imagery = land.imagery.as_deref();
    if imagery.is_some_and(|imagery| imagery.covers_all && !imagery.is_grey) {
        if let Some(span) = table.place.key("palette") {
            let message = "the image has colours of its own, which are shown in place of the palette's";
            problems.warning(span, message);
        }
        return None;
    }
    let default = match land.globe().map(|globe| globe.body) {
        _ if table.material.is_some() => None,
        Some(Some(Body::Mars)) => Some(PaletteName::Mars),
        Some(Some(Body::Earth)) if imagery.is_none_or(|imagery| !imagery.is_grey) => Some(PaletteName::Altitude),
        None if table.fractal.is_some() && imagery.is_none() => Some(PaletteName::Altitude),
        _ => None,
    };
    table.palette.or(default)
}

pub fn check_keys(table: &TerrainTable, has_planet: bool, problems: &mut Diagnostics) {
    let place = &table.place;
    if place.lacks(&["heights", "fractal"]) && (!has_planet || place.lacks(&["image"])) {
        problems.error(&place.span, "a terrain needs `heights` or `fractal`");
    }
    if let Some(span) = place.key("position").filter(|_| has_planet) {
        problems.error(
            span,
            "a terrain on a planet lies where its maps say, and has no `position`",
        );
    }
    if table.palette != Some(PaletteName::Mars) {
        for key in ["dust_color", "rock_color", "slope_weight"] {
            if let Some(span) = place.key(key) {
                problems.error(span, format!("`{key}` means nothing without `palette = \"mars\"`"));
            }
        }
    }
    if let Some(material) = &table.material {
        material_override::reject_preset(material, problems);
        let mut reject = |keys: &[&str], message: &str| {
            for span in keys.iter().filter_map(|key| material.place.key(key)) {
                problems.error(span, message);
            }
        };
        reject(
            &[TEXTURE_KEYS, &["texture_repeat", "wrap"]].concat(),
            "a terrain takes its picture from `image`",
        );
        reject(&["opacity", "transmission", "translucent"], "a terrain is opaque");
    }
}
