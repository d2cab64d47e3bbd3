//! Walks the graph, and adds what each entity draws to a snapshot.

use std::cell::LazyCell;

use super::{Evaluator, instancing, line::Sight};
use crate::{
    geometry::bounds::Bounds,
    scene::graph::Kind,
    sim::Placed,
    snapshot::{HeightField, Lamp, Pane, Snapshot, Viewpoint},
};

/// Radians. A spot whose outer half-angle is no wider lights nothing.
const MIN_CONE_ANGLE: f32 = 1e-3;

impl Evaluator<'_> {
    /// The whole scene. `sight` is asked for only if something is made for the frame's camera.
    pub fn snapshot(mut self, camera: Viewpoint, sight: impl FnOnce() -> Sight) -> Snapshot {
        let graph = self.graph;
        let sight = LazyCell::new(sight);
        let mut snapshot = Snapshot {
            camera,
            fields: self.height_fields(),
            ..Snapshot::default()
        };
        if graph.simulations().any(|simulation| simulation.needs_eye()) {
            self.frame_eye = Some(sight.camera.position);
        }
        graph.lighting.draw(&self, || sight.camera.position, &mut snapshot);
        for entity in graph.outside_grids() {
            match &graph.entities[entity].kind {
                Kind::Line(line) => line.draw(entity, *sight, &self, &mut snapshot),
                Kind::Scatter(scatter) => scatter.draw(*sight, &self, &mut snapshot),
                _ => self.draw(entity, &mut snapshot),
            }
        }
        snapshot.lamps.retain(gives_light);
        snapshot
    }

    /// Around all that an entity and its descendants draw.
    pub fn bounds_of(&mut self, entity: usize) -> Bounds {
        let mut drawn = Snapshot::default();
        let mut measuring = self.for_solids();
        measuring.scope.is_measuring = true;
        measuring.draw_tree(entity, &mut drawn);
        let mut bounds = match self.graph.terrain(entity) {
            Some(terrain) => terrain.field(self.now).bounds(),
            None => Bounds::EMPTY,
        };
        // A crowd's bounding sphere will do, so none of its copies is asked for.
        drawn.expand_crowds(false, |group| {
            bounds = bounds.union(group.sphere.bounds());
            false
        });
        drawn
            .instances
            .iter()
            .map(|instance| instance.world_bounds())
            .fold(bounds, Bounds::union)
    }

    pub fn panes_of(&mut self, entity: usize) -> Vec<Pane> {
        let mut drawn = Snapshot::default();
        self.draw(entity, &mut drawn);
        drawn.panes
    }

    /// Of the terrains that are visible.
    pub(super) fn height_fields(&self) -> Vec<HeightField> {
        let terrains = self.graph.terrains();
        terrains
            .filter_map(|terrain| terrain.field_if_visible(self.now))
            .collect()
    }

    /// An entity and its descendants.
    pub(super) fn draw_tree(&mut self, entity: usize, snapshot: &mut Snapshot) {
        if self.scope.solving == Some(entity) {
            return;
        }
        self.draw(entity, snapshot);
        if self.graph.grid(entity).is_none() {
            self.draw_children(entity, snapshot);
        }
    }

    pub(super) fn draw_children(&mut self, entity: usize, snapshot: &mut Snapshot) {
        for &child in &self.graph.entities[entity].children {
            self.draw_tree(child, snapshot);
        }
    }

    /// An entity without its descendants, unless it is a grid, which draws them too.
    pub(super) fn draw(&mut self, entity: usize, snapshot: &mut Snapshot) {
        match self.graph.grid(entity) {
            Some(grid) => instancing::draw_grid(self, entity, grid, snapshot),
            None => self.draw_once(entity, snapshot),
        }
    }

    /// An entity without its descendants or its `grid`.
    pub(super) fn draw_once(&mut self, entity: usize, snapshot: &mut Snapshot) {
        let kind = &self.graph.entities[entity].kind;
        // A camera draws nothing, and can be costly to place.
        if matches!(kind, Kind::Camera(_)) {
            return;
        }
        let state = self.world_state(entity);
        if !state.is_visible {
            return;
        }
        let now = self.now;
        let placed = Placed {
            entity,
            world_from_entity: state.world_from_entity,
            moves: self.moves(entity),
            visibility: self.visibility(entity),
        };
        match kind {
            Kind::Object(object) => match object.original {
                Some(original) => instancing::draw_copy(self, &placed, original, snapshot),
                None => object.draw(&placed, &self.pose(entity), now, &self.scope, snapshot),
            },
            Kind::Mirror(mirror) => mirror.draw(&placed, now, snapshot),
            Kind::Simulation { simulation, .. } if self.scope.solids_only => {
                simulation.draw_solids(&placed, now, self, snapshot);
            }
            Kind::Simulation { simulation, .. } => simulation.draw(&placed, now, self, snapshot),
            Kind::Lamp(_) if self.scope.solids_only => {}
            Kind::Lamp(lamp) => lamp.draw(&placed, now, snapshot),
            Kind::Camera(_)
            | Kind::Terrain(_)
            | Kind::Sun(_)
            | Kind::Path
            | Kind::Line(_)
            | Kind::Scatter(_)
            | Kind::Unreadable => {}
        }
    }
}

fn gives_light(lamp: &Lamp) -> bool {
    lamp.intensity.max_element() > 0.0 && lamp.cone.is_none_or(|cone| cone.outer > MIN_CONE_ANGLE)
}
