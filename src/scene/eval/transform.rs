//! World transforms, visibility and poses, down the hierarchy.

use std::rc::Rc;

use glam::{DAffine3, DQuat, DVec3};

use super::{Evaluator, Subtree};
use crate::{
    anim::transform::looking_along,
    load::names::Anchor,
    scene::graph::{Kind, hand_over::HandOver, target::Target, terrain::Terrain},
    snapshot::Visibility,
    timeline::values::NameOr,
};

#[derive(Clone, Copy)]
pub struct WorldState {
    pub world_from_entity: DAffine3,
    /// False if it or an ancestor is hidden.
    pub is_visible: bool,
}

impl WorldState {
    fn new(world_from_entity: DAffine3, is_visible: bool) -> Self {
        Self {
            world_from_entity,
            is_visible,
        }
    }
}

impl Evaluator<'_> {
    /// The world transform of an entity, or of a node inside it.
    pub fn world_from(&mut self, anchor: Anchor) -> DAffine3 {
        let Anchor { entity, node } = anchor;
        if node.is_some()
            && let Some(simulation) = self.graph.simulation(entity)
        {
            return simulation.place(node, self.now, self);
        }
        let world_from_entity = self.world_state(entity).world_from_entity;
        match node.and_then(|node| self.model_from_node(entity, node)) {
            Some(model_from_node) => world_from_entity * model_from_node,
            None => world_from_entity,
        }
    }

    pub fn world_state(&mut self, entity: usize) -> WorldState {
        if let Some(state) = self.states.get(&entity) {
            return *state;
        }
        let mut state = self.evaluate_state(entity);
        state.is_visible |= self.scope.shown == Some(entity);
        if let Some(body) = self.released_body(entity) {
            state.world_from_entity = self.keyed_at(body.start.0).world_from(entity.into());
            // A grid stays where it was let go, and each of its copies moves on from there.
            if self.graph.grid(entity).is_none() {
                state.world_from_entity = self.body_motions(entity)[0] * state.world_from_entity;
            }
        }
        self.states.insert(entity, state);
        state
    }

    fn evaluate_state(&mut self, entity: usize) -> WorldState {
        let graph = self.graph;
        let now = self.now;
        let subtree = self.subtree_at(entity);
        let world_from_parent = subtree.world_from_parent;
        let is_parent_visible = self.is_parent_visible(entity);
        let from_local = |parent_from_entity: DAffine3, is_visible: bool| {
            let mut world_from_entity = world_from_parent * parent_from_entity;
            world_from_entity.translation =
                self.world_position(entity, &world_from_parent, parent_from_entity.translation);
            WorldState::new(world_from_entity, is_parent_visible && is_visible)
        };
        match &graph.entities[entity].kind {
            Kind::Object(object) if subtree.is_copy => {
                WorldState::new(world_from_parent * object.scale_and_root_motion(now), true)
            }
            Kind::Object(object) => from_local(object.parent_from_object(now), object.table.visible.is_on(now)),
            Kind::Mirror(mirror) => from_local(mirror.parent_from_mirror(now), mirror.table.visible.is_on(now)),
            Kind::Lamp(lamp) => {
                let world_from_lamp = lamp.world_transform(entity, &world_from_parent, self);
                WorldState::new(world_from_lamp, is_parent_visible && lamp.table.visible.is_on(now))
            }
            Kind::Camera(camera) => WorldState::new(camera.world_transform(entity, &world_from_parent, self), true),
            Kind::Terrain(terrain) => WorldState::new(DAffine3::from_translation(terrain.position(now)), true),
            Kind::Sun(sun) => {
                let rotation = looking_along(-graph.lighting.sun_direction(*sun, graph.planet.as_ref(), now));
                WorldState::new(DAffine3::from_quat(rotation), true)
            }
            Kind::Simulation { simulation, .. } => {
                let transform = simulation.place(None, now, self);
                if simulation.attachment().is_some() {
                    from_local(transform, simulation.is_visible(now))
                } else {
                    WorldState::new(transform, simulation.is_visible(now))
                }
            }
            Kind::Path | Kind::Line(_) | Kind::Scatter(_) => WorldState::new(DAffine3::IDENTITY, true),
            Kind::Unreadable => WorldState::new(world_from_parent, false),
        }
    }

    /// The subtree that has `root` at its top: the one that is being drawn again, or else the graph's own.
    pub(super) fn subtree_at(&mut self, root: usize) -> Subtree {
        if let Some(subtree) = self.scope.subtree
            && subtree.root == root
        {
            return subtree;
        }
        let world_from_parent = self.world_from_parent(root);
        Subtree {
            root,
            world_from_parent,
            is_copy: false,
            moves: self.subtree_moves(),
            visibility: self.inherited_visibility(root),
        }
    }

    /// The space that an entity's `position` and `rotation` are in.
    pub fn world_from_parent(&mut self, entity: usize) -> DAffine3 {
        let hand_overs = self.graph.object(entity).map_or(&[][..], |object| &object.hand_overs);
        let past = hand_overs.partition_point(|each| each.scene_time <= self.now.scene.instant);
        self.world_from_keys(entity, &hand_overs[..past])
    }

    /// The last of the `hand_overs` has the entity. It holds it just where the one before left it.
    fn world_from_keys(&mut self, entity: usize, hand_overs: &[HandOver]) -> DAffine3 {
        let Some((last, earlier)) = hand_overs.split_last() else {
            let entity = &self.graph.entities[entity];
            return match &entity.geo {
                Some(geo) => geo.frame(self.now),
                None => self.world_from_carrier(entity.parent),
            };
        };
        // Any other scope may place the parents differently.
        let is_plain = self.scope.subtree.is_none() && self.scope.solving.is_none() && !self.scope.follows_keys;
        let known = last.parent_from_keys.get().copied().filter(|_| is_plain);
        let parent_from_keys = known.unwrap_or_else(|| {
            let mut then = self.at_scene_time(last.scene_time);
            then.world_from_carrier(last.parent).inverse() * then.world_from_keys(entity, earlier)
        });
        if is_plain {
            _ = last.parent_from_keys.set(parent_from_keys);
        }
        // A parent of no size has no inverse.
        self.world_from_carrier(last.parent) * Some(parent_from_keys).filter(DAffine3::is_finite).unwrap_or_default()
    }

    fn world_from_carrier(&mut self, parent: Option<Anchor>) -> DAffine3 {
        parent.map_or(DAffine3::IDENTITY, |parent| self.world_from(parent))
    }

    /// The root of a subtree that is being drawn again is cut off from its parent.
    fn is_parent_visible(&mut self, entity: usize) -> bool {
        let is_root = self.scope.subtree.is_some_and(|subtree| subtree.root == entity);
        match self.graph.entities[entity].parent {
            Some(parent) if !is_root => self.world_state(parent.entity).is_visible,
            _ => true,
        }
    }

    /// By the switches of an entity and of its ancestors, and of whatever copies it.
    pub(super) fn visibility(&self, entity: usize) -> Visibility {
        let own = self.graph.object(entity).map(|object| object.visibility(self.now));
        own.unwrap_or_default().and(self.inherited_visibility(entity))
    }

    fn inherited_visibility(&self, entity: usize) -> Visibility {
        match (self.scope.subtree, self.graph.entities[entity].parent) {
            (Some(subtree), _) if subtree.root == entity => subtree.visibility,
            (_, Some(parent)) => self.visibility(parent.entity),
            (_, None) => Visibility::default(),
        }
    }

    /// Where an entity's `position` is in the world. With `above`, its y counts from that terrain's surface.
    pub(super) fn world_position(&self, entity: usize, world_from_parent: &DAffine3, position: DVec3) -> DVec3 {
        let point = world_from_parent.transform_point3(position);
        let graph = self.graph;
        let Some(terrain) = graph.terrain_under(entity) else {
            return point;
        };
        let Some(globe) = graph.globe().filter(|_| graph.is_geographic(entity)) else {
            return point.with_y(terrain.surface(point, self.now) + position.y);
        };
        // A route's own heights are left out, as its point's y says nothing of them.
        let keyed_height = match &graph.entities[entity].kind {
            Kind::Object(object) if graph.follows_route(entity) => object.table.position.at(self.now).y,
            Kind::Camera(camera) if graph.follows_route(entity) => camera.table.position.at(self.now).y,
            _ => position.y,
        };
        let altitude = graph.entities[entity]
            .geo
            .as_ref()
            .map_or(0.0, |geo| geo.altitude.at(self.now));
        point + globe.up(point) * (altitude + keyed_height - terrain.height_above(point, self.now))
    }

    /// East, up and south at a point, on a planet.
    pub fn level_at(&self, point: DVec3) -> Option<DQuat> {
        Some(DQuat::from_mat3(&self.graph.globe()?.axes_at(point)))
    }

    /// Over the highest terrain there, along the local vertical.
    pub fn height_above_ground(&self, point: DVec3) -> Option<f64> {
        let heights = self
            .graph
            .terrains()
            .map(|terrain| terrain.height_above(point, self.now));
        heights.reduce(f64::min)
    }

    pub(super) fn target_position(&mut self, target: &Target) -> DVec3 {
        target.keys.blend(self.now, |key| match *key {
            NameOr::Name(anchor) => self.world_from(anchor).translation,
            NameOr::Value(point) => point,
        })
    }

    /// The world's y on the highest terrain there. Only where none has ground does their nearest sample count.
    /// With no terrain it is minus infinity.
    pub fn ground_at(&self, point: DVec3) -> f64 {
        let has_ground = |terrain: &Terrain| terrain.has_ground_at(point, self.now);
        let is_over_ground = self.graph.terrains().any(has_ground);
        self.graph
            .terrains()
            .filter(|terrain| !is_over_ground || has_ground(terrain))
            .map(|terrain| terrain.surface(point, self.now))
            .fold(f64::NEG_INFINITY, f64::max)
    }

    /// `model_from_node` for each node of an entity's model. It is empty if there is no model.
    pub fn pose(&mut self, entity: usize) -> Rc<[DAffine3]> {
        if let Some(pose) = self.poses.get(&entity) {
            return pose.clone();
        }
        let Some(matrices) = self.evaluate_pose(entity) else {
            return Rc::new([]);
        };
        self.poses.insert(entity, matrices.clone());
        matrices
    }

    fn evaluate_pose(&mut self, entity: usize) -> Option<Rc<[DAffine3]>> {
        let object = self.graph.object(entity)?;
        let mut pose = object.model()?.pose(&object.planted_mix(self.now), self.now);
        if let Some(ik) = &object.ik
            && self.scope.solving.is_none()
        {
            let world_from_model = self.world_state(entity).world_from_entity;
            ik.solve(&mut pose, &world_from_model, &mut self.for_solving(entity));
        }
        Some(pose.matrices().into())
    }

    /// `None` if the entity has no model.
    fn model_from_node(&mut self, entity: usize, node: usize) -> Option<DAffine3> {
        let object = self.graph.object(entity)?;
        let model = object.model()?;
        if object.ik.is_some() {
            return Some(self.pose(entity)[node]);
        }
        Some(model.model_from_node(node, &object.planted_mix(self.now), self.now))
    }
}
