//! Where everything is at one time. Each thing is placed when first asked for, after what it depends on.

mod ground;
pub mod instancing;

use std::{collections::HashMap, rc::Rc};

use glam::{DAffine3, DVec3};

use self::ground::Ground;
use super::graph::{Graph, Kind};
use crate::{
    anim::{
        clock::{Clocks, Moment, Now},
        transform::looking_along,
    },
    geometry::bounds::{Bounds, Sphere},
    load::names::Anchor,
    sim::{Disturbance, Placed, SolidKey, Surroundings},
    snapshot::{HeightField, Instance, Snapshot, Viewpoint},
};

pub struct Evaluator<'a> {
    pub(super) graph: &'a Graph,
    clocks: &'a Clocks,
    pub now: Now,
    /// `world_from_entity`, and whether it and all that carry it are visible.
    placed: HashMap<usize, (DAffine3, bool)>,
    poses: HashMap<usize, Rc<[DAffine3]>>,
    root: Option<Root>,
    /// Whether figures reach, look and stand on the ground.
    solves: bool,
    /// Whether simulations draw only their solids.
    for_solids: bool,
    /// The figure being posed, which is no part of its own ground.
    pub(super) posed: Option<usize>,
}

/// The top of a subtree that is being copied.
#[derive(Clone, Copy)]
pub struct Root {
    pub entity: usize,
    pub world_from_parent: DAffine3,
    /// Whether its own place and `visible` are left out.
    pub is_replaced: bool,
    pub moves: bool,
}

impl<'a> Evaluator<'a> {
    pub fn new(graph: &'a Graph, clocks: &'a Clocks, now: Now) -> Self {
        Self {
            graph,
            clocks,
            now,
            placed: HashMap::new(),
            poses: HashMap::new(),
            root: None,
            solves: true,
            for_solids: false,
            posed: None,
        }
    }

    fn at(&self, now: Now) -> Self {
        Self {
            now,
            placed: HashMap::new(),
            poses: HashMap::new(),
            ..*self
        }
    }

    /// For a subtree whose scene time runs `ahead`.
    pub(super) fn beneath(&self, root: Root, ahead: f64) -> Self {
        let scene = Moment {
            instant: self.now.scene.instant + ahead,
            frame: self.now.scene.frame + ahead,
        };
        Self {
            root: Some(root),
            ..self.at(Now { scene, ..self.now })
        }
    }

    pub(super) fn root_of(&mut self, entity: usize) -> Root {
        self.root.filter(|root| root.entity == entity).unwrap_or_else(|| Root {
            entity,
            world_from_parent: self.graph.entities[entity]
                .parent
                .map_or(DAffine3::IDENTITY, |parent| self.world_from(parent)),
            is_replaced: false,
            moves: self.root.is_some_and(|root| root.moves),
        })
    }

    pub(super) fn moves(&self, entity: usize) -> bool {
        self.graph.entities[entity].moves || self.root.is_some_and(|root| root.moves)
    }

    pub fn at_film_time(&self, time: f64) -> Self {
        self.at(self.clocks.at(time))
    }

    pub fn at_scene_time(&self, time: f64) -> Self {
        self.at(self.clocks.at_scene_time(time))
    }

    pub fn world_from(&mut self, anchor: Anchor) -> DAffine3 {
        if let (Some(simulation), Some(_)) = (self.graph.simulation(anchor.entity), anchor.node) {
            return simulation.place(anchor.node, self.now, self);
        }
        let (world_from_entity, _) = self.place(anchor.entity);
        let object = self.graph.object(anchor.entity);
        match (anchor.node, object.and_then(|object| Some((object, object.actor()?)))) {
            (Some(node), Some((object, _))) if object.posing.is_some() => {
                world_from_entity * self.pose(anchor.entity)[node]
            }
            (Some(node), Some((object, actor))) => {
                world_from_entity * actor.pose_of(node, &object.mix(self.now), self.now)
            }
            _ => world_from_entity,
        }
    }

    /// `model_from_node` for each node of a thing's model.
    pub fn pose(&mut self, entity: usize) -> Rc<[DAffine3]> {
        let Some((object, actor)) = self
            .graph
            .object(entity)
            .and_then(|object| Some((object, object.actor()?)))
        else {
            return Rc::new([]);
        };
        if !self.poses.contains_key(&entity) {
            let mut pose = actor.pose(&object.mix(self.now), self.now);
            if let Some(posing) = object.posing.as_ref().filter(|_| self.solves) {
                posing.solve(
                    &mut pose,
                    &self.place(entity).0,
                    &mut Self {
                        solves: false,
                        posed: Some(entity),
                        ..self.at(self.now)
                    },
                );
            }
            self.poses.insert(entity, pose.matrices().into());
        }
        self.poses[&entity].clone()
    }

    /// Of some things, and all below them, as far as it lies within `near`.
    pub(super) fn ground_of(&mut self, entities: &[usize], near: Bounds) -> Ground {
        let (mut drawn, mut stage) = (
            Snapshot::default(),
            Self {
                for_solids: true,
                ..self.at(self.now)
            },
        );
        entities.iter().for_each(|&entity| stage.draw_tree(entity, &mut drawn));
        drawn.expand(false, |sphere, _| !sphere.bounds().intersection(near).is_empty());
        let fields = entities
            .iter()
            .filter_map(|&entity| self.graph.terrain(entity)?.draw(self.now))
            .collect();
        Ground::new(fields, &drawn.instances, near)
    }

    /// Around all that a thing and its children draw.
    pub fn bounds_of(&mut self, entity: usize) -> Bounds {
        let mut drawn = Snapshot::default();
        Self {
            for_solids: true,
            ..self.at(self.now)
        }
        .draw_tree(entity, &mut drawn);
        let mut bounds = self
            .graph
            .terrain(entity)
            .map_or(Bounds::EMPTY, |terrain| terrain.field(self.now).bounds());
        drawn.expand(false, |sphere, _| {
            bounds = bounds.union(sphere.bounds());
            false
        });
        drawn
            .instances
            .iter()
            .map(|each| each.bounds().transformed(&each.world_from_mesh))
            .fold(bounds, Bounds::union)
    }

    /// A thing's `position`, in the world. With `above`, its y counts from that terrain's surface.
    pub fn locate(&self, entity: usize, world_from_parent: &DAffine3, position: DVec3) -> DVec3 {
        let point = world_from_parent.transform_point3(position);
        let terrain = self.graph.entities[entity]
            .above
            .and_then(|terrain| self.graph.terrain(terrain));
        terrain.map_or(point, |terrain| {
            point.with_y(terrain.surface(point, self.now) + position.y)
        })
    }

    /// The world's y on the highest terrain there.
    pub fn ground_at(&self, point: DVec3) -> f64 {
        self.graph
            .terrains()
            .map(|terrain| terrain.surface(point, self.now))
            .fold(f64::NEG_INFINITY, f64::max)
    }

    pub(super) fn place(&mut self, index: usize) -> (DAffine3, bool) {
        if let Some(placed) = self.placed.get(&index) {
            return *placed;
        }
        let entity = &self.graph.entities[index];
        let Root {
            world_from_parent,
            is_replaced,
            ..
        } = self.root_of(index);
        let is_root = self.root.is_some_and(|root| root.entity == index);
        let parent_shows = is_root || entity.parent.is_none_or(|parent| self.place(parent.entity).1);
        let now = self.now;
        let carried = |parent_from_entity: DAffine3, shows: bool| {
            let translation = self.locate(index, &world_from_parent, parent_from_entity.translation);
            (
                DAffine3 {
                    translation,
                    ..world_from_parent * parent_from_entity
                },
                parent_shows && shows,
            )
        };
        let placed = match &entity.kind {
            Kind::Object(object) if is_replaced => (world_from_parent * object.scale_and_travel(now), true),
            Kind::Object(object) => carried(object.placing(now) * object.scale_and_travel(now), object.shows(now)),
            Kind::Mirror(mirror) => carried(mirror.parent_from_mirror(now), mirror.shows(now)),
            Kind::Lamp(lamp) => (
                lamp.place(index, &world_from_parent, self),
                parent_shows && lamp.shows(now),
            ),
            Kind::Camera(camera) => (camera.place(index, &world_from_parent, self), true),
            Kind::Terrain(terrain) => (DAffine3::from_translation(terrain.position(self.now)), true),
            Kind::Sun(sun) => (
                DAffine3::from_quat(looking_along(-self.graph.lighting.direction(*sun, self.now))),
                true,
            ),
            Kind::Simulation { simulation, .. } => {
                let transform = simulation.place(None, now, self);
                if simulation.attachment().is_some() {
                    carried(transform, simulation.is_visible(now))
                } else {
                    (transform, simulation.is_visible(now))
                }
            }
            Kind::Path => (DAffine3::IDENTITY, true),
            Kind::Unreadable => (world_from_parent, false),
        };
        self.placed.insert(index, placed);
        placed
    }

    /// `aspect` is the picture's width over its height.
    pub fn viewpoint(&mut self, camera: usize, aspect: f64) -> Viewpoint {
        let (world_from_camera, _) = self.place(camera);
        self.graph
            .camera(camera)
            .expect("a shot's camera is a camera")
            .viewpoint(&world_from_camera, aspect, self)
    }

    pub fn snapshot(mut self, camera: Viewpoint) -> Snapshot {
        let floor = self
            .graph
            .terrains()
            .map(|terrain| terrain.floor(self.now))
            .reduce(f64::min)
            .unwrap_or(0.0);
        let (sky, suns) = self.graph.lighting.at(self.now, floor);
        let fog = self.graph.lighting.fog(self.now);
        let mut snapshot = Snapshot {
            camera,
            sky,
            suns,
            fog,
            fields: self.fields(),
            ..Snapshot::default()
        };
        self.graph
            .outside_grids()
            .for_each(|entity| self.draw(entity, &mut snapshot));
        snapshot
            .lamps
            .retain(|lamp| lamp.intensity.max_element() > 0.0 && lamp.cone.is_none_or(|[_, outer]| outer > 1e-3));
        snapshot
    }

    /// A thing without its children, unless it is a grid.
    pub(super) fn draw(&mut self, entity: usize, snapshot: &mut Snapshot) {
        match self.graph.grid(entity) {
            Some(grid) if self.place(entity).1 => self.draw_grid(entity, grid, snapshot),
            Some(_) => {}
            None => self.draw_own(entity, snapshot),
        }
    }

    pub(super) fn draw_own(&mut self, entity: usize, snapshot: &mut Snapshot) {
        let (kind, moves, now) = (&self.graph.entities[entity].kind, self.moves(entity), self.now);
        if matches!(kind, Kind::Camera(_)) {
            return;
        }
        let (world_from_entity, true) = self.place(entity) else {
            return;
        };
        match kind {
            Kind::Object(object) => match object.original {
                Some(original) => self.draw_copy(entity, original, snapshot),
                None => object.draw(world_from_entity, &self.pose(entity), moves, now, snapshot),
            },
            Kind::Mirror(mirror) => mirror.draw(&world_from_entity, moves, now, snapshot),
            Kind::Simulation { simulation, .. } => {
                let placed = Placed {
                    entity,
                    world_from_entity,
                    moves,
                };
                if self.for_solids {
                    simulation.draw_solids(&placed, now, self, snapshot);
                } else {
                    simulation.draw(&placed, now, self, snapshot);
                }
            }
            Kind::Lamp(lamp) => snapshot.lamps.push(lamp.at(&world_from_entity, now)),
            Kind::Camera(_) | Kind::Terrain(_) | Kind::Sun(_) | Kind::Path | Kind::Unreadable => {}
        }
    }

    fn fields(&self) -> Vec<HeightField> {
        self.graph
            .terrains()
            .filter_map(|terrain| terrain.draw(self.now))
            .collect()
    }

    /// What `rushes probe` says of each simulation.
    pub fn reports(&mut self) -> serde_json::Map<String, serde_json::Value> {
        let graph = self.graph;
        let mut reports = serde_json::Map::new();
        for entity in 0..graph.entities.len() {
            let Some(simulation) = graph.simulation(entity) else {
                continue;
            };
            let placed = Placed {
                entity,
                world_from_entity: self.world_from(entity.into()),
                moves: self.moves(entity),
            };
            reports.insert(
                graph.names.name(entity).into(),
                simulation.report(&placed, self.now, self),
            );
        }
        reports
    }
}

/// The stage's own time does not matter.
impl Surroundings for Evaluator<'_> {
    fn gravity(&self, time: f64) -> f64 {
        self.graph.physics.gravity.at(Now::both(time))
    }

    fn solids(&self, time: f64, moving: Option<Bounds>) -> Vec<(SolidKey, Instance)> {
        let (mut stage, mut solids) = (
            Self {
                for_solids: true,
                ..self.at_scene_time(time)
            },
            Vec::new(),
        );
        let may_move = |&entity: &usize| self.moves(entity) || self.graph.draws_motion(entity);
        for entity in self
            .graph
            .outside_grids()
            .filter(|entity| moving.is_none() || may_move(entity))
        {
            let mut drawn = Snapshot::default();
            stage.draw(entity, &mut drawn);
            solids.extend(
                drawn
                    .instances
                    .into_iter()
                    .enumerate()
                    .map(|(part, solid)| ((entity, [0, part]), solid)),
            );
            for (number, crowd) in (1..).zip(&drawn.crowds) {
                let mut wanted = |sphere: Sphere, moves: bool| {
                    moving.map_or(!moves, |near| moves && !sphere.bounds().intersection(near).is_empty())
                };
                crowd.expand(false, &mut wanted, &mut |solid, part, _| {
                    solids.push(((entity, [number, part]), solid))
                });
            }
        }
        solids.retain(|(_, solid)| solid.moves == moving.is_some());
        solids
    }

    fn world_from_entity(&self, entity: usize, time: f64) -> DAffine3 {
        self.at_scene_time(time).world_from(entity.into())
    }

    fn terrain(&self, entity: usize, time: f64) -> HeightField {
        self.graph
            .terrain(entity)
            .expect("a film with errors is never run")
            .field(Now::both(time))
    }

    fn liquid_level(&self, terrain: usize, time: f64) -> Option<f64> {
        self.graph
            .simulations()
            .filter_map(|each| each.liquid_level(terrain, time))
            .reduce(f64::max)
    }

    fn disturbances(&self, terrain: usize, span: [f64; 2]) -> Vec<Disturbance> {
        self.graph
            .simulations()
            .flat_map(|each| each.disturbances(terrain, span, self))
            .collect()
    }

    fn terrains(&self, time: f64) -> Vec<HeightField> {
        self.at_scene_time(time).fields()
    }
}
