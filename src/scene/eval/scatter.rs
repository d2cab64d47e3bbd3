//! Draws a scatter, for each frame's camera.

use glam::DAffine3;

use super::{Evaluator, Subtree, line::Sight};
use crate::{
    flora::Species,
    scatter::{Ground, MeshTop, Moment, Outlook, Planting},
    scene::graph::scatter::Scatter,
    sim::Surroundings,
    snapshot::{Snapshot, Visibility},
};

impl Scatter {
    pub(super) fn draw(&self, sight: Sight, evaluator: &Evaluator<'_>, snapshot: &mut Snapshot) {
        let now = evaluator.now;
        if !self.table.visible.is_on(now) {
            return;
        }
        let Some(cover) = self
            .cover
            .get_or_init(|| Some(self.cover_of(self.copied_species(evaluator)?)))
        else {
            return;
        };
        let terrain = evaluator.graph.terrain(self.on);
        let planting = Planting {
            rules: &self.rules,
            ground: match terrain {
                Some(terrain) => Ground::Terrain(terrain.field(now.of_frame()).into()),
                None => Ground::Mesh(self.mesh_top.get_or_init(|| self.top_of_object(evaluator))),
            },
            // Water that rises later floods them.
            water_level: terrain.and_then(|_| evaluator.liquid_level(self.on, 0.0)),
        };
        let mut materials = cover.species.materials.clone();
        for (material, name) in materials.iter_mut().zip(&self.material_names) {
            *material = self.material_overrides.apply(name, material.clone(), now);
        }
        let moment = Moment {
            materials,
            visibility: Visibility {
                camera: true,
                shadow: self.table.casts_shadow.is_on(now),
            },
            time: now.scene.instant,
            wind: evaluator.wind(now.scene.instant),
        };
        let outlook = Outlook {
            camera: sight.camera,
            rows: sight.size.y,
            aspect: f64::from(sight.size.x) / f64::from(sight.size.y),
        };
        cover.draw(&planting, outlook, moment, snapshot);
    }

    fn copied_species(&self, evaluator: &Evaluator<'_>) -> Option<Species> {
        let root = self.original?;
        let subtree = Subtree {
            root,
            world_from_parent: DAffine3::IDENTITY,
            is_copy: true,
            moves: false,
            visibility: Visibility::default(),
        };
        let mut drawn = Snapshot::default();
        let mut evaluator = evaluator.keyed_at(0.0).for_solids().for_subtree(subtree, 0.0);
        evaluator.draw_tree(root, &mut drawn);
        drawn.expand_crowds(false, |_| true);
        Species::of_instances(&drawn.instances, DAffine3::IDENTITY, drawn.materials)
    }

    fn top_of_object(&self, evaluator: &Evaluator<'_>) -> MeshTop {
        let mut evaluator = evaluator.keyed_at(0.0).for_solids();
        evaluator.scope.shown = Some(self.on);
        let mut drawn = Snapshot::default();
        evaluator.draw(self.on, &mut drawn);
        drawn.expand_crowds(false, |_| true);
        MeshTop::new(&drawn.instances)
    }
}
