//! Finds the objects that have a `body`, numbers their bodies, and reports those that physics cannot move.

use std::ops::Range;

use super::{Graph, grid};
use crate::{base::diagnostic::Diagnostics, sim::bodies::Bodies, timeline::tables::BodyTable};

const MAX_BODIES: usize = 100_000;

#[derive(Default)]
pub struct RigidBodies {
    pub world: Bodies,
    /// By entity, the numbers of its bodies in that world. A grid has one for each copy.
    pub numbers: Vec<Range<usize>>,
    /// By entity, the scene time from which physics places it, as a body or as something that depends on one.
    pub simulated_from: Vec<Option<f64>>,
    /// By entity, whether it is a vehicle that bodies can push, or depends on one.
    pub is_pushed: Vec<bool>,
    /// The scene time at which the first is let go.
    pub start: Option<f64>,
}

impl Graph {
    pub fn body(&self, entity: usize) -> Option<&BodyTable> {
        self.object(entity)?.table.body.as_ref()
    }
}

impl RigidBodies {
    /// `order` has each entity after those that it depends on.
    pub fn new(graph: &Graph, order: &[usize], problems: &mut Diagnostics) -> Self {
        let mut simulated_from: Vec<Option<f64>> = vec![None; graph.entities.len()];
        let mut is_pushed = vec![false; graph.entities.len()];
        for &entity in order {
            let dependencies = graph.dependencies(entity);
            let is_pushable = graph
                .simulation(entity)
                .is_some_and(|each| each.pushable_mass().is_some());
            is_pushed[entity] = is_pushable || dependencies.iter().any(|anchor| is_pushed[anchor.entity]);
            let starts = dependencies.iter().filter_map(|anchor| simulated_from[anchor.entity]);
            let inherited = starts.reduce(f64::min);
            if let Some(body) = graph.body(entity)
                && let Some(reason) = refusal(graph, entity, inherited.is_some())
            {
                problems.error(&body.place.span, reason);
            }
            simulated_from[entity] = graph.body(entity).map(|body| body.start.0).or(inherited);
        }

        let mut numbers = Vec::new();
        let mut total = 0;
        for entity in graph.indices() {
            let first = total;
            if let Some(body) = graph.body(entity) {
                total += graph.grid(entity).map_or(1, grid::copy_count);
                if first <= MAX_BODIES && total > MAX_BODIES {
                    problems.error(&body.place.span, format!("the limit is {MAX_BODIES} bodies"));
                }
            }
            numbers.push(first..total);
        }
        Self {
            world: Bodies::default(),
            numbers,
            start: simulated_from.iter().flatten().copied().reduce(f64::min),
            simulated_from,
            is_pushed,
        }
    }
}

fn refusal(graph: &Graph, entity: usize, is_carried_by_body: bool) -> Option<&'static str> {
    let object = graph.object(entity)?;
    let is_empty = object.instance_count() == 0 && object.original.is_none();
    if is_carried_by_body {
        Some("a body cannot be carried by another; without its own `body`, it is a part of that one")
    } else if graph.entities[entity].is_in_grid {
        Some("give the `body` to the object that has the `grid`, and each copy is one")
    } else if graph.grid(entity).is_some_and(|grid| grid.phase > 0.0) {
        Some("a grid of bodies has no `phase`, as all are let go at once")
    } else if is_empty && graph.entities[entity].children.is_empty() {
        Some("a body needs a `shape`, a `model`, `text`, a `copy` or children")
    } else {
        None
    }
}
