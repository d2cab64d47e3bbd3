//! Builds the graph from a timeline's tables: declares each name, links the entities, then checks the whole.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};

use super::hand_over::first_parent;
use super::{
    Entity, Graph, Kind,
    bodies::RigidBodies,
    camera::Camera,
    dependencies,
    geo::GeoTrack,
    lamp::{self, Lamp},
    lighting::Lighting,
    limits,
    line::Line,
    mirror::Mirror,
    motion,
    object::Object,
    scatter::Scatter,
    terrain::{self, Terrain},
    wind::Winds,
};
use crate::{
    anim::clock::Now,
    base::diagnostic::Diagnostics,
    geo::{body::Geodetic, globe::Globe},
    load::{
        assets::Assets,
        land::{self, TerrainFiles},
        names::{Contents, Names},
        path,
        planet::{self, Planet},
    },
    sim,
    timeline::{
        Named, Text,
        tables::{
            CameraTable, CloudsTable, FogTable, Geo, LightKind, LightTable, LineTable, MirrorTable, ObjectTable,
            PathTable, PhysicsTable, PlanetTable, ScatterTable, SkyTable, TerrainTable,
        },
    },
};

/// The part of a timeline that the graph is built from.
pub struct Tables {
    pub objects: Named<ObjectTable>,
    pub cameras: Named<CameraTable>,
    pub paths: Named<PathTable>,
    pub lines: Named<LineTable>,
    pub scatters: Named<ScatterTable>,
    pub simulations: sim::Tables,
    pub lights: Named<LightTable>,
    pub terrains: Named<TerrainTable>,
    pub mirrors: Named<MirrorTable>,
    pub planet: Option<PlanetTable>,
    pub sky: Option<SkyTable>,
    pub clouds: Option<CloudsTable>,
    pub fog: Option<FogTable>,
    pub physics: PhysicsTable,
}

impl Graph {
    /// It builds all that it can, whatever the errors, so that one run reports them all.
    ///
    /// The order of the steps sets the entities' indices, and so the order in which they are drawn.
    pub fn new(mut tables: Tables, assets: &mut Assets, problems: &mut Diagnostics) -> Self {
        let has_terrain = !tables.terrains.0.is_empty();
        let mut builder = Builder::new(assets, problems);
        builder.add_objects(tables.objects);
        builder.add_terrains(tables.terrains, tables.planet);
        builder.add_mirrors(tables.mirrors);
        builder.add_simulations(tables.simulations.take_set_pieces());
        builder.add_paths(tables.paths);
        builder.add_simulations(tables.simulations);
        builder.add_lights_and_cameras(tables.lights, tables.cameras);
        builder.add_lines(tables.lines);
        let scatters = builder.reserve_scatters(tables.scatters);

        let Builder {
            names,
            unlinked,
            suns,
            planet,
            ..
        } = builder;
        let mut entities = link_hierarchy(unlinked, planet.as_ref().map(|planet| planet.globe), &names, problems);
        link_objects(&mut entities, &names, problems);
        let mut graph = Self {
            names,
            entities,
            lighting: Lighting::new(tables.sky, tables.fog, suns, planet.as_ref(), assets, problems),
            planet,
            winds: Winds::new(&tables.physics, tables.clouds.as_ref()),
            clouds: tables.clouds,
            physics: tables.physics,
            bodies: RigidBodies::default(),
        };

        let order = dependencies::topological_order(&graph, problems);
        propagate_flags(&mut graph, &order);
        graph.bodies = RigidBodies::new(&graph, &order, problems);
        fill_scatters(&mut graph, scatters, assets, problems);
        let totals = limits::check(&graph, problems);
        if !totals.has_lamps() && graph.planet.is_none() {
            graph.lighting.use_studio_if_dark();
        }
        if let Some(clouds) = graph.clouds.as_ref().filter(|_| graph.lighting.is_studio) {
            problems.error(&clouds.place.span, "clouds need a `[sky]` or a sun to light them");
        }
        check_ground(&graph, problems);
        if !has_terrain {
            reject_clearance(&graph, problems);
        }
        graph
    }
}

/// An entity's `parent`, `above` and `geo`, as they were written.
#[derive(Default)]
struct Links {
    parent: Option<Text>,
    above: Option<Text>,
    geo: Option<Geo>,
}

impl Links {
    fn new(parent: &Option<Text>, above: &Option<Text>, geo: &Option<Geo>) -> Self {
        Self {
            parent: parent.clone(),
            above: above.clone(),
            geo: geo.clone(),
        }
    }
}

/// An entity whose links wait until every name is declared.
struct Unlinked {
    links: Links,
    kind: Kind,
}

struct Builder<'a> {
    names: Names,
    /// In the order of `names`.
    unlinked: Vec<Unlinked>,
    /// Of every terrain's table, even one with an error.
    terrain_names: Vec<String>,
    suns: Vec<LightTable>,
    planet: Option<Planet>,
    assets: &'a mut Assets,
    problems: &'a mut Diagnostics,
}

impl<'a> Builder<'a> {
    fn new(assets: &'a mut Assets, problems: &'a mut Diagnostics) -> Self {
        Self {
            names: Names::default(),
            unlinked: Vec::new(),
            terrain_names: Vec::new(),
            suns: Vec::new(),
            planet: None,
            assets,
            problems,
        }
    }

    /// Declares a name and adds its entity, unless the name is taken.
    fn add(&mut self, name: &Text, contents: Contents, links: Option<Links>, kind: Option<Kind>) {
        if self.names.declare(name, contents, self.problems) {
            self.push(links, kind);
        }
    }

    /// Adds the entity of the earliest name that lacks one. `kind` is `None` if its table has an error.
    fn push(&mut self, links: Option<Links>, kind: Option<Kind>) {
        self.unlinked.push(Unlinked {
            links: links.unwrap_or_default(),
            kind: kind.unwrap_or(Kind::Unreadable),
        });
    }

    fn add_objects(&mut self, tables: Named<ObjectTable>) {
        for (name, table) in tables.0 {
            let links = table
                .as_ref()
                .map(|table| Links::new(&table.parent.as_ref().and_then(first_parent), &table.above, &table.geo));
            let object = table.and_then(|table| Object::new(&name.value, table, self.assets, self.problems));
            let contents = object.as_ref().map_or(Contents::Unreadable, Object::contents);
            self.add(&name, contents, links, object.map(Box::new).map(Kind::Object));
        }
    }

    /// The planet is made here too, as the terrains' files may give its origin.
    fn add_terrains(&mut self, tables: Named<TerrainTable>, planet: Option<PlanetTable>) {
        let ellipsoid = planet.as_ref().map(planet::ellipsoid_of);
        let mut open = |table: &TerrainTable| {
            terrain::check_keys(table, ellipsoid.is_some(), self.problems);
            TerrainFiles::open(table, ellipsoid, self.assets, self.problems)
        };
        let all_files: Vec<Option<TerrainFiles>> = tables.0.iter().map(|(_, table)| open(table.as_ref()?)).collect();
        self.planet = planet.map(|table| {
            let finest = land::finest_layer(all_files.iter().flatten().flat_map(TerrainFiles::grids).collect());
            let middle = finest.first().and_then(|grid| grid.lon_lat(grid.middle()));
            Planet::new(table, middle, self.problems)
        });
        for ((name, table), files) in tables.0.into_iter().zip(all_files) {
            self.terrain_names.push(name.value.clone());
            let build = |(table, files)| {
                Terrain::new(
                    &name.value,
                    table,
                    files,
                    self.planet.as_ref(),
                    self.assets,
                    self.problems,
                )
            };
            let terrain = table.zip(files).and_then(build);
            self.add(&name, Contents::Nothing, None, terrain.map(Box::new).map(Kind::Terrain));
        }
    }

    fn add_mirrors(&mut self, tables: Named<MirrorTable>) {
        for (name, table) in tables.0 {
            let links = table
                .as_ref()
                .map(|table| Links::new(&table.parent, &table.above, &table.geo));
            let mirror = table.map(|table| Mirror::new(&name.value, table, self.assets));
            self.add(&name, Contents::Nothing, links, mirror.map(Box::new).map(Kind::Mirror));
        }
    }

    fn add_paths(&mut self, tables: Named<PathTable>) {
        for (name, table) in tables.0 {
            let globe = self.planet.as_ref().map(|planet| planet.globe);
            let world = path::World {
                globe,
                ground: &|point| ground_altitude(&self.unlinked, globe, point),
            };
            let path = table.and_then(|table| path::load(&table, &world, self.assets, self.problems));
            let contents = path.map_or(Contents::Unreadable, Contents::Path);
            self.add(&name, contents, None, Some(Kind::Path));
        }
    }

    fn add_lines(&mut self, tables: Named<LineTable>) {
        for (name, table) in tables.0 {
            let links = table.as_ref().map(|table| Links::new(&None, &table.on, &None));
            let line = table.and_then(|table| Line::new(&name.value, table, &self.names, self.problems));
            self.add(&name, Contents::Nothing, links, line.map(Box::new).map(Kind::Line));
        }
    }

    /// A scatter looks at the whole graph, so it only takes its place here. Returns the tables whose names were free.
    fn reserve_scatters(&mut self, tables: Named<ScatterTable>) -> Named<ScatterTable> {
        let tables = self.declare_all(tables);
        for _ in &tables.0 {
            self.push(None, None);
        }
        tables
    }

    /// A simulation can refer only to what has been added before it.
    fn add_simulations(&mut self, tables: sim::Tables) {
        let all_built = tables.build(&mut self.simulation_context());
        for built in all_built {
            let contents = match &built.simulation {
                _ if built.is_set_piece => Contents::Nothing,
                Some(simulation) => Contents::Nodes(simulation.nodes()),
                None => Contents::Unreadable,
            };
            let attachment = built.simulation.as_ref().and_then(|simulation| simulation.attachment());
            let links = attachment.map(|attachment| Links::new(&attachment.parent, &attachment.above, &attachment.geo));
            let inputs = built.inputs;
            let kind = built
                .simulation
                .map(|simulation| Kind::Simulation { simulation, inputs });
            self.add(&built.name, contents, links, kind);
        }
    }

    fn simulation_context(&mut self) -> sim::BuildContext<'_> {
        let mut terrains = Vec::new();
        let mut fields = BTreeMap::new();
        for (entity, unlinked) in self.unlinked.iter().enumerate() {
            if self.terrain_names.iter().any(|name| name == self.names.name(entity)) {
                terrains.push(entity);
            }
            if let Kind::Terrain(terrain) = &unlinked.kind {
                fields.insert(entity, terrain.field(Now::both(0.0)));
            }
        }
        sim::BuildContext {
            names: &self.names,
            terrains,
            fields,
            assets: self.assets,
            problems: self.problems,
        }
    }

    /// A lamp or a camera may name any other, so all are declared before one is built.
    fn add_lights_and_cameras(&mut self, lights: Named<LightTable>, cameras: Named<CameraTable>) {
        let lights = self.declare_all(lights);
        let cameras = self.declare_all(cameras);
        for (name, table) in lights.0 {
            let links = table
                .as_ref()
                .map(|table| Links::new(&table.parent, &table.above, &table.geo));
            let light = table.and_then(|table| self.build_light(&name.value, table));
            self.push(links, light);
        }
        for (_, table) in cameras.0 {
            let links = table
                .as_ref()
                .map(|table| Links::new(&table.parent, &table.above, &table.geo));
            let camera = table.and_then(|table| Camera::new(table, &self.names, self.assets, self.problems));
            self.push(links, camera.map(Box::new).map(Kind::Camera));
        }
    }

    /// Returns the tables whose names were free.
    fn declare_all<T>(&mut self, mut tables: Named<T>) -> Named<T> {
        tables
            .0
            .retain(|(name, _)| self.names.declare(name, Contents::Nothing, self.problems));
        tables
    }

    fn build_light(&mut self, name: &str, table: LightTable) -> Option<Kind> {
        lamp::check_keys(&table, self.problems);
        if table.kind == LightKind::Sun {
            self.suns.push(table);
            return Some(Kind::Sun(self.suns.len() - 1));
        }
        let lamp = Lamp::new(name, table, &self.names, self.assets, self.problems)?;
        Some(Kind::Lamp(Box::new(lamp)))
    }
}

/// Of a planet's highest terrain at time 0, below a point of the world. With none, it is 0.
fn ground_altitude(entities: &[Unlinked], globe: Option<Globe>, point: DVec3) -> f64 {
    let altitude = |entity: &Unlinked| match &entity.kind {
        Kind::Terrain(terrain) => Some(globe?.geodetic(point).altitude - terrain.height_above(point, Now::both(0.0))),
        _ => None,
    };
    entities.iter().filter_map(altitude).reduce(f64::max).unwrap_or(0.0)
}

fn link_geo(
    links: &Links,
    entities: &[Unlinked],
    globe: Option<Globe>,
    problems: &mut Diagnostics,
) -> Option<GeoTrack> {
    let geo = links.geo.as_ref()?;
    let Some(globe) = globe else {
        problems.error(&geo.span, "`geo` means nothing without a `[planet]`");
        return None;
    };
    let ground = |lon_lat: DVec2| match links.above {
        Some(_) => 0.0,
        None => ground_altitude(entities, Some(globe), globe.point(Geodetic::new(lon_lat, 0.0))),
    };
    Some(GeoTrack::new(geo.keys.clone(), globe, ground))
}

/// Resolves each entity's `above`, `parent` and `geo`, and lists each one's children.
fn link_hierarchy(
    unlinked: Vec<Unlinked>,
    globe: Option<Globe>,
    names: &Names,
    problems: &mut Diagnostics,
) -> Vec<Entity> {
    let may_be_terrain: Vec<bool> = unlinked
        .iter()
        .map(|entity| matches!(entity.kind, Kind::Terrain(_) | Kind::Unreadable))
        .collect();
    let mut entities = Vec::new();
    let tracks: Vec<Option<GeoTrack>> = unlinked
        .iter()
        .map(|entity| link_geo(&entity.links, &unlinked, globe, problems))
        .collect();
    for (Unlinked { links, kind }, geo) in unlinked.into_iter().zip(tracks) {
        let above = links
            .above
            .and_then(|name| resolve_terrain(&name, &may_be_terrain, names, problems));
        let parent = links.parent.and_then(|name| names.resolve(&name, problems));
        entities.push(Entity {
            parent,
            above,
            geo,
            kind,
            children: Vec::new(),
            is_in_grid: false,
            moves: false,
        });
    }
    for child in 0..entities.len() {
        if let Some(parent) = entities[child].parent {
            entities[parent.entity].children.push(child);
        }
    }
    entities
}

fn resolve_terrain(name: &Text, may_be_terrain: &[bool], names: &Names, problems: &mut Diagnostics) -> Option<usize> {
    let entity = names.resolve(name, problems)?.entity;
    if !may_be_terrain[entity] {
        problems.error(&name.span, format!("`{}` is not a terrain", name.value));
        return None;
    }
    Some(entity)
}

fn link_objects(entities: &mut [Entity], names: &Names, problems: &mut Diagnostics) {
    for entity in entities {
        if let Kind::Object(object) = &mut entity.kind {
            object.link(names, problems);
        }
    }
}

/// Sets the flags that an entity inherits. `order` has each entity after those that it depends on.
fn propagate_flags(graph: &mut Graph, order: &[usize]) {
    for &entity in order {
        if let Some(parent) = graph.entities[entity].parent {
            graph.entities[entity].is_in_grid =
                graph.entities[parent.entity].is_in_grid || graph.grid(parent.entity).is_some();
        }
        graph.entities[entity].moves = motion::ever_moves(graph, entity);
    }
}

/// They are the last entities.
fn fill_scatters(graph: &mut Graph, tables: Named<ScatterTable>, assets: &mut Assets, problems: &mut Diagnostics) {
    let first = graph.entities.len() - tables.0.len();
    let build =
        |(name, table): (Text, Option<ScatterTable>)| Scatter::new(&name.value, table?, graph, assets, problems);
    let scatters: Vec<Option<Scatter>> = tables.0.into_iter().map(build).collect();
    for (entity, scatter) in graph.entities[first..].iter_mut().zip(scatters) {
        entity.kind = scatter.map_or(Kind::Unreadable, |scatter| Kind::Scatter(scatter.into()));
    }
}

fn check_ground(graph: &Graph, problems: &mut Diagnostics) {
    let may_be_ground = |&entity: &usize| {
        let kind = &graph.entities[entity].kind;
        matches!(kind, Kind::Object(_) | Kind::Terrain(_) | Kind::Unreadable)
    };
    for object in graph.indices().filter_map(|entity| graph.object(entity)) {
        if let Some(ik) = &object.ik
            && let Some(feet) = &ik.foot_placement
            && !feet.ground.iter().all(may_be_ground)
        {
            problems.error(object.table.place.near("ground"), "`ground` takes terrains and objects");
        }
    }
}

fn reject_clearance(graph: &Graph, problems: &mut Diagnostics) {
    for camera in graph.indices().filter_map(|entity| graph.camera(entity)) {
        if let Some(span) = camera.table.place.key("clearance") {
            problems.error(span, "`clearance` means nothing without a terrain");
        }
    }
}
