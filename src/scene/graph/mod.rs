//! The scene graph: every named entity, built from its table and checked, and what each depends on.
//!
//! A graph holds keyframes and assets, and never changes once it is built. `eval` reads it at a time.

mod bodies;
mod builder;
pub mod camera;
mod clip_binding;
mod dependencies;
pub mod geo;
pub mod grid;
pub mod hand_over;
pub mod ik;
pub mod lamp;
pub mod lighting;
mod limits;
pub mod line;
pub mod mirror;
pub mod model;
mod motion;
pub mod object;
pub mod scatter;
pub mod sequence;
pub mod target;
pub mod terrain;
mod wind;

use std::{ops::Range, sync::Arc};

use bodies::RigidBodies;
pub use builder::Tables;
use camera::Camera;
use geo::GeoTrack;
use lamp::Lamp;
use lighting::Lighting;
use line::Line;
use mirror::Mirror;
use object::Object;
use scatter::Scatter;
use terrain::Terrain;
use wind::Winds;

use crate::{
    geo::globe::Globe,
    load::{
        follow::Follow,
        names::{Anchor, Names},
        planet::Planet,
    },
    sim::Simulation,
    timeline::{
        SimulationInputs,
        tables::{CloudsTable, GridTable, PhysicsTable},
    },
};

/// An entity is known everywhere by its index, which is the same in `names` and in `entities`.
pub struct Graph {
    pub names: Names,
    pub entities: Vec<Entity>,
    pub lighting: Lighting,
    pub clouds: Option<CloudsTable>,
    pub winds: Winds,
    pub physics: PhysicsTable,
    pub planet: Option<Planet>,
    pub bodies: RigidBodies,
}

pub struct Entity {
    pub parent: Option<Anchor>,
    /// The terrain that its y counts from.
    pub above: Option<usize>,
    /// It stands in for a parent.
    pub geo: Option<GeoTrack>,
    pub kind: Kind,
    pub children: Vec<usize>,
    /// Whether one of its ancestors is a grid, which then draws it.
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
    /// An index into `Lighting::suns`.
    Sun(usize),
    /// Its spline is in `Names`, where its followers find it.
    Path,
    Line(Box<Line>),
    Scatter(Box<Scatter>),
    Simulation {
        simulation: Arc<dyn Simulation>,
        inputs: SimulationInputs,
    },
    /// Stands in for a table with an error, so that the others can still be checked.
    Unreadable,
}

impl Graph {
    pub fn indices(&self) -> Range<usize> {
        0..self.entities.len()
    }

    pub fn outside_grids(&self) -> impl Iterator<Item = usize> {
        self.indices().filter(|&entity| !self.entities[entity].is_in_grid)
    }

    pub fn object(&self, entity: usize) -> Option<&Object> {
        match &self.entities[entity].kind {
            Kind::Object(object) => Some(object),
            _ => None,
        }
    }

    pub fn grid(&self, entity: usize) -> Option<&GridTable> {
        self.object(entity)?.table.grid.as_ref()
    }

    pub fn camera(&self, entity: usize) -> Option<&Camera> {
        match &self.entities[entity].kind {
            Kind::Camera(camera) => Some(camera),
            _ => None,
        }
    }

    pub fn simulation(&self, entity: usize) -> Option<&dyn Simulation> {
        match &self.entities[entity].kind {
            Kind::Simulation { simulation, .. } => Some(&**simulation),
            _ => None,
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.indices().filter_map(|entity| self.object(entity))
    }

    pub fn simulations(&self) -> impl Iterator<Item = &dyn Simulation> {
        self.indices().filter_map(|entity| self.simulation(entity))
    }

    pub fn terrain(&self, entity: usize) -> Option<&Terrain> {
        match &self.entities[entity].kind {
            Kind::Terrain(terrain) => Some(terrain),
            _ => None,
        }
    }

    pub fn terrains(&self) -> impl Iterator<Item = &Terrain> {
        self.indices().filter_map(|entity| self.terrain(entity))
    }

    pub fn globe(&self) -> Option<&Globe> {
        Some(&self.planet.as_ref()?.globe)
    }

    /// Whether it follows a route on the planet.
    pub fn follows_route(&self, entity: usize) -> bool {
        let follow = match &self.entities[entity].kind {
            Kind::Object(object) => &object.follow,
            Kind::Camera(camera) => &camera.follow,
            _ => return false,
        };
        follow.as_ref().is_some_and(Follow::is_geographic)
    }

    /// Whether latitudes and longitudes place it or an ancestor. Its up is then the planet's, and not the world's Y.
    pub fn is_geographic(&self, entity: usize) -> bool {
        let mut lineage = std::iter::successors(Some(entity), |&child| Some(self.entities[child].parent?.entity));
        self.planet.is_some() && lineage.any(|each| self.entities[each].geo.is_some() || self.follows_route(each))
    }

    /// The terrain that an entity's `above` names.
    pub fn terrain_under(&self, entity: usize) -> Option<&Terrain> {
        self.terrain(self.entities[entity].above?)
    }

    /// Metres above the ground, for a camera that rides or watches something that drives on it.
    pub fn default_clearance(&self, camera: usize) -> Option<f64> {
        self.dependencies(camera)
            .iter()
            .find_map(|anchor| self.simulation(anchor.entity)?.camera_clearance())
    }

    /// Whether placing an entity needs a simulation's state, however indirectly.
    pub fn depends_on_simulation(&self, entity: usize) -> bool {
        let mut seen = std::collections::HashSet::from([entity]);
        let mut pending = vec![entity];
        while let Some(entity) = pending.pop() {
            if self.simulation(entity).is_some() || self.body(entity).is_some() {
                return true;
            }
            let needed = self.dependencies(entity).into_iter().map(|anchor| anchor.entity);
            pending.extend(needed.filter(|&entity| seen.insert(entity)));
        }
        false
    }

    /// What must be placed before an entity can be: its parent, and what it aims at or rides.
    fn dependencies(&self, entity: usize) -> Vec<Anchor> {
        let entity = &self.entities[entity];
        let mut anchors = Vec::from_iter(entity.parent);
        match &entity.kind {
            Kind::Object(object) => anchors.extend(object.hand_overs.iter().filter_map(|each| each.parent)),
            Kind::Camera(camera) => anchors.extend(camera.dependencies()),
            Kind::Lamp(lamp) => anchors.extend(lamp.dependencies()),
            _ => {}
        }
        anchors
    }
}
