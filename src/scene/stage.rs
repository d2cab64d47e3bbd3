//! Where everything is at one time. Each thing is placed when first asked for, after what it depends on.

use std::{collections::HashMap, rc::Rc};

use glam::{DAffine3, DVec3};

use super::{
    graph::{Graph, Kind},
    ground::Ground,
};
use crate::{
    anim::{
        clock::{Clocks, Moment, Now},
        transform::looking_along,
    },
    geometry::bounds::{Bounds, Sphere},
    load::names::Anchor,
    sim::{SolidKey, Stir, Surroundings},
    snapshot::{HeightField, Instance, Instant, Viewpoint},
};

pub struct Stage<'a> {
    pub(super) graph: &'a Graph,
    clocks: &'a Clocks,
    pub now: Now,
    /// `world_from_thing`, and whether it and all that carry it are visible.
    placed: HashMap<usize, (DAffine3, bool)>,
    poses: HashMap<usize, Rc<[DAffine3]>>,
    root: Option<Root>,
    /// Whether figures reach, look and stand on the ground.
    solves: bool,
    /// Whether glass is drawn as a solid for simulations to hit.
    for_solids: bool,
    /// The figure being posed, which is no part of its own ground.
    pub(super) posed: Option<usize>,
}

/// The top of a subtree that is being copied.
#[derive(Clone, Copy)]
pub struct Root {
    pub thing: usize,
    pub world_from_parent: DAffine3,
    /// Whether its own place and `visible` are left out.
    pub is_replaced: bool,
    pub moves: bool,
}

impl<'a> Stage<'a> {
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

    pub(super) fn root_of(&mut self, thing: usize) -> Root {
        self.root.filter(|root| root.thing == thing).unwrap_or_else(|| Root {
            thing,
            world_from_parent: self.graph.things[thing]
                .parent
                .map_or(DAffine3::IDENTITY, |parent| self.world_from(parent)),
            is_replaced: false,
            moves: self.root.is_some_and(|root| root.moves),
        })
    }

    pub(super) fn moves(&self, thing: usize) -> bool {
        self.graph.things[thing].moves || self.root.is_some_and(|root| root.moves)
    }

    pub fn at_film_time(&self, time: f64) -> Self {
        self.at(self.clocks.at(time))
    }

    pub fn at_scene_time(&self, time: f64) -> Self {
        self.at(self.clocks.at_scene_time(time))
    }

    pub fn world_from(&mut self, anchor: Anchor) -> DAffine3 {
        if let (Some(simulation), Some(_)) = (self.graph.simulation(anchor.thing), anchor.node) {
            return simulation.place(anchor.node, self.now, self);
        }
        let (world_from_thing, _) = self.place(anchor.thing);
        let object = self.graph.object(anchor.thing);
        match (anchor.node, object.and_then(|object| Some((object, object.actor()?)))) {
            (Some(node), Some((object, _))) if object.posing.is_some() => {
                world_from_thing * self.pose(anchor.thing)[node]
            }
            (Some(node), Some((object, actor))) => {
                world_from_thing * actor.pose_of(node, &object.mix(self.now), self.now)
            }
            _ => world_from_thing,
        }
    }

    /// `model_from_node` for each node of a thing's model.
    pub fn pose(&mut self, thing: usize) -> Rc<[DAffine3]> {
        let Some((object, actor)) = self
            .graph
            .object(thing)
            .and_then(|object| Some((object, object.actor()?)))
        else {
            return Rc::new([]);
        };
        if !self.poses.contains_key(&thing) {
            let mut pose = actor.pose(&object.mix(self.now), self.now);
            if let Some(posing) = object.posing.as_ref().filter(|_| self.solves) {
                posing.solve(
                    &mut pose,
                    &self.place(thing).0,
                    &mut Self {
                        solves: false,
                        posed: Some(thing),
                        ..self.at(self.now)
                    },
                );
            }
            self.poses.insert(thing, pose.matrices().into());
        }
        self.poses[&thing].clone()
    }

    /// Of some things, and all below them, as far as it lies within `near`.
    pub(super) fn ground_of(&mut self, things: &[usize], near: Bounds) -> Ground {
        let (mut drawn, mut stage) = (
            Instant::default(),
            Self {
                for_solids: true,
                ..self.at(self.now)
            },
        );
        things.iter().for_each(|&thing| stage.draw_tree(thing, &mut drawn));
        drawn.muster(false, |sphere, _| !sphere.bounds().intersection(near).is_empty());
        let fields = things
            .iter()
            .filter_map(|&thing| self.graph.terrain(thing)?.draw(self.now))
            .collect();
        Ground::new(fields, &drawn.instances, near)
    }

    /// Around all that a thing and its children draw.
    pub fn bounds_of(&mut self, thing: usize) -> Bounds {
        let mut drawn = Instant::default();
        Self {
            for_solids: true,
            ..self.at(self.now)
        }
        .draw_tree(thing, &mut drawn);
        let mut bounds = self
            .graph
            .terrain(thing)
            .map_or(Bounds::EMPTY, |terrain| terrain.field(self.now).bounds());
        drawn.muster(false, |sphere, _| {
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
    pub fn locate(&self, thing: usize, world_from_parent: &DAffine3, position: DVec3) -> DVec3 {
        let point = world_from_parent.transform_point3(position);
        let terrain = self.graph.things[thing]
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
        let thing = &self.graph.things[index];
        let Root {
            world_from_parent,
            is_replaced,
            ..
        } = self.root_of(index);
        let is_root = self.root.is_some_and(|root| root.thing == index);
        let parent_shows = is_root || thing.parent.is_none_or(|parent| self.place(parent.thing).1);
        let now = self.now;
        let carried = |parent_from_thing: DAffine3, shows: bool| {
            let translation = self.locate(index, &world_from_parent, parent_from_thing.translation);
            (
                DAffine3 {
                    translation,
                    ..world_from_parent * parent_from_thing
                },
                parent_shows && shows,
            )
        };
        let placed = match &thing.kind {
            Kind::Object(object) if is_replaced => (world_from_parent * object.scale_and_travel(now), true),
            Kind::Object(object) => carried(object.placing(now) * object.scale_and_travel(now), object.shows(now)),
            Kind::Mirror(mirror) => carried(mirror.parent_from_mirror(now), mirror.shows(now)),
            Kind::Glass(glass) => carried(glass.parent_from_glass(now), glass.shows(now)),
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
            Kind::Simulated(simulation) => (simulation.place(None, now, self), true),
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

    pub fn instant(mut self, camera: Viewpoint) -> Instant {
        let floor = self
            .graph
            .terrains()
            .map(|terrain| terrain.floor(self.now))
            .reduce(f64::min)
            .unwrap_or(0.0);
        let (sky, suns) = self.graph.lighting.at(self.now, floor);
        let fog = self.graph.lighting.fog(self.now);
        let mut instant = Instant {
            camera,
            sky,
            suns,
            fog,
            fields: self.fields(),
            ..Instant::default()
        };
        self.graph
            .outside_grids()
            .for_each(|thing| self.draw(thing, &mut instant));
        instant
            .lamps
            .retain(|lamp| lamp.intensity.max_element() > 0.0 && lamp.cone.is_none_or(|[_, outer]| outer > 1e-3));
        instant
    }

    /// A thing without its children, unless it is a grid.
    pub(super) fn draw(&mut self, thing: usize, instant: &mut Instant) {
        match self.graph.grid(thing) {
            Some(grid) if self.place(thing).1 => self.draw_grid(thing, grid, instant),
            Some(_) => {}
            None => self.draw_own(thing, instant),
        }
    }

    pub(super) fn draw_own(&mut self, thing: usize, instant: &mut Instant) {
        let (kind, moves, now) = (&self.graph.things[thing].kind, self.moves(thing), self.now);
        if matches!(kind, Kind::Camera(_)) {
            return;
        }
        let (world_from_thing, true) = self.place(thing) else {
            return;
        };
        match kind {
            Kind::Object(object) => match object.original {
                Some(original) => self.draw_copy(thing, original, instant),
                None => object.draw(world_from_thing, &self.pose(thing), moves, now, instant),
            },
            Kind::Mirror(mirror) => mirror.draw(&world_from_thing, moves, now, instant),
            Kind::Glass(glass) if self.for_solids => {
                instant.instances.extend(glass.solid(&world_from_thing, moves, now))
            }
            Kind::Glass(glass) => instant.panes.push(glass.pane(thing, self)),
            Kind::Simulated(simulation) if self.for_solids && !simulation.is_solid() => {}
            Kind::Simulated(simulation) => simulation.draw(now, self, instant),
            Kind::Lamp(lamp) => instant.lamps.push(lamp.at(&world_from_thing, now)),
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
        let report = |index: usize| match &graph.things[index].kind {
            Kind::Glass(glass) => Some((graph.names.name(index).into(), glass.report(index, self))),
            Kind::Simulated(simulation) => Some((graph.names.name(index).into(), simulation.report(self.now, self))),
            _ => None,
        };
        (0..graph.things.len()).filter_map(report).collect()
    }
}

/// The stage's own time does not matter.
impl Surroundings for Stage<'_> {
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
        let may_move = |&thing: &usize| self.moves(thing) || self.graph.draws_motion(thing);
        for thing in self
            .graph
            .outside_grids()
            .filter(|thing| moving.is_none() || may_move(thing))
        {
            let mut drawn = Instant::default();
            stage.draw(thing, &mut drawn);
            solids.extend(
                drawn
                    .instances
                    .into_iter()
                    .enumerate()
                    .map(|(part, solid)| ((thing, [0, part]), solid)),
            );
            for (number, crowd) in (1..).zip(&drawn.crowds) {
                let mut wanted = |sphere: Sphere, moves: bool| {
                    moving.map_or(!moves, |near| moves && !sphere.bounds().intersection(near).is_empty())
                };
                crowd.muster(false, &mut wanted, &mut |solid, part, _| {
                    solids.push(((thing, [number, part]), solid))
                });
            }
        }
        solids.retain(|(_, solid)| solid.moves == moving.is_some());
        solids
    }

    fn terrain(&self, thing: usize, time: f64) -> HeightField {
        self.graph
            .terrain(thing)
            .expect("a film with errors is never run")
            .field(Now::both(time))
    }

    fn water_level(&self, terrain: usize, time: f64) -> Option<f64> {
        self.graph
            .simulations()
            .filter_map(|each| each.water_level(terrain, time))
            .reduce(f64::max)
    }

    fn stirs(&self, terrain: usize, span: [f64; 2]) -> Vec<Stir> {
        self.graph
            .simulations()
            .flat_map(|each| each.stirs(terrain, span, self))
            .collect()
    }

    fn terrains(&self, time: f64) -> Vec<HeightField> {
        self.at_scene_time(time).fields()
    }
}
