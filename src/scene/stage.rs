//! Where everything is at one time. Each thing is placed when first asked for, after what it depends on.

use std::collections::HashMap;

use glam::DAffine3;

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

    fn place(&mut self, index: usize) -> (DAffine3, bool) {
        if let Some(placed) = self.placed.get(&index) {
            return *placed;
        }
        let thing = &self.graph.things[index];
        let world_from_parent = thing.parent.map_or(DAffine3::IDENTITY, |parent| self.world_from(parent));
        let parent_shows = thing.parent.is_none_or(|parent| self.place(parent.thing).1);
        let placed = match &thing.kind {
            Kind::Object(object) => {
                (world_from_parent * object.parent_from_object(self.now), parent_shows && object.shows(self.now))
            }
            Kind::Camera(camera) => (camera.place(&world_from_parent, self), true),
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
        let (sky, suns) = self.graph.lighting.at(self.now);
        let mut instant =
            Instant { camera: self.viewpoint(camera, aspect), sky, suns, materials: Vec::new(), instances: Vec::new() };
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
