//! A scatter's table, with its model loaded and the names in it resolved.

use std::sync::{Arc, OnceLock};

use glam::DAffine3;

use super::{Graph, Kind};
use crate::{
    base::diagnostic::Diagnostics,
    flora::{BuiltIn, Species},
    import::model::NamedMaterial,
    load::{
        assets::Assets,
        material_override::MaterialOverrides,
        names::Contents,
        path::{self, Path},
    },
    scatter::{self, Corridors, Mask, MeshTop, Rules},
    snapshot::Instance,
    timeline::{Text, tables::ScatterTable, values::FilePath},
};

/// The default clump is so many times as wide as the distance between copies.
const SPACINGS_IN_CLUMP: f64 = 25.0;

/// So many copies may cover one point. No copy hides another that lies in the same place, so each costs a whole drawing.
const MAX_OVERLAP: f64 = 200.0;

pub struct Scatter {
    pub table: ScatterTable,
    /// Its name in ID mattes.
    pub label: Arc<str>,
    /// A terrain or an object.
    pub on: usize,
    /// The object that it copies.
    pub original: Option<usize>,
    pub rules: Rules,
    pub material_names: Vec<String>,
    pub material_overrides: MaterialOverrides,
    /// With an `original` it is made on first use, as is the top of an object that it is on. `None` if that draws nothing.
    pub cover: OnceLock<Option<scatter::Scatter>>,
    pub mesh_top: OnceLock<MeshTop>,
}

struct LoadedModel {
    species: Species,
    materials: Vec<NamedMaterial>,
}

impl Scatter {
    /// All other entities must be in the graph, with their flags set.
    pub fn new(
        name: &str,
        mut table: ScatterTable,
        graph: &Graph,
        assets: &mut Assets,
        problems: &mut Diagnostics,
    ) -> Option<Self> {
        check_keys(&table, problems);
        let on = find_ground(&table, graph, problems);
        let original = table.copy.as_ref().map(|name| find_original(name, graph, problems));
        let model = table.model.as_ref().map(|file| load_model(file, assets, problems));
        let on = on?;
        let rules = rules(&table, on, graph, assets, problems)?;
        let (original, model) = match (original, model) {
            (Some(original), _) => (Some(original?), None),
            (None, model) => (None, Some(model??)),
        };

        let materials = model.as_ref().map_or(&[][..], |model| &model.materials);
        let scatter = Self {
            material_names: materials.iter().map(|material| material.name.clone()).collect(),
            material_overrides: MaterialOverrides::new(&mut table.materials, materials, assets, problems),
            table,
            label: name.into(),
            on,
            original,
            rules,
            cover: OnceLock::new(),
            mesh_top: OnceLock::new(),
        };
        if let Some(model) = model {
            if scatter.is_too_dense(&model.species) {
                let message =
                    format!("more than the limit of {MAX_OVERLAP} copies would overlap; lower `density` or `scale`");
                problems.error(scatter.table.place.near("density"), message);
            }
            scatter.cover.get_or_init(|| Some(scatter.cover_of(model.species)));
        }
        Some(scatter)
    }

    fn is_too_dense(&self, species: &Species) -> bool {
        let size = species.bounds().size() * self.rules.mean_scale();
        self.table.density * size.x * size.z > MAX_OVERLAP
    }

    pub fn cover_of(&self, species: Species) -> scatter::Scatter {
        scatter::Scatter::new(species, self.label.clone(), self.table.variation as f32)
    }
}

fn check_keys(table: &ScatterTable, problems: &mut Diagnostics) {
    let place = &table.place;
    if place.lacks(&["model", "copy"]) {
        problems.error(&place.span, "a scatter needs `model` or `copy`");
    }
    if table.height[0] >= table.height[1] {
        problems.error(place.near("height"), "`height` is [lowest, highest]");
    }
    if table.scale[0] > table.scale[1] {
        problems.error(place.near("scale"), "`scale` is [least, greatest]");
    }
}

fn find_ground(table: &ScatterTable, graph: &Graph, problems: &mut Diagnostics) -> Option<usize> {
    let Some(name) = &table.on else {
        let terrains: Vec<usize> = graph.indices().filter(|&each| graph.terrain(each).is_some()).collect();
        if terrains.len() != 1 && !problems.has_errors() {
            problems.error(&table.place.span, "`on` is missing");
        }
        return terrains.first().copied();
    };
    let anchor = graph.names.resolve(name, problems)?;
    let entity = graph.entities.get(anchor.entity);
    let message = match entity.map(|entity| &entity.kind) {
        Some(Kind::Terrain(_)) => return Some(anchor.entity),
        Some(Kind::Unreadable) if problems.has_errors() => return None,
        Some(Kind::Object(_)) if entity?.moves => "a scatter lies only on an object that stands still",
        Some(Kind::Object(_)) if anchor.node.is_none() => return Some(anchor.entity),
        _ => "`on` takes a terrain or a whole object",
    };
    problems.error(&name.span, message);
    None
}

fn find_original(name: &Text, graph: &Graph, problems: &mut Diagnostics) -> Option<usize> {
    let anchor = graph.names.resolve(name, problems)?;
    match graph.entities.get(anchor.entity).map(|entity| &entity.kind) {
        Some(Kind::Object(_)) if anchor.node.is_none() => return Some(anchor.entity),
        Some(Kind::Unreadable) if problems.has_errors() => {}
        _ => problems.error(&name.span, "`copy` takes a whole object"),
    }
    None
}

fn load_model(file: &FilePath, assets: &mut Assets, problems: &mut Diagnostics) -> Option<LoadedModel> {
    if let Some(kind) = BuiltIn::named(&file.path) {
        let named = BuiltIn::MATERIAL_NAMES.into_iter().zip(kind.materials());
        return Some(LoadedModel {
            species: kind.species(),
            materials: named
                .map(|(name, material)| NamedMaterial::new(name, material))
                .collect(),
        });
    }
    let model = assets.model(file, problems)?;
    let instances: Vec<Instance> = model.instances(&model.skeleton.at_rest().matrices());
    let materials = model.materials.iter().map(|named| named.material.clone()).collect();
    let species = Species::of_instances(&instances, DAffine3::IDENTITY, materials);
    if species.is_none() {
        problems.error(&file.span, format!("{} has no meshes to scatter", file.path.display()));
    }
    Some(LoadedModel {
        species: species?,
        materials: model.materials.clone(),
    })
}

fn rules(
    table: &ScatterTable,
    on: usize,
    graph: &Graph,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) -> Option<Rules> {
    let paths = match &table.avoid {
        Some(names) => names
            .0
            .iter()
            .filter_map(|name| path::resolve(name, &graph.names, problems))
            .collect(),
        None => paths_on_ground(graph),
    };
    if let Some(span) = table
        .place
        .key("avoid_width")
        .filter(|_| paths.is_empty() && !problems.has_errors())
    {
        problems.error(span, "`avoid_width` means nothing without a path to `avoid`");
    }
    let mask = match (&table.mask, graph.terrain(on)) {
        (None, _) => None,
        (Some(list), Some(terrain)) => {
            let values = terrain.load_rasters(list, assets, problems)?;
            let full = values.range()?[1].max(1e-30);
            Some(Mask { values, full })
        }
        (Some(_), None) => {
            problems.error(table.place.near("mask"), "a `mask` lies only on a terrain");
            return None;
        }
    };
    let splines: Vec<_> = paths.iter().map(|path| &path.spline).collect();
    Some(Rules {
        seed: table.seed,
        density: table.density,
        heights: table.height,
        max_slope: libm::tan(table.max_slope.to_radians()),
        scale: table.scale,
        clumping: table.clumping,
        clump_size: table.clump_size.unwrap_or(SPACINGS_IN_CLUMP / table.density.sqrt()),
        turn: table.turn.to_radians(),
        mask,
        corridors: Corridors::new(&splines, table.avoid_width),
    })
}

/// Those that vehicles follow, and those that lines are draped along.
fn paths_on_ground(graph: &Graph) -> Vec<Arc<Path>> {
    let path_of = |entity: usize| match &graph.entities[entity].kind {
        Kind::Line(line) if line.table.on.is_some() => Some(line.path.clone()),
        Kind::Simulation { simulation, .. } => {
            let anchor = graph.names.find(&simulation.road()?.value).ok()??;
            match graph.names.contents(anchor.entity) {
                Contents::Path(path) => Some(path.clone()),
                _ => None,
            }
        }
        _ => None,
    };
    graph.indices().filter_map(path_of).collect()
}
