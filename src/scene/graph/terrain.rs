//! A terrain's table, made into land, and where that land stands at each time.

use std::sync::Arc;

use glam::{DVec3, Vec3Swizzles, Vec4};

use crate::{
    anim::clock::Now,
    base::diagnostic::Diagnostics,
    load::{assets::Assets, land, material_override::restyled},
    snapshot::{HeightField, Palette, material::Material},
    terrain::land::Land,
    timeline::tables::{PaletteName, TerrainTable},
};

pub struct Terrain {
    table: TerrainTable,
    label: Arc<str>,
    land: Arc<Land>,
    palette: Option<PaletteName>,
}

impl Terrain {
    pub fn new(name: &str, table: TerrainTable, assets: &mut Assets, problems: &mut Diagnostics) -> Option<Self> {
        check_keys(&table, problems);
        let land = land::load(&table, assets, problems)?;
        let is_colored = land.drape.as_ref().is_some_and(|drape| !drape.is_grey);
        if let Some(span) = table.place.key("palette").filter(|_| is_colored) {
            problems.warning(
                span,
                "the image has colours of its own, which are shown in place of the palette's",
            );
        }
        let is_bare_fractal = table.fractal.is_some() && table.material.is_none() && land.drape.is_none();
        let palette = table
            .palette
            .or(is_bare_fractal.then_some(PaletteName::Altitude))
            .filter(|_| !is_colored);
        assets.contents.update(land.digest.as_bytes());
        Some(Self {
            land,
            label: name.into(),
            palette,
            table,
        })
    }

    pub fn position(&self, now: Now) -> DVec3 {
        self.table.position.at(now)
    }

    /// The world's y on the surface, above or below a point of the world.
    pub fn surface(&self, point: DVec3, now: Now) -> f64 {
        let position = self.position(now);
        let height = self.land.height(self.land.place_of((point - position).xz()));
        position.y + self.land.exaggerated(height, self.table.exaggeration.at(now))
    }

    pub fn moves(&self) -> bool {
        self.table.position.varies() || self.table.exaggeration.varies()
    }

    /// The world's y at its lowest point.
    pub fn floor(&self, now: Now) -> f64 {
        self.position(now).y + f64::from(self.land.heights.lowest)
    }

    pub fn draw(&self, now: Now) -> Option<HeightField> {
        self.table.visible.is_on(now).then(|| self.field(now))
    }

    pub fn field(&self, now: Now) -> HeightField {
        // Tiles are coloured once, so a palette changes by frame and not within the shutter.
        let (table, frame) = (&self.table, now.of_frame());
        let palette = match self.palette {
            None => Palette::Plain,
            Some(PaletteName::Altitude) => Palette::Altitude,
            Some(PaletteName::Mars) => Palette::Mars {
                dust: table.dust_color.at(frame).0.as_vec3(),
                rock: table.rock_color.at(frame).0.as_vec3(),
                slope_weight: table.slope_weight.at(frame) as f32,
            },
        };
        let plain = Material {
            roughness: 1.0,
            ..Material::default()
        };
        let material = match (self.palette, &self.land.drape) {
            (None, None) => plain,
            (None, Some(_)) if table.material.is_some() => Material {
                color: Vec4::ONE,
                ..plain
            },
            _ => Material {
                color: Vec4::ONE,
                specular: 0.0,
                ..plain
            },
        };
        HeightField {
            label: self.label.clone(),
            land: self.land.clone(),
            position: self.position(now),
            exaggeration: table.exaggeration.at(now),
            palette,
            material: table
                .material
                .as_ref()
                .map_or(material.clone(), |style| restyled(material, style, now)),
        }
    }
}

fn check_keys(table: &TerrainTable, problems: &mut Diagnostics) {
    let place = &table.place;
    if place.lacks(&["heights", "fractal"]) {
        problems.error(&place.span, "a terrain needs `heights` or `fractal`");
    }
    for key in ["dust_color", "rock_color", "slope_weight"]
        .into_iter()
        .filter(|_| table.palette != Some(PaletteName::Mars))
    {
        place
            .key(key)
            .inspect(|span| problems.error(span, format!("`{key}` means nothing without `palette = \"mars\"`")));
    }
    for span in ["texture", "texture_repeat"]
        .into_iter()
        .filter_map(|key| table.material.as_ref()?.place.key(key))
    {
        problems.error(span, "a terrain takes its picture from `image`");
    }
    for span in ["opacity", "transmission"]
        .into_iter()
        .filter_map(|key| table.material.as_ref()?.place.key(key))
    {
        problems.error(span, "a terrain is opaque");
    }
}
