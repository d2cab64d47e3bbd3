//! A terrain's `color_by` and `tint`.

use super::{assets::Assets, features, imagery::Base};
use crate::{
    base::{
        diagnostic::Diagnostics,
        digest::{self, Digest},
    },
    geo::map_grid::Map,
    terrain::{
        chart::Chart,
        mosaic::placement::Placement,
        overlay::{Area, ColorBy, Field, Overlay, Tint},
        polygon::Polygon,
    },
    timeline::tables::{ColorByTable, FieldName, TerrainTable, TintTable},
};

/// Degrees.
const DEFAULT_SLOPES: [f64; 2] = [0.0, 45.0];

pub struct LoadedOverlay {
    pub overlay: Overlay,
    pub digests: Vec<Digest>,
}

/// `heights` are the land's lowest and highest. It leaves out each part that has an error.
pub fn load(
    table: &TerrainTable,
    base: Base<'_>,
    heights: [f64; 2],
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> LoadedOverlay {
    let mut loaded = LoadedOverlay {
        overlay: Overlay::default(),
        digests: Vec::new(),
    };
    if let Some(color_by) = &table.color_by {
        loaded.add_color_by(color_by, base, heights, assets, problems);
    }
    for tint in table.tint.iter().flat_map(|list| &list.0) {
        loaded.add_tint(tint, base.chart, assets, problems);
    }
    loaded
}

impl LoadedOverlay {
    fn add_color_by(
        &mut self,
        table: &ColorByTable,
        base: Base<'_>,
        heights: [f64; 2],
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<()> {
        if table.range.is_some_and(|[low, high]| low == high) {
            problems.error(table.place.near("range"), "the two ends of `range` are the same");
        }
        let (field, own_range) = match (&table.file, table.field) {
            (None, None | Some(FieldName::Height)) => (Field::Height, heights),
            (None, Some(FieldName::Slope)) => (Field::Slope, DEFAULT_SLOPES),
            (Some(_), Some(_)) => {
                problems.error(table.place.near("file"), "`file` cannot be given together with `field`");
                return None;
            }
            (Some(list), None) => {
                let (mosaic, digest) = base.load_values(list, assets, problems)?;
                self.digests.push(digest);
                let range = mosaic.range()?;
                (Field::Raster(mosaic), range)
            }
        };
        let range = table
            .range
            .unwrap_or([own_range[0], own_range[1].max(own_range[0] + 1e-6)]);
        self.digests.push(digest::of_data(&(table.field, table.map, range)));
        self.overlay.color_by = Some(ColorBy {
            field,
            map: table.map,
            range,
        });
        Some(())
    }

    fn add_tint(
        &mut self,
        table: &TintTable,
        chart: &Chart,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<()> {
        if matches!(chart, Chart::Plane(plane) if plane.grid.map == Map::Unknown) {
            problems.error(
                &table.file.span,
                "the heights have no latitudes and longitudes to place polygons by",
            );
            return None;
        }
        let route = assets.route(&table.file, problems)?;
        let features = features::select(&route, &table.r#where, problems)?;
        let polygons: Vec<_> = features.iter().flat_map(|feature| &feature.polygons).collect();
        let area = |polygon: Polygon| Area {
            placement: Placement::new(polygon.grid.clone(), chart),
            polygon,
        };
        let areas: Vec<Area> = polygons
            .iter()
            .filter_map(|rings| Polygon::new(rings))
            .map(area)
            .collect();
        if areas.is_empty() {
            problems.error(
                &table.file.span,
                format!("{} has no such polygon", table.file.path.display()),
            );
            return None;
        }
        let color = (table.color.0.extend(1.0) * table.opacity).as_vec4();
        self.digests.push(digest::of_data(&(polygons, color)));
        self.overlay.tints.push(Tint { areas, color });
        Some(())
    }
}
