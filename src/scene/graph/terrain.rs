//! A terrain's table and its land.
//!
//! Unlike the other entities it is evaluated here and not in `eval`, because simulations are built on its height field.

use std::sync::Arc;

use glam::{DVec3, Vec3Swizzles, Vec4};

use crate::{
    anim::clock::Now,
    base::diagnostic::Diagnostics,
    load::material_override::TEXTURE_KEYS,
    load::{assets::Assets, land, material_override},
    snapshot::{HeightField, Palette, material::Material},
    terrain::land::Land,
    timeline::tables::{PaletteName, TerrainTable},
};

pub struct Terrain {
    table: TerrainTable,
    /// Its name in ID mattes.
    label: Arc<str>,
    land: Arc<Land>,
    palette: Option<PaletteName>,
}

impl Terrain {
    pub fn new(name: &str, table: TerrainTable, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Self> {
        check_keys(&table, problems);
        let land = land::load(&table, assets, problems)?;
        let palette = choose_palette(&table, &land, problems);
        assets.contents.update(land.digest.as_bytes());
        Some(Self {
            table,
            label: name.into(),
            land,
            palette,
        })
    }

    pub fn moves(&self) -> bool {
        self.table.position.varies() || self.table.exaggeration.varies()
    }

    pub fn position(&self, now: Now) -> DVec3 {
        self.table.position.at(now)
    }

    /// Where the land's own heights count from.
    fn land_origin(&self, now: Now) -> DVec3 {
        self.position(now) + DVec3::Y * self.land.datum
    }

    /// The world's y on the surface, above or below a point of the world.
    pub fn surface(&self, point: DVec3, now: Now) -> f64 {
        let position = self.land_origin(now);
        let height = self.land.height(self.land.place_of((point - position).xz()));
        position.y + self.land.exaggerated(height, self.table.exaggeration.at(now))
    }

    /// How far a point is under ground that is drawn, if it is.
    pub fn depth_of(&self, point: DVec3, now: Now) -> Option<f64> {
        let is_drawn = self.table.visible.is_on(now)
            && self
                .land
                .exists_at(self.land.place_of((point - self.position(now)).xz()));
        is_drawn
            .then(|| self.surface(point, now) - point.y)
            .filter(|&depth| depth > 0.0)
    }

    /// The world's y at its lowest point.
    pub fn floor(&self, now: Now) -> f64 {
        self.land_origin(now).y + f64::from(self.land.heights.lowest)
    }

    pub fn field_if_visible(&self, now: Now) -> Option<HeightField> {
        self.table.visible.is_on(now).then(|| self.field(now))
    }

    pub fn field(&self, now: Now) -> HeightField {
        HeightField {
            label: self.label.clone(),
            land: self.land.clone(),
            position: self.land_origin(now),
            exaggeration: self.table.exaggeration.at(now),
            // Tiles are coloured once, so a palette changes by frame and not within the shutter.
            palette: self.palette_at(now.of_frame()),
            material: self.material(now),
        }
    }

    fn palette_at(&self, now: Now) -> Palette {
        match self.palette {
            None => Palette::Plain,
            Some(PaletteName::Altitude) => Palette::Altitude,
            Some(PaletteName::Mars) => Palette::Mars {
                dust: self.table.dust_color.at(now).0.as_vec3(),
                rock: self.table.rock_color.at(now).0.as_vec3(),
                slope_weight: self.table.slope_weight.at(now) as f32,
            },
        }
    }

    fn material(&self, now: Now) -> Material {
        let has_palette = self.palette.is_some();
        let has_image = self.land.drape.is_some();
        let mut material = Material {
            roughness: 1.0,
            ..Material::default()
        };
        // The base colour multiplies the palette's or the image's.
        if has_palette || has_image {
            material.color = Vec4::ONE;
        }
        if has_palette || (has_image && self.table.material.is_none()) {
            material.specular = 0.0;
        }
        match &self.table.material {
            Some(table) => material_override::apply_keys(material, table, now),
            None => material,
        }
    }
}

fn choose_palette(table: &TerrainTable, land: &Land, problems: &mut Diagnostics) -> Option<PaletteName> {
    if land.drape.as_ref().is_some_and(|drape| !drape.is_grey) {
        if let Some(span) = table.place.key("palette") {
            let message = "the image has colours of its own, which are shown in place of the palette's";
            problems.warning(span, message);
        }
        return None;
    }
    let is_bare_fractal = table.fractal.is_some() && table.material.is_none() && land.drape.is_none();
    table.palette.or(is_bare_fractal.then_some(PaletteName::Altitude))
}

fn check_keys(table: &TerrainTable, problems: &mut Diagnostics) {
    let place = &table.place;
    if place.lacks(&["heights", "fractal"]) {
        problems.error(&place.span, "a terrain needs `heights` or `fractal`");
    }
    if table.palette != Some(PaletteName::Mars) {
        for key in ["dust_color", "rock_color", "slope_weight"] {
            if let Some(span) = place.key(key) {
                problems.error(span, format!("`{key}` means nothing without `palette = \"mars\"`"));
            }
        }
    }
    if let Some(material) = &table.material {
        let mut reject = |keys: &[&str], message: &str| {
            for span in keys.iter().filter_map(|key| material.place.key(key)) {
                problems.error(span, message);
            }
        };
        reject(
            &[TEXTURE_KEYS, &["texture_repeat", "wrap"]].concat(),
            "a terrain takes its picture from `image`",
        );
        reject(&["opacity", "transmission"], "a terrain is opaque");
    }
}
