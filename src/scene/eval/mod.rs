//! Evaluates the graph at one time, to world transforms, poses and a `Snapshot`.
//!
//! Each kind of entity is built in a file of `graph`, and evaluated in the file of the same name here.

mod bodies;
mod camera;
mod draw;
mod foot_placement;
mod ground;
mod ik;
mod instancing;
mod lamp;
mod lens;
mod lighting;
mod line;
mod mirror;
mod model;
mod object;
mod points;
mod preset_sky;
mod scatter;
mod sequence;
mod simulations;
mod transform;

use std::{collections::HashMap, rc::Rc};

use glam::{DAffine3, DVec3};
pub use line::Sight;
use transform::WorldState;

use super::graph::Graph;
use crate::{
    anim::clock::{Clocks, Moment, Now},
    snapshot::Visibility,
};

/// The graph at one time. An entity is evaluated when it is first asked for, after what it depends on, and then cached.
pub struct Evaluator<'a> {
    pub graph: &'a Graph,
    pub now: Now,
    clocks: &'a Clocks,
    scope: Scope,
    /// Set while a snapshot is made, if a simulation needs it.
    frame_eye: Option<DVec3>,
    states: HashMap<usize, WorldState>,
    /// `model_from_node` for each node, by entity.
    poses: HashMap<usize, Rc<[DAffine3]>>,
}

/// What an evaluator is for, where that is not the plain scene. One that is made from another inherits it.
#[derive(Clone, Copy, Default)]
struct Scope {
    /// Set while a `copy` or a `grid` is drawn.
    subtree: Option<Subtree>,
    /// Whether simulations draw only their solids, and objects neither points nor sequences.
    solids_only: bool,
    /// Whether those are drawn all the same, to find a thing's size.
    is_measuring: bool,
    /// Scene seconds from one sample to the next, if anything looks at how the scene moves within the frame.
    sample_gap: Option<f64>,
    /// The model whose inverse kinematics is being solved. It is not drawn, so that it is no part of its own ground.
    /// No other model is solved meanwhile, so that two can look at each other.
    solving: Option<usize>,
    /// Whether rigid bodies stay on their keys, as they do for all that their own physics asks.
    follows_keys: bool,
    /// An entity that counts as visible, whatever its keys and its ancestors' say.
    shown: Option<usize>,
}

/// An entity and its descendants, as they are drawn again for a `copy` or a `grid`.
#[derive(Clone, Copy)]
struct Subtree {
    root: usize,
    world_from_parent: DAffine3,
    /// Whether the root's own position, rotation and `visible` are left out, as they are for a `copy`.
    is_copy: bool,
    /// Whether what draws the subtree ever moves.
    moves: bool,
    /// What the root inherits.
    visibility: Visibility,
}

impl<'a> Evaluator<'a> {
    pub fn new(graph: &'a Graph, clocks: &'a Clocks, now: Now) -> Self {
        Self {
            graph,
            now,
            clocks,
            scope: Scope::default(),
            frame_eye: None,
            states: HashMap::new(),
            poses: HashMap::new(),
        }
    }

    pub fn with_sample_gap(mut self, seconds: Option<f64>) -> Self {
        self.scope.sample_gap = seconds;
        self
    }

    /// A new evaluator with the same scope and nothing cached.
    fn at(&self, now: Now) -> Self {
        Self {
            scope: self.scope,
            ..Self::new(self.graph, self.clocks, now)
        }
    }

    fn at_film_time(&self, time: f64) -> Self {
        self.at(self.clocks.at(time))
    }

    fn at_scene_time(&self, time: f64) -> Self {
        self.at(self.clocks.at_scene_time(time))
    }

    /// `time_offset` is how many seconds the subtree's scene time runs ahead.
    fn for_subtree(&self, subtree: Subtree, time_offset: f64) -> Self {
        let scene = Moment {
            instant: self.now.scene.instant + time_offset,
            frame: self.now.scene.frame + time_offset,
        };
        let mut evaluator = self.at(Now { scene, ..self.now });
        evaluator.scope.subtree = Some(subtree);
        evaluator
    }

    fn for_solids(&self) -> Self {
        let mut evaluator = self.at(self.now);
        evaluator.scope.solids_only = true;
        evaluator
    }

    fn for_solving(&self, entity: usize) -> Self {
        let mut evaluator = self.at(self.now);
        evaluator.scope.solving = Some(entity);
        evaluator
    }

    fn subtree_moves(&self) -> bool {
        self.scope.subtree.is_some_and(|subtree| subtree.moves)
    }

    /// Whether an entity ever moves, where this evaluator draws it.
    fn moves(&self, entity: usize) -> bool {
        self.graph.entities[entity].moves || self.subtree_moves()
    }
}
