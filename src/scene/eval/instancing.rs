//! `copy` and `grid`: a subtree drawn again, by an evaluator of its own.

use glam::{DAffine3, DQuat, DVec2, DVec3};

use super::{Evaluator, Subtree};
use crate::{
    anim::{clock::Now, noise, transform::rotation_of},
    scene::graph::{grid, terrain::Terrain},
    sim::Placed,
    snapshot::{
        Lamp, Pane, Snapshot,
        crowd::{Crowd, Fade, Placement, Prototype},
    },
    timeline::tables::GridTable,
};

pub fn draw_copy(evaluator: &Evaluator<'_>, copy: &Placed, original: usize, snapshot: &mut Snapshot) {
    let subtree = Subtree {
        root: original,
        world_from_parent: copy.world_from_entity,
        is_copy: true,
        moves: copy.moves,
        visibility: copy.visibility,
    };
    evaluator.for_subtree(subtree, 0.0).draw_tree(original, snapshot);
}

/// Draws the subtree once for each prototype, and adds a crowd of their copies.
pub fn draw_grid(evaluator: &mut Evaluator<'_>, entity: usize, table: &GridTable, snapshot: &mut Snapshot) {
    if !evaluator.world_state(entity).is_visible {
        return;
    }
    let graph = evaluator.graph;
    let subtree = evaluator.subtree_at(entity);
    let prototype_count = grid::prototype_count(table);
    let mut prototypes = Vec::new();
    let mut fixtures = Vec::new();
    for index in 0..prototype_count {
        let time_offset = table.phase * index as f64 / prototype_count as f64;
        let mut evaluator = evaluator.for_subtree(subtree, time_offset);
        let drawn = draw_prototype(&mut evaluator, entity, snapshot);
        let pivot = evaluator.world_from(entity.into()).translation;
        // A sun lights the whole scene, so copies must not multiply it.
        if index == 0 {
            snapshot.suns.extend(drawn.suns);
        }
        prototypes.push(Prototype::new(drawn.instances, drawn.crowds, pivot));
        fixtures.push(Fixtures {
            pivot,
            lamps: drawn.lamps,
            panes: drawn.panes,
        });
    }

    // Bodies are laid out as they were when they were let go.
    let body = evaluator.released_body(entity);
    let (now, world_from_parent) = match body {
        Some(body) => {
            let mut keyed = evaluator.keyed_at(body.start.0);
            (keyed.now, keyed.subtree_at(entity).world_from_parent)
        }
        None => (evaluator.now, subtree.world_from_parent),
    };
    let layout = Layout {
        table,
        spacing: table.spacing.at(now),
        world_from_parent,
        terrain: graph.terrain_under(entity),
        fixtures: &fixtures,
        now,
    };
    let mut placements: Vec<Placement> = (0..grid::copy_count(table) as i64)
        .map(|index| layout.placement(index))
        .collect();
    if body.is_some() {
        for (placement, motion) in placements.iter_mut().zip(evaluator.body_motions(entity)) {
            placement.matrix = motion * placement.matrix;
        }
    }

    // A copy's original already has the lamps.
    let is_original = graph.object(entity).is_some_and(|object| object.original.is_none());
    for (index, placement) in (0..).zip(&placements) {
        let has_lamps = table.lamps || (is_original && index == layout.middle_index());
        fixtures[placement.prototype].draw(placement, has_lamps, snapshot);
    }
    snapshot.crowds.push(Crowd::new(prototypes, placements));
}

/// Draws into a snapshot of its own, but adds its materials to `scene`, whose list the instances index.
fn draw_prototype(evaluator: &mut Evaluator<'_>, entity: usize, scene: &mut Snapshot) -> Snapshot {
    let mut drawn = Snapshot::default();
    std::mem::swap(&mut drawn.materials, &mut scene.materials);
    evaluator.draw_once(entity, &mut drawn);
    evaluator.draw_children(entity, &mut drawn);
    std::mem::swap(&mut drawn.materials, &mut scene.materials);
    drawn
}

/// A prototype's lamps and panes. A crowd holds only meshes, so these are placed for each copy.
struct Fixtures {
    /// What the prototype's copies turn about.
    pivot: DVec3,
    lamps: Vec<Lamp>,
    panes: Vec<Pane>,
}

impl Fixtures {
    fn draw(&self, placement: &Placement, has_lamps: bool, snapshot: &mut Snapshot) {
        let moved = |rotation: DQuat, position: DVec3| {
            placement.matrix * DAffine3::from_rotation_translation(rotation, position)
        };
        if has_lamps {
            for lamp in &self.lamps {
                let world_from_lamp = moved(lamp.rotation, lamp.position);
                snapshot.lamps.push(Lamp {
                    position: world_from_lamp.translation,
                    rotation: rotation_of(&world_from_lamp),
                    ..lamp.clone()
                });
            }
        }
        for pane in &self.panes {
            let world_from_pane = moved(pane.rotation, pane.position);
            snapshot.panes.push(Pane {
                position: world_from_pane.translation,
                rotation: rotation_of(&world_from_pane),
                ..pane.clone()
            });
        }
    }
}

/// Where a grid's copies stand. They are numbered row by row.
struct Layout<'a> {
    table: &'a GridTable,
    spacing: DVec2,
    world_from_parent: DAffine3,
    terrain: Option<&'a Terrain>,
    /// One for each prototype.
    fixtures: &'a [Fixtures],
    now: Now,
}

impl Layout<'_> {
    fn middle_index(&self) -> i64 {
        let [columns, rows] = self.table.count.map(i64::from);
        rows / 2 * columns + columns / 2
    }

    /// A copy's column and row, counted from the centre of the grid.
    fn cell(&self, index: i64) -> DVec2 {
        let [columns, rows] = self.table.count.map(i64::from);
        let half_cells_x = 2 * (index % columns) - columns + 1;
        let half_cells_z = 2 * (index / columns) - rows + 1;
        DVec2::new(half_cells_x as f64, half_cells_z as f64) / 2.0
    }

    fn placement(&self, index: i64) -> Placement {
        // Each copy has four random numbers of its own, from -1 to 1.
        let random = |draw: i64| noise::random(self.table.seed.into(), 4 * index + draw);
        let jitter = DVec2::new(random(0), random(1)) * self.table.scatter;
        let prototype = ((random(2) + 1.0) / 2.0 * self.fixtures.len() as f64) as usize;
        let turn = random(3) * self.table.turn.to_radians();

        let offset = self.cell(index) * self.spacing + jitter;
        let mut shift = self
            .world_from_parent
            .transform_vector3(DVec3::new(offset.x, 0.0, offset.y));
        let pivot = self.fixtures[prototype].pivot;
        if let Some(terrain) = self.terrain {
            shift.y = terrain.surface(pivot + shift, self.now) - terrain.surface(pivot, self.now);
        }
        let mut matrix = DAffine3::from_rotation_y(turn);
        matrix.translation = pivot - matrix.transform_vector3(pivot) + shift;
        Placement {
            prototype,
            matrix,
            fade: Fade::WHOLE,
        }
    }
}
