//! What a sequence draws at one time.

use std::sync::Arc;

use super::Scope;
use crate::{
    anim::clock::Now,
    geometry::{deform::Deform, point_cloud::CloudPose},
    scene::graph::{object::Object, sequence::Sequence},
    sim::Placed,
    snapshot::{Instance, Snapshot},
};

impl Sequence {
    /// Its meshes are those of the frame's own time, and go straight on within the shutter.
    pub(super) fn draw(&self, object: &Object, placed: &Placed, now: Now, scope: &Scope, snapshot: &mut Snapshot) {
        let place = self.steps.place(now.scene);
        let pieces = match self.steps.pieces(place, scope.sample_gap.is_some()) {
            Ok(pieces) => pieces,
            Err(fault) => return snapshot.faults.push(fault),
        };
        let motion = place.elapsed as f32;
        for piece in pieces.iter() {
            let deform = match &piece.mesh.cloud {
                Some(cloud) => {
                    let motion = if cloud.points.velocities.is_empty() {
                        0.0
                    } else {
                        motion
                    };
                    Some(
                        CloudPose {
                            motion,
                            radius: cloud.natural_radius,
                        }
                        .deform(),
                    )
                }
                None => (!piece.mesh.triangles.is_rigid()).then(|| Deform::new(Vec::new(), vec![motion])),
            };
            snapshot.instances.push(Instance {
                label: object.label.clone(),
                mesh: piece.mesh.clone(),
                material: snapshot.materials.len(),
                world_from_mesh: placed.world_from_entity * piece.model_from_mesh,
                deform: deform.map(Arc::new),
                moves: true,
                visibility: placed.visibility,
            });
            snapshot
                .materials
                .push(object.model_material(&piece.material, &self.material_overrides, now, scope));
        }
    }
}
