//! Counts what the graph would draw with its copies and grids expanded, and reports a film that is past a limit.

use super::{Graph, Kind, grid};
use crate::{base::diagnostic::Diagnostics, timeline::tables::GridTable};

const MAX_LAMPS: f64 = 256.0;
const MAX_PANES: f64 = 4096.0;
const MAX_GRID_COPIES: f64 = 4e6;
const MAX_INSTANCES: f64 = 64e6;
const MAX_POSED: f64 = 1e6;

/// No copy hides another that lies in the same place, so each costs a whole drawing, and every ray meets them all.
const MAX_COPIES_IN_ONE_PLACE: usize = 1000;

/// Of parents and copies together. It bounds the stack, and is also how a copy that contains itself is found.
const MAX_DEPTH: usize = 300;

/// What drawing a subtree makes, at most. Nested grids multiply the counts, so integers could overflow.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    lamps: f64,
    panes: f64,
    instances: f64,
    grid_copies: f64,
    /// How many times an entity is evaluated.
    posed: f64,
    /// Why the first thing within it that cannot be copied cannot be.
    copy_error: Option<&'static str>,
    /// Levels below its root.
    depth: usize,
}

impl Counts {
    pub fn has_lamps(&self) -> bool {
        self.lamps > 0.0
    }

    /// Of one entity, without its children or what it copies.
    fn of_entity(kind: &Kind) -> Self {
        let mut counts = Self {
            posed: 1.0,
            ..Self::default()
        };
        match kind {
            Kind::Object(object) => {
                counts.lamps = object.light_count() as f64;
                counts.instances = object.instance_count() as f64;
                counts.copy_error = object
                    .table
                    .point_glow
                    .as_ref()
                    .map(|_| "glowing points; name their file again instead");
            }
            Kind::Simulation { simulation, .. } => {
                counts.lamps = simulation.lamp_count() as f64;
                counts.panes = simulation.pane_count() as f64;
                counts.copy_error = simulation.copy_error();
            }
            Kind::Lamp(_) => counts.lamps = 1.0,
            Kind::Mirror(_) => counts.panes = 1.0,
            _ => {}
        }
        counts
    }

    fn add_child(&mut self, child: Self) {
        self.lamps += child.lamps;
        self.panes += child.panes;
        self.instances += child.instances;
        self.grid_copies += child.grid_copies;
        self.posed += child.posed;
        self.copy_error = self.copy_error.or(child.copy_error);
        self.depth = self.depth.max(child.depth + 1);
    }

    /// `is_copy` if the grid's object has a `copy` too.
    fn repeated(self, grid: &GridTable, is_copy: bool) -> Self {
        let copies = grid::copy_count(grid) as f64;
        let prototypes = grid::prototype_count(grid) as f64;
        let copies_with_lamps = if grid.lamps {
            copies
        } else if is_copy {
            0.0
        } else {
            1.0
        };
        Self {
            lamps: self.lamps * copies_with_lamps,
            panes: self.panes * copies,
            instances: self.instances * copies,
            grid_copies: self.grid_copies * prototypes + copies,
            posed: self.posed * prototypes,
            ..self
        }
    }

    /// The message for the first limit that is passed.
    fn limit_error(&self) -> Option<String> {
        let check =
            |count: f64, limit: f64, what: &str| (count > limit).then(|| format!("the limit is {limit} {what}"));
        let posed = "things to pose, counting each `copy` and each phase of a grid";
        check(self.lamps, MAX_LAMPS, "lamps, counting those in models and copies")
            .or_else(|| check(self.panes, MAX_PANES, "mirrors and panes"))
            .or_else(|| check(self.grid_copies, MAX_GRID_COPIES, "copies in grids"))
            .or_else(|| check(self.instances, MAX_INSTANCES, "meshes, counting all copies"))
            .or_else(|| check(self.posed, MAX_POSED, posed))
    }
}

/// Reports copies that cannot be made, and the first limit that is passed. Returns the counts up to that point.
pub fn check(graph: &Graph, problems: &mut Diagnostics) -> Counts {
    let mut counter = Counter {
        graph,
        cache: vec![None; graph.entities.len()],
    };
    let mut total = Counts::default();
    for root in graph
        .indices()
        .filter(|&entity| graph.entities[entity].parent.is_none())
    {
        let Some(counts) = counter.count(root, 0, problems) else {
            break;
        };
        total.add_child(counts);
        if let Some(message) = total.limit_error() {
            problems.error(graph.names.span(root), message);
            break;
        }
    }
    total
}

struct Counter<'a> {
    graph: &'a Graph,
    /// By entity, so that a subtree is counted once however often it is copied.
    cache: Vec<Option<Counts>>,
}

impl Counter<'_> {
    /// Of the subtree at `entity`, which is reached at `depth`. `None` if it runs too deep.
    fn count(&mut self, entity: usize, depth: usize, problems: &mut Diagnostics) -> Option<Counts> {
        let cached = self.cache[entity];
        if depth + cached.map_or(0, |counts| counts.depth) > MAX_DEPTH {
            self.report_too_deep(entity, problems);
            return None;
        }
        if cached.is_none() {
            self.cache[entity] = self.count_uncached(entity, depth, problems);
        }
        self.cache[entity]
    }

    fn count_uncached(&mut self, entity: usize, depth: usize, problems: &mut Diagnostics) -> Option<Counts> {
        let graph = self.graph;
        let name = graph.names.name(entity);
        let span = graph.names.span(entity);
        let original = graph.object(entity).and_then(|object| object.original);
        let grid = graph.grid(entity);

        if let Some(grid) = grid
            && grid::copies_in_one_place(grid) > MAX_COPIES_IN_ONE_PLACE
        {
            let message = format!(
                "the limit is {MAX_COPIES_IN_ONE_PLACE} copies in one place; give the grid a wider `spacing`, or a `scatter`"
            );
            problems.error(grid.place.near("spacing"), message);
        }

        let mut counts = Counts::of_entity(&graph.entities[entity].kind);
        for &child in original.iter().chain(&graph.entities[entity].children) {
            let of_child = self.count(child, depth + 1, problems)?;
            let is_copied = original == Some(child) || grid.is_some();
            if is_copied && let Some(reason) = of_child.copy_error {
                problems.error(span, format!("`{name}` would copy {reason}"));
            }
            counts.add_child(of_child);
        }
        if let Some(original) = original
            && !matches!(graph.entities[original].kind, Kind::Object(_) | Kind::Unreadable)
        {
            let message = "`copy` takes an object; to copy anything else, give it an object for its `parent`";
            problems.error(span, message);
        }
        Some(grid.map_or(counts, |grid| counts.repeated(grid, original.is_some())))
    }

    fn report_too_deep(&self, entity: usize, problems: &mut Diagnostics) {
        // Deep nesting with no copy in it has been reported by the dependency sort.
        if problems.has_errors() {
            return;
        }
        let name = self.graph.names.name(entity);
        let message = format!("`{name}` lies within a copy of itself, or deeper than {MAX_DEPTH} copies and parents");
        problems.error(self.graph.names.span(entity), message);
    }
}
