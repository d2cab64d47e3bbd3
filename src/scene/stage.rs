//! Where everything is at one time. Each thing is placed when first asked for, after what it depends on.

use std::collections::HashMap;

use glam::{DAffine3, DVec3};

use super::{
    graph::{Graph, Kind},
    instant::{Instant, Viewpoint},
    names::Anchor,
};
use crate::anim::{
    clock::{Clocks, Now},
    transform::looking_along,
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
        let placed = match &thing.kind {
            Kind::Object(object) => {
                let parent_from_object = object.parent_from_object(self.now);
                let translation = self.locate(index, &world_from_parent, parent_from_object.translation);
                (
                    DAffine3 { translation, ..world_from_parent * parent_from_object },
                    parent_shows && object.shows(self.now),
                )
            }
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
        let fields = self.graph.terrains().filter_map(|terrain| terrain.draw(self.now)).collect();
        let mut instant = Instant {
            camera: self.viewpoint(camera, aspect),
            sky,
            suns,
            materials: Vec::new(),
            instances: Vec::new(),
            fields,
        };
        for (index, thing) in self.graph.things.iter().enumerate() {
            if let Kind::Object(object) = &thing.kind
                && let (world_from_object, true) = self.place(index)
            {
                object.draw(&world_from_object, self.now, &mut instant);
            }
        }
        instant
    }
}
