//! Tells static entities from dynamic ones, so that the renderer and the simulations can cache what never moves.

use super::{Graph, Kind, geo::GeoTrack, object::Object, terrain::Terrain};
use crate::load::names::Anchor;

/// The value for `Entity::moves`, which must be set already on all that this entity depends on.
pub fn ever_moves(graph: &Graph, entity: usize) -> bool {
    let moves_itself = match &graph.entities[entity].kind {
        Kind::Object(object) => object.moves(),
        Kind::Terrain(terrain) => terrain.moves(),
        Kind::Mirror(mirror) => mirror.moves(),
        Kind::Simulation { simulation, .. } => simulation.moves(),
        Kind::Lamp(lamp) => lamp.moves(),
        Kind::Path | Kind::Scatter(_) => false,
        Kind::Camera(_) | Kind::Line(_) | Kind::Sun(_) | Kind::Unreadable => true,
    };
    moves_itself
        || graph.entities[entity].geo.as_ref().is_some_and(GeoTrack::varies)
        || graph.terrain_under(entity).is_some_and(Terrain::moves)
        || graph
            .dependencies(entity)
            .iter()
            .any(|anchor| anchor_moves(graph, anchor))
}

fn anchor_moves(graph: &Graph, anchor: &Anchor) -> bool {
    if graph.entities[anchor.entity].moves {
        return true;
    }
    match (graph.object(anchor.entity).and_then(Object::model), anchor.node) {
        (Some(model), Some(node)) => model.is_node_animated[node],
        _ => false,
    }
}

impl Graph {
    /// Whether something moves within what an entity draws, which for a grid or a copy is a whole subtree.
    pub fn draws_motion(&self, entity: usize) -> bool {
        let Some(object) = self.object(entity) else {
            return false;
        };
        object.is_animated()
            || object.original.is_some_and(|original| self.subtree_moves(original))
            || (self.grid(entity).is_some() && self.any_child_moves(entity))
    }

    /// A copy within the subtree is assumed to move.
    fn subtree_moves(&self, entity: usize) -> bool {
        let may_move_within = |object: &Object| object.is_animated() || object.original.is_some();
        self.entities[entity].moves || self.object(entity).is_some_and(may_move_within) || self.any_child_moves(entity)
    }

    fn any_child_moves(&self, entity: usize) -> bool {
        let children = &self.entities[entity].children;
        children.iter().any(|&child| self.subtree_moves(child))
    }
}
