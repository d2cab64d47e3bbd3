//! Where everything is at one time. Each thing is placed when first asked for, after what it depends on.

use std::collections::HashMap;

use glam::{DAffine3, DVec3};

use super::{
    graph::{Graph, Kind},
    instant::{HeightField, Instance, Instant, Viewpoint},
    names::Anchor,
};
use crate::{
    anim::{
        clock::{Clocks, Now},
        transform::looking_along,
    },
    sim::{SolidKey, Surroundings},
};

pub struct Stage<'a> {
    graph: &'a Graph,
    clocks: &'a Clocks,
    pub now: Now,
    /// `world_from_thing`, and whether it and all that carry it are visible.
    placed: HashMap<usize, (DAffine3, bool)>,
}

impl<'a> Stage<'a> {
    pub fn new(graph: &'a Graph, clocks: &'a Clocks, now: Now) -> Self {
        Self { graph, clocks, now, placed: HashMap::new() }
    }

    pub fn at_film_time(&self, time: f64) -> Self {
        Self::new(self.graph, self.clocks, self.clocks.at(time))
    }

    pub fn at_scene_time(&self, time: f64) -> Self {
        Self::new(self.graph, self.clocks, self.clocks.at_scene_time(time))
    }

    pub fn world_from(&mut self, anchor: Anchor) -> DAffine3 {
        let (world_from_thing, _) = self.place(anchor.thing);
        match (anchor.node, &self.graph.things[anchor.thing].kind) {
            (Some(node), Kind::Object(object)) => world_from_thing * object.pose_of(node, self.now),
            _ => world_from_thing,
        }
    }

    /// A thing's `position`, in the world. With `above`, its y counts from that terrain's surface.
    pub fn locate(&self, thing: usize, world_from_parent: &DAffine3, position: DVec3) -> DVec3 {
        let point = world_from_parent.transform_point3(position);
        let terrain = self.graph.things[thing].above.and_then(|terrain| self.graph.terrain(terrain));
        terrain.map_or(point, |terrain| point.with_y(terrain.surface(point, self.now) + position.y))
    }

    /// The world's y on the highest terrain there.
    pub fn ground_at(&self, point: DVec3) -> f64 {
        self.graph.terrains().map(|terrain| terrain.surface(point, self.now)).fold(f64::NEG_INFINITY, f64::max)
    }

    fn place(&mut self, index: usize) -> (DAffine3, bool) {
        if let Some(placed) = self.placed.get(&index) {
            return *placed;
        }
        let thing = &self.graph.things[index];
        let world_from_parent = thing.parent.map_or(DAffine3::IDENTITY, |parent| self.world_from(parent));
        let parent_shows = thing.parent.is_none_or(|parent| self.place(parent.thing).1);
        let now = self.now;
        let carried = |parent_from_thing: DAffine3, shows: bool| {
            let translation = self.locate(index, &world_from_parent, parent_from_thing.translation);
            (DAffine3 { translation, ..world_from_parent * parent_from_thing }, parent_shows && shows)
        };
        let placed = match &thing.kind {
            Kind::Object(object) => carried(object.parent_from_object(now), object.shows(now)),
            Kind::Mirror(mirror) => carried(mirror.parent_from_mirror(now), mirror.shows(now)),
            Kind::Glass(glass) => carried(glass.parent_from_glass(now), glass.shows(now)),
            Kind::Lamp(lamp) => (lamp.place(index, &world_from_parent, self), parent_shows && lamp.shows(now)),
            Kind::Camera(camera) => (camera.place(index, &world_from_parent, self), true),
            Kind::Terrain(terrain) => (DAffine3::from_translation(terrain.position(self.now)), true),
            Kind::Sun(sun) => {
                (DAffine3::from_quat(looking_along(-self.graph.lighting.direction(*sun, self.now))), true)
            }
            Kind::Unreadable => (world_from_parent, false),
        };
        self.placed.insert(index, placed);
        placed
    }

    /// `aspect` is the picture's width over its height.
    pub fn viewpoint(&mut self, camera: usize, aspect: f64) -> Viewpoint {
        let (world_from_camera, _) = self.place(camera);
        self.graph.camera(camera).expect("a shot's camera is a camera").viewpoint(&world_from_camera, aspect, self)
    }

    pub fn instant(mut self, camera: usize, aspect: f64) -> Instant {
        let floor = self.graph.terrains().map(|terrain| terrain.floor(self.now)).reduce(f64::min).unwrap_or(0.0);
        let (sky, suns) = self.graph.lighting.at(self.now, floor);
        let (camera, fog) = (self.viewpoint(camera, aspect), self.graph.lighting.fog(self.now));
        let mut instant = Instant { camera, sky, suns, fog, fields: self.fields(), ..Instant::default() };
        for (index, thing) in self.graph.things.iter().enumerate() {
            if matches!(thing.kind, Kind::Camera(_)) {
                continue;
            }
            let (world_from_thing, true) = self.place(index) else { continue };
            match &thing.kind {
                Kind::Object(object) => object.draw(&world_from_thing, thing.moves, self.now, &mut instant),
                Kind::Mirror(mirror) => mirror.draw(&world_from_thing, thing.moves, self.now, &mut instant),
                Kind::Glass(glass) => instant.panes.push(glass.pane(index, &mut self)),
                Kind::Lamp(lamp) => instant.lamps.push(lamp.at(&world_from_thing, self.now)),
                Kind::Camera(_) | Kind::Terrain(_) | Kind::Sun(_) | Kind::Unreadable => {}
            }
        }
        instant
            .lamps
            .retain(|lamp| lamp.intensity.max_element() > 0.0 && lamp.cone.is_none_or(|[_, outer]| outer > 1e-3));
        instant
    }

    fn fields(&self) -> Vec<HeightField> {
        self.graph.terrains().filter_map(|terrain| terrain.draw(self.now)).collect()
    }

    /// What `rushes probe` says of each simulation.
    pub fn reports(&mut self) -> serde_json::Map<String, serde_json::Value> {
        let graph = self.graph;
        let report = |index: usize| match &graph.things[index].kind {
            Kind::Glass(glass) => Some((graph.names.name(index).into(), glass.report(index, self))),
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

    fn solids(&self, time: f64, moving: bool) -> Vec<(SolidKey, Instance)> {
        let (mut stage, mut solids) = (self.at_scene_time(time), Vec::new());
        for (index, thing) in self.graph.things.iter().enumerate() {
            let may_move = thing.moves || matches!(&thing.kind, Kind::Object(object) if object.is_animated());
            if moving && !may_move || matches!(thing.kind, Kind::Camera(_)) {
                continue;
            }
            let ((world_from_thing, true), mut drawn) = (stage.place(index), Instant::default()) else { continue };
            match &thing.kind {
                Kind::Object(object) => object.draw(&world_from_thing, thing.moves, stage.now, &mut drawn),
                Kind::Mirror(mirror) => mirror.draw(&world_from_thing, thing.moves, stage.now, &mut drawn),
                Kind::Glass(glass) => drawn.instances.extend(glass.solid(&world_from_thing, thing.moves, stage.now)),
                _ => {}
            }
            let numbered = drawn.instances.into_iter().enumerate().map(|(part, solid)| ((index, part), solid));
            solids.extend(numbered.filter(|(_, solid)| solid.moves == moving));
        }
        solids
    }

    fn terrains(&self, time: f64) -> Vec<HeightField> {
        self.at_scene_time(time).fields()
    }
}
