//! `[grade]`, with its LUT loaded.

use std::sync::Arc;

use crate::{
    anim::{clock::Now, keys::Keys},
    base::diagnostic::Diagnostics,
    develop::grade::{Grade, GradeLut},
    import::cube,
    load::assets::Assets,
    snapshot::lut::Lut,
    timeline::{tables::GradeTable, values::Channels},
};

pub struct KeyedGrade {
    table: GradeTable,
    lut: Option<Arc<Lut>>,
}

impl KeyedGrade {
    pub fn new(table: GradeTable, assets: &mut Assets, problems: &mut Diagnostics) -> Self {
        table.place.require(&["lut_strength"], &["lut"], problems);
        let lut = table
            .lut
            .as_ref()
            .and_then(|file| assets.load(file, cube::load, problems));
        Self { table, lut }
    }

    /// These have no meaning in a picture with no middle.
    pub fn warn_of_equirectangular(&self, problems: &mut Diagnostics) {
        for key in ["vignette", "fringing", "flare"] {
            if let Some(span) = self.table.place.key(key) {
                problems.warning(span, format!("`{key}` has no effect on an equirectangular picture"));
            }
        }
    }

    pub fn at(&self, now: Now) -> Grade {
        let table = &self.table;
        let number = |keys: &Keys<f64>| keys.at(now) as f32;
        let channels = |keys: &Keys<Channels>| keys.at(now).0.as_vec3();
        Grade {
            exposure: number(&table.exposure),
            temperature: number(&table.temperature),
            tint: number(&table.tint),
            contrast: number(&table.contrast),
            saturation: number(&table.saturation),
            lift: channels(&table.lift),
            gamma: channels(&table.gamma),
            gain: channels(&table.gain),
            lut: self.lut.as_ref().map(|lut| GradeLut {
                digest: lut.digest.clone(),
                strength: number(&table.lut_strength),
                table: Some(lut.clone()),
            }),
            vignette: number(&table.vignette),
            fringing: number(&table.fringing),
            flare: number(&table.flare),
            streaks: number(&table.streaks),
            grain: number(&table.grain),
        }
    }
}
