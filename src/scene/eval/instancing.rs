//! `copy` and `grid`: a subtree drawn again, on a stage of its own.

use glam::{DAffine3, DVec2, DVec3};

use super::{Evaluator, Root};
use crate::{
    anim::{noise::random, transform::rotation_of},
    base::diagnostic::Diagnostics,
    load::names::Anchor,
    scene::graph::{Graph, Kind, lamp::MOST_LAMPS},
    snapshot::{
        Lamp, Pane, Snapshot,
        crowd::{Crowd, Placement, Prototype},
    },
    timeline::tables::GridTable,
};

/// A crowd's copies share this many poses, so posing and skinning cost the same for any count.
const PHASES: usize = 32;
/// Over a whole film: the copies that grids place, the instances that they stand for, and the things that are posed.
const MOST_COPIES: f64 = 4e6;
const MOST_INSTANCES: f64 = 64e6;
const MOST_POSED: f64 = 1e6;
const MOST_PANES: f64 = 4096.0;
const DEEPEST: usize = 300;

fn prototype_count(grid: &GridTable) -> usize {
    if grid.phase > 0.0 {
        PHASES.min(grid.count[0] as usize * grid.count[1] as usize)
    } else {
        1
    }
}

impl Evaluator<'_> {
    /// A thing and all below it. A grid draws its own children.
    pub(super) fn draw_tree(&mut self, entity: usize, snapshot: &mut Snapshot) {
        if self.posed == Some(entity) {
            return;
        }
        self.draw(entity, snapshot);
        if self.graph.grid(entity).is_none() {
            self.graph.entities[entity]
                .children
                .iter()
                .for_each(|&child| self.draw_tree(child, snapshot));
        }
    }

    pub(super) fn draw_copy(&mut self, entity: usize, original: usize, snapshot: &mut Snapshot) {
        let (world_from_parent, moves) = (self.world_from(Anchor { entity, node: None }), self.moves(entity));
        self.beneath(
            Root {
                entity: original,
                world_from_parent,
                is_replaced: true,
                moves,
            },
            0.0,
        )
        .draw_tree(original, snapshot);
    }

    pub(super) fn draw_grid(&mut self, entity: usize, grid: &GridTable, snapshot: &mut Snapshot) {
        let (root, graph, mut prototypes) = (self.root_of(entity), self.graph, Vec::new());
        let mut extras: Vec<(DVec3, Vec<Lamp>, Vec<Pane>)> = Vec::new();
        for index in 0..prototype_count(grid) {
            let mut stage = self.beneath(root, grid.phase * index as f64 / prototype_count(grid) as f64);
            let mut drawn = Snapshot {
                materials: std::mem::take(&mut snapshot.materials),
                ..Snapshot::default()
            };
            stage.draw_own(entity, &mut drawn);
            graph.entities[entity]
                .children
                .iter()
                .for_each(|&child| stage.draw_tree(child, &mut drawn));
            let pivot = stage.world_from(Anchor { entity, node: None }).translation;
            snapshot.materials = drawn.materials;
            snapshot.suns.extend(drawn.suns.into_iter().filter(|_| index == 0));
            prototypes.push(Prototype::new(drawn.instances, drawn.crowds, pivot));
            extras.push((pivot, drawn.lamps, drawn.panes));
        }

        let ([columns, rows], spacing) = (grid.count.map(i64::from), grid.spacing.at(self.now));
        let terrain = graph.entities[entity].above.and_then(|terrain| graph.terrain(terrain));
        let copy = |index: i64| {
            let chance = |draw: i64| random(grid.seed.into(), 4 * index + draw);
            let cell = DVec2::new(
                (2 * (index % columns) - columns + 1) as f64,
                (2 * (index / columns) - rows + 1) as f64,
            ) / 2.0;
            let place = cell * spacing + DVec2::new(chance(0), chance(1)) * grid.scatter;
            let prototype = ((chance(2) + 1.0) / 2.0 * prototypes.len() as f64) as usize;
            let (shift, pivot) = (
                root.world_from_parent
                    .transform_vector3(DVec3::new(place.x, 0.0, place.y)),
                extras[prototype].0,
            );
            let rise =
                terrain.map(|terrain| terrain.surface(pivot + shift, self.now) - terrain.surface(pivot, self.now));
            Placement {
                prototype,
                shift: shift.with_y(rise.unwrap_or(shift.y)),
                turn: chance(3) * grid.turn.to_radians(),
            }
        };
        let copies: Vec<Placement> = (0..columns * rows).map(copy).collect();

        let lit = graph
            .object(entity)
            .filter(|object| object.original.is_none())
            .map(|_| rows / 2 * columns + columns / 2);
        for (index, copy) in (0..).zip(&copies) {
            let (pivot, lamps, panes) = &extras[copy.prototype];
            let moved = |position: DVec3, rotation: glam::DQuat| {
                let matrix = copy.matrix(*pivot) * DAffine3::from_rotation_translation(rotation, position);
                (matrix.translation, rotation_of(&matrix))
            };
            for lamp in lamps.iter().filter(|_| grid.lamps || lit == Some(index)) {
                let (position, rotation) = moved(lamp.position, lamp.rotation);
                snapshot.lamps.push(Lamp {
                    position,
                    rotation,
                    ..*lamp
                });
            }
            for pane in panes {
                let (position, rotation) = moved(pane.position, pane.rotation);
                snapshot.panes.push(Pane {
                    position,
                    rotation,
                    ..pane.clone()
                });
            }
        }
        snapshot.crowds.push(Crowd::new(prototypes, copies));
    }
}

/// What drawing a subtree makes, at most.
#[derive(Clone, Copy, Default)]
struct Tally {
    lamps: f64,
    panes: f64,
    instances: f64,
    copies: f64,
    posed: f64,
    /// The first `Simulation::copy_error` within it.
    copy_error: Option<&'static str>,
    depth: usize,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.lamps += other.lamps;
        self.panes += other.panes;
        self.instances += other.instances;
        self.copies += other.copies;
        self.posed += other.posed;
        self.copy_error = self.copy_error.or(other.copy_error);
        self.depth = self.depth.max(other.depth + 1);
    }
}

/// Reports copies that hold themselves, and films past a limit. Returns whether there is any lamp.
pub fn check(graph: &Graph, problems: &mut Diagnostics) -> bool {
    let (mut known, mut total) = (vec![None; graph.entities.len()], Tally::default());
    for entity in (0..graph.entities.len()).filter(|&entity| graph.entities[entity].parent.is_none()) {
        let Some(tally) = tally(graph, entity, 0, &mut known, problems) else {
            break;
        };
        total.add(tally);
        let limits = [
            (
                total.lamps,
                MOST_LAMPS as f64,
                "lamps, counting those in models and copies",
            ),
            (total.panes, MOST_PANES, "mirrors and panes"),
            (total.copies, MOST_COPIES, "copies in grids"),
            (total.instances, MOST_INSTANCES, "meshes, counting all copies"),
            (
                total.posed,
                MOST_POSED,
                "things to pose, counting each `copy` and each phase of a grid",
            ),
        ];
        if let Some((_, most, what)) = limits.into_iter().find(|(count, most, _)| count > most) {
            problems.error(graph.names.span(entity), format!("the limit is {most} {what}"));
            break;
        }
    }
    total.lamps > 0.0
}

fn tally(
    graph: &Graph,
    entity: usize,
    depth: usize,
    known: &mut [Option<Tally>],
    problems: &mut Diagnostics,
) -> Option<Tally> {
    let (name, span) = (graph.names.name(entity), graph.names.span(entity));
    if depth + known[entity].map_or(0, |tally| tally.depth) > DEEPEST {
        // Deep nesting with no copy in it has its own report.
        (!problems.has_errors()).then(|| {
            problems.error(
                span,
                format!("`{name}` lies within a copy of itself, or deeper than {DEEPEST} copies and parents"),
            )
        });
        return None;
    }
    if known[entity].is_some() {
        return known[entity];
    }
    let mut sum = match &graph.entities[entity].kind {
        Kind::Object(object) => Tally {
            lamps: object.light_count() as f64,
            instances: object.part_count() as f64,
            ..Tally::default()
        },
        Kind::Simulation { simulation, .. } => Tally {
            lamps: simulation.lamp_count() as f64,
            panes: simulation.pane_count() as f64,
            copy_error: simulation.copy_error(),
            ..Tally::default()
        },
        Kind::Lamp(_) => Tally {
            lamps: 1.0,
            ..Tally::default()
        },
        Kind::Mirror(_) => Tally {
            panes: 1.0,
            ..Tally::default()
        },
        _ => Tally::default(),
    };
    sum.posed = 1.0;
    let original = graph.object(entity).and_then(|object| object.original);
    for below in original.iter().chain(&graph.entities[entity].children) {
        let tally = tally(graph, *below, depth + 1, known, problems)?;
        let is_copied = original == Some(*below) || graph.grid(entity).is_some();
        if is_copied && let Some(reason) = tally.copy_error {
            problems.error(span, format!("`{name}` would copy {reason}"));
        }
        sum.add(tally);
    }
    if original.is_some_and(|original| !matches!(graph.entities[original].kind, Kind::Object(_) | Kind::Unreadable)) {
        problems.error(
            span,
            "`copy` takes an object; to copy anything else, give it an object for its `parent`",
        );
    }
    if let Some(grid) = graph.grid(entity) {
        let (count, prototypes) = (
            f64::from(grid.count[0]) * f64::from(grid.count[1]),
            prototype_count(grid) as f64,
        );
        sum = Tally {
            lamps: sum.lamps * if grid.lamps { count } else { original.is_none().into() },
            panes: sum.panes * count,
            instances: sum.instances * count,
            copies: sum.copies * prototypes + count,
            posed: sum.posed * prototypes,
            ..sum
        };
    }
    known[entity] = Some(sum);
    Some(sum)
}
