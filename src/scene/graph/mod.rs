//! The scene graph: every named thing, and what each depends on.

pub mod actor;
pub mod camera;
pub mod clip_binding;
pub mod ik;
pub mod lamp;
pub mod lighting;
pub mod mirror;
pub mod object;
pub mod target;
pub mod terrain;

use std::{collections::BTreeMap, sync::Arc};

use self::{camera::Camera, lamp::Lamp, lighting::Lighting, mirror::Mirror, object::Object, terrain::Terrain};
use super::eval::instancing;
use crate::{
    anim::clock::Now,
    base::diagnostic::{Diagnostic, Diagnostics},
    load::{
        assets::Assets,
        follow,
        names::{Anchor, Contents, Names},
    },
    sim::{self, Simulation},
    timeline::{
        Named, SimulationInputs, Text,
        tables::{
            CameraTable, FogTable, GridTable, LightKind, LightTable, MirrorTable, ObjectTable, PathTable, PhysicsTable,
            SkyTable, TerrainTable,
        },
    },
};

/// Placing a thing recurses through what it depends on, so this bounds the stack.
const LONGEST_CHAIN: usize = 256;

pub struct Graph {
    pub names: Names,
    /// In the order of `names`.
    pub entities: Vec<Entity>,
    pub lighting: Lighting,
    pub physics: PhysicsTable,
}

pub struct Entity {
    pub parent: Option<Anchor>,
    /// The terrain that its y counts from.
    pub above: Option<usize>,
    pub kind: Kind,
    pub children: Vec<usize>,
    /// Whether a grid above it draws it.
    is_in_grid: bool,
    /// Whether the timeline ever moves it, or shows and hides it.
    pub moves: bool,
}

pub enum Kind {
    Object(Box<Object>),
    Camera(Box<Camera>),
    Terrain(Box<Terrain>),
    Mirror(Box<Mirror>),
    Lamp(Box<Lamp>),
    /// An index into the lighting's suns.
    Sun(usize),
    Path,
    Simulation {
        simulation: Arc<dyn Simulation>,
        inputs: SimulationInputs,
    },
    /// Holds the place of a table with a problem, while the others are checked.
    Unreadable,
}

pub struct Tables {
    pub objects: Named<ObjectTable>,
    pub cameras: Named<CameraTable>,
    pub paths: Named<PathTable>,
    pub simulations: sim::Tables,
    pub lights: Named<LightTable>,
    pub terrains: Named<TerrainTable>,
    pub mirrors: Named<MirrorTable>,
    pub sky: Option<SkyTable>,
    pub fog: Option<FogTable>,
    pub physics: PhysicsTable,
}

impl Graph {
    pub fn new(tables: Tables, assets: &mut Assets, problems: &mut Diagnostics) -> Self {
        let (mut names, has_terrain) = (Names::default(), !tables.terrains.0.is_empty());
        let terrain_names: Vec<String> = tables.terrains.0.iter().map(|(name, _)| name.value.clone()).collect();
        let mut declared: Vec<([Option<Text>; 2], Kind)> = Vec::new();
        for (name, table) in tables.objects.0 {
            let carriers = table
                .as_ref()
                .map_or([None, None], |table| [table.parent.clone(), table.above.clone()]);
            let object = table.and_then(|table| Object::new(&name.value, table, assets, problems));
            let contents = object.as_ref().map_or(Contents::Unreadable, Object::contents);
            if names.declare(&name, contents, problems) {
                declared.push((
                    carriers,
                    object.map_or(Kind::Unreadable, |object| Kind::Object(object.into())),
                ));
            }
        }
        for (name, table) in tables.terrains.0 {
            let terrain = table.and_then(|table| Terrain::new(&name.value, table, assets, problems));
            if names.declare(&name, Contents::Nothing, problems) {
                declared.push((
                    [None, None],
                    terrain.map_or(Kind::Unreadable, |terrain| Kind::Terrain(terrain.into())),
                ));
            }
        }
        for (name, table) in tables.mirrors.0 {
            let carriers = table
                .as_ref()
                .map_or([None, None], |table| [table.parent.clone(), table.above.clone()]);
            let mirror = table.map(|table| Kind::Mirror(Mirror::new(&name.value, table, assets).into()));
            if names.declare(&name, Contents::Nothing, problems) {
                declared.push((carriers, mirror.unwrap_or(Kind::Unreadable)));
            }
        }
        let mut simulations = tables.simulations;
        let set_pieces = simulations.take_set_pieces();
        declare_simulations(set_pieces, &terrain_names, &mut names, &mut declared, assets, problems);
        for (name, table) in tables.paths.0 {
            let path = table.and_then(|table| follow::path(&table, problems));
            if names.declare(&name, path.map_or(Contents::Unreadable, Contents::Path), problems) {
                declared.push(([None, None], Kind::Path));
            }
        }
        declare_simulations(simulations, &terrain_names, &mut names, &mut declared, assets, problems);
        // A lamp or a camera may name any other, so all are declared before one is built.
        let (mut lights, mut cameras, mut suns) = (tables.lights.0, tables.cameras.0, Vec::new());
        lights.retain(|(name, _)| names.declare(name, Contents::Nothing, problems));
        cameras.retain(|(name, _)| names.declare(name, Contents::Nothing, problems));
        for (_, table) in lights {
            let carriers = table
                .as_ref()
                .map_or([None, None], |table| [table.parent.clone(), table.above.clone()]);
            let kind = table
                .inspect(|table| lamp::check_keys(table, problems))
                .and_then(|table| match table.kind {
                    LightKind::Sun => {
                        suns.push(table);
                        Some(Kind::Sun(suns.len() - 1))
                    }
                    _ => Lamp::new(table, &names, problems).map(|lamp| Kind::Lamp(lamp.into())),
                });
            declared.push((carriers, kind.unwrap_or(Kind::Unreadable)));
        }
        for (_, table) in cameras {
            let carriers = table
                .as_ref()
                .map_or([None, None], |table| [table.parent.clone(), table.above.clone()]);
            let camera = table.and_then(|table| Camera::new(table, &names, problems));
            declared.push((
                carriers,
                camera.map_or(Kind::Unreadable, |camera| Kind::Camera(camera.into())),
            ));
        }
        let may_be_terrain: Vec<bool> = declared
            .iter()
            .map(|(_, kind)| matches!(kind, Kind::Terrain(_) | Kind::Unreadable))
            .collect();
        let entity = |([parent, above], kind): ([Option<Text>; 2], Kind)| {
            let above = above.and_then(|name| {
                let entity = names.resolve(&name, problems)?.entity;
                may_be_terrain[entity].then_some(entity).or_else(|| {
                    problems.error(&name.span, format!("`{}` is not a terrain", name.value));
                    None
                })
            });
            Entity {
                parent: parent.and_then(|name| names.resolve(&name, problems)),
                above,
                kind,
                children: Vec::new(),
                is_in_grid: false,
                moves: false,
            }
        };
        let mut entities: Vec<Entity> = declared.into_iter().map(entity).collect();
        for index in 0..entities.len() {
            entities[index]
                .parent
                .inspect(|parent| entities[parent.entity].children.push(index));
            if let Kind::Object(object) = &mut entities[index].kind {
                object.link(&names, problems);
            }
        }

        let lighting = Lighting::new(tables.sky, tables.fog, suns, assets, problems);
        let mut graph = Self {
            names,
            entities,
            lighting,
            physics: tables.physics,
        };
        for entity in graph.order_by_dependency(problems) {
            let parent = graph.entities[entity].parent.map(|parent| parent.entity);
            graph.entities[entity].is_in_grid =
                parent.is_some_and(|parent| graph.entities[parent].is_in_grid || graph.grid(parent).is_some());
            graph.entities[entity].moves = graph.ever_moves(entity);
        }
        if !instancing::check(&graph, problems) {
            graph.lighting.use_studio_if_dark();
        }
        for object in (0..graph.entities.len()).filter_map(|entity| graph.object(entity)) {
            let is_ground = |&entity: &usize| {
                matches!(
                    graph.entities[entity].kind,
                    Kind::Object(_) | Kind::Terrain(_) | Kind::Unreadable
                )
            };
            if object
                .posing
                .as_ref()
                .is_some_and(|posing| !posing.ground().iter().all(is_ground))
            {
                problems.error(object.table.place.near("ground"), "`ground` takes terrains and objects");
            }
        }
        for camera in (0..graph.entities.len())
            .filter_map(|entity| graph.camera(entity))
            .filter(|_| !has_terrain)
        {
            camera
                .clearance_key()
                .inspect(|span| problems.error(span, "`clearance` means nothing without a terrain"));
        }
        graph
    }

    /// Whether something moves within what a thing draws, which for a grid or a copy is a whole subtree.
    pub fn draws_motion(&self, entity: usize) -> bool {
        self.object(entity).is_some_and(|object| {
            object.is_animated()
                || object.original.is_some_and(|original| self.subtree_moves(original))
                || self.grid(entity).is_some()
                    && self.entities[entity]
                        .children
                        .iter()
                        .any(|&child| self.subtree_moves(child))
        })
    }

    fn subtree_moves(&self, entity: usize) -> bool {
        let Entity { moves, children, .. } = &self.entities[entity];
        let object = self.object(entity);
        *moves
            || object.is_some_and(|object| object.is_animated() || object.original.is_some())
            || children.iter().any(|&child| self.subtree_moves(child))
    }

    pub fn object(&self, entity: usize) -> Option<&Object> {
        match &self.entities[entity].kind {
            Kind::Object(object) => Some(object),
            _ => None,
        }
    }

    pub fn simulation(&self, entity: usize) -> Option<&dyn Simulation> {
        match &self.entities[entity].kind {
            Kind::Simulation { simulation, .. } => Some(&**simulation),
            _ => None,
        }
    }

    pub fn simulations(&self) -> impl Iterator<Item = &dyn Simulation> {
        (0..self.entities.len()).filter_map(|entity| self.simulation(entity))
    }

    /// Metres above the ground, for a camera that rides or watches something that drives on it.
    pub fn usual_clearance(&self, camera: usize) -> Option<f64> {
        self.dependencies(camera)
            .iter()
            .find_map(|anchor| self.simulation(anchor.entity)?.camera_clearance())
    }

    pub fn grid(&self, entity: usize) -> Option<&GridTable> {
        self.object(entity)?.table.grid.as_ref()
    }

    pub fn outside_grids(&self) -> impl Iterator<Item = usize> {
        (0..self.entities.len()).filter(|&entity| !self.entities[entity].is_in_grid)
    }

    pub fn terrain(&self, entity: usize) -> Option<&Terrain> {
        match &self.entities[entity].kind {
            Kind::Terrain(terrain) => Some(terrain),
            _ => None,
        }
    }

    pub fn terrains(&self) -> impl Iterator<Item = &Terrain> {
        (0..self.entities.len()).filter_map(|entity| self.terrain(entity))
    }

    pub fn camera(&self, entity: usize) -> Option<&Camera> {
        match &self.entities[entity].kind {
            Kind::Camera(camera) => Some(camera),
            _ => None,
        }
    }

    /// What must be placed before this thing can be.
    fn dependencies(&self, entity: usize) -> Vec<Anchor> {
        let followed: Vec<Anchor> = match &self.entities[entity].kind {
            Kind::Camera(camera) => camera.follows().collect(),
            Kind::Lamp(lamp) => lamp.follows().collect(),
            _ => Vec::new(),
        };
        self.entities[entity].parent.into_iter().chain(followed).collect()
    }

    /// What it depends on is known already.
    fn ever_moves(&self, entity: usize) -> bool {
        let carries = |anchor: &Anchor| match (&self.entities[anchor.entity], anchor.node) {
            (
                Entity {
                    kind: Kind::Object(object),
                    moves,
                    ..
                },
                Some(node),
            ) => *moves || object.actor().is_some_and(|actor| actor.animated[node]),
            (carrier, _) => carrier.moves,
        };
        let own = match &self.entities[entity].kind {
            Kind::Object(object) => object.moves(),
            Kind::Terrain(terrain) => terrain.moves(),
            Kind::Mirror(mirror) => mirror.moves(),
            Kind::Simulation { simulation, .. } => simulation.moves(),
            Kind::Lamp(lamp) => lamp.moves(),
            Kind::Path => false,
            Kind::Camera(_) | Kind::Sun(_) | Kind::Unreadable => true,
        };
        let on_moving_ground = self.entities[entity]
            .above
            .and_then(|terrain| self.terrain(terrain))
            .is_some_and(Terrain::moves);
        own || on_moving_ground || self.dependencies(entity).iter().any(carries)
    }

    /// Each thing after what it depends on (Kahn, 1962). What is left over leads into a cycle, which is reported.
    fn order_by_dependency(&self, problems: &mut Diagnostics) -> Vec<usize> {
        let count = self.entities.len();
        let needs: Vec<Vec<usize>> = (0..count)
            .map(|entity| self.dependencies(entity).iter().map(|anchor| anchor.entity).collect())
            .collect();
        let mut needed_by = vec![Vec::new(); count];
        for (entity, needs) in needs.iter().enumerate() {
            needs.iter().for_each(|&need| needed_by[need].push(entity));
        }
        let mut waiting: Vec<usize> = needs.iter().map(Vec::len).collect();
        let mut ready: Vec<usize> = (0..count).filter(|&entity| waiting[entity] == 0).collect();
        let (mut chain, mut lags, mut order) = (vec![1; count], vec![false; count], Vec::new());
        while let Some(entity) = ready.pop() {
            order.push(entity);
            let (name, span) = (self.names.name(entity), self.names.span(entity));
            if chain[entity] == LONGEST_CHAIN + 1 {
                problems.error(
                    span,
                    format!("`{name}` is nested deeper than the limit of {LONGEST_CHAIN}"),
                );
            }
            if self.camera(entity).is_some_and(Camera::lags) && std::mem::replace(&mut lags[entity], true) {
                problems.error(
                    span,
                    format!("`{name}` has a `lag`, so it cannot follow another camera that has one"),
                );
            }
            for &next in &needed_by[entity] {
                chain[next] = chain[next].max(chain[entity] + 1);
                lags[next] |= lags[entity];
                waiting[next] -= 1;
                ready.extend((waiting[next] == 0).then_some(next));
            }
        }
        let mut visited = vec![false; count];
        for start in (0..count).filter(|&entity| waiting[entity] > 0) {
            let (mut walk, mut entity) = (Vec::new(), start);
            while !std::mem::replace(&mut visited[entity], true) {
                walk.push(entity);
                entity = needs[entity]
                    .iter()
                    .copied()
                    .find(|&need| waiting[need] > 0)
                    .unwrap_or(entity);
            }
            if let Some(first) = walk.iter().position(|&earlier| earlier == entity) {
                let cycle: Vec<&str> = walk[first..]
                    .iter()
                    .chain([&entity])
                    .map(|&entity| self.names.name(entity))
                    .collect();
                let error = Diagnostic::error(self.names.span(entity), format!("`{}` depends on itself", cycle[0]));
                problems.push(error.help(format!(
                    "`parent`, `look_at` and `node` make the cycle {}",
                    cycle.join(" → ")
                )));
            }
        }
        order
    }
}

/// Builds simulations, which can refer to whatever is `declared` so far, and adds them to that.
fn declare_simulations(
    tables: sim::Tables,
    terrain_names: &[String],
    names: &mut Names,
    declared: &mut Vec<([Option<Text>; 2], Kind)>,
    assets: &mut Assets,
    problems: &mut Diagnostics,
) {
    let mut context = sim::BuildContext {
        names,
        terrains: Vec::new(),
        fields: BTreeMap::new(),
        assets,
        problems,
    };
    for (entity, (_, kind)) in declared.iter().enumerate() {
        if terrain_names.iter().any(|name| name == names.name(entity)) {
            context.terrains.push(entity);
        }
        if let Kind::Terrain(terrain) = kind {
            context.fields.insert(entity, terrain.field(Now::both(0.0)));
        }
    }
    for built in tables.build(&mut context) {
        let contents = match &built.simulation {
            _ if built.is_set_piece => Contents::Nothing,
            Some(simulation) => Contents::Nodes(simulation.nodes()),
            None => Contents::Unreadable,
        };
        if !names.declare(&built.name, contents, problems) {
            continue;
        }
        let Some(simulation) = built.simulation else {
            declared.push(([None, None], Kind::Unreadable));
            continue;
        };
        let carriers = match simulation.attachment() {
            Some(attachment) => [attachment.parent.clone(), attachment.above.clone()],
            None => [None, None],
        };
        let inputs = built.inputs;
        declared.push((carriers, Kind::Simulation { simulation, inputs }));
    }
}
