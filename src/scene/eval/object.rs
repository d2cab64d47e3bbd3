//! An object's local transform, and the instances that it draws.

use std::sync::Arc;

use glam::{DAffine3, Vec4};

use crate::{
    anim::{
        clock::Now,
        cue::Mix,
        transform::{Transform, rotation_from_degrees},
    },
    geometry::{
        deform::Deform,
        mesh::Mesh,
        primitives::{Shape, capsule_joints},
    },
    scene::graph::object::{Geometry, Object},
    sim::Placed,
    snapshot::{Instance, Snapshot, Visibility, material::Material},
};

impl Object {
    pub(super) fn parent_from_object(&self, now: Now) -> DAffine3 {
        self.rigid_transform(now) * self.scale_and_root_motion(now)
    }

    /// Its path, position and rotation.
    fn rigid_transform(&self, now: Now) -> DAffine3 {
        let keyed = Transform {
            rotation: rotation_from_degrees(self.table.rotation.at(now)),
            ..Transform::at(self.table.position.at(now))
        };
        match &self.follow {
            Some(follow) => follow.parent_from_rider(now, 1.0) * keyed.matrix(),
            None => keyed.matrix(),
        }
    }

    /// The part of its transform that a `copy` of it keeps.
    pub(super) fn scale_and_root_motion(&self, now: Now) -> DAffine3 {
        let root_motion = match self.model() {
            Some(model) => model.root_motion.at(&model.cues, now.scene.instant).matrix(),
            None => DAffine3::IDENTITY,
        };
        DAffine3::from_scale(self.scale.at(now)) * root_motion
    }

    /// By its own switches, whatever its ancestors' say.
    pub(super) fn visibility(&self, now: Now) -> Visibility {
        Visibility {
            camera: self.table.camera_visible.is_on(now),
            shadow: self.table.casts_shadow.is_on(now),
        }
    }

    /// The clips that are playing, with their weights.
    pub(super) fn clip_mix(&self, now: Now) -> Mix<'_> {
        let Some(model) = self.model() else {
            return Mix::default();
        };
        // In the model's own units, as its strides are.
        let distance_at = |time: f64| {
            let Some(follow) = &self.follow else { return 0.0 };
            let scale = self.scale.at(now.of_frame()).z.abs().max(1e-9);
            follow.distance(Now::both(time)) / scale
        };
        Mix::new(&model.cues, now.scene, &distance_at)
    }

    /// `pose` has `model_from_node` for each node of its model.
    pub(super) fn draw(&self, placed: &Placed, pose: &[DAffine3], now: Now, snapshot: &mut Snapshot) {
        let first_material = snapshot.materials.len();
        match &self.geometry {
            Geometry::Empty => {}
            Geometry::Mesh(mesh) => self.draw_mesh(mesh, placed, now, snapshot),
            Geometry::Model(model) => model.draw(self, placed, pose, now, snapshot),
        }
        for material in &mut snapshot.materials[first_material..] {
            material.is_shadow_catcher = self.table.shadow_catcher;
        }
    }

    fn draw_mesh(&self, mesh: &Arc<Mesh>, placed: &Placed, now: Now, snapshot: &mut Snapshot) {
        let mut size = self.size.at(now);
        if self.table.text.is_some() {
            size.z *= self.table.depth.at(now);
        }
        // Only a capsule that changes size has joints. They keep its caps round.
        let is_skinned = mesh.joint_count() > 0;
        let deform = is_skinned.then(|| Deform::new(capsule_joints(size.as_vec3()).into(), Vec::new()));
        snapshot.instances.push(Instance {
            label: self.label.clone(),
            mesh: mesh.clone(),
            material: snapshot.materials.len(),
            world_from_mesh: placed.world_from_entity * DAffine3::from_scale(size),
            deform: deform.map(Arc::new),
            moves: placed.moves || self.resizes(),
            visibility: placed.visibility,
        });
        snapshot.materials.push(self.mesh_material(now));
    }

    fn mesh_material(&self, now: Now) -> Material {
        let mut material = Material::default();
        // A plane is thin-walled, and every other shape is a volume that refracts.
        let is_solid = self.table.shape != Some(Shape::Plane);
        material.layers.thickness = is_solid.into();
        let Some(material_override) = &self.material_override else {
            return material;
        };
        // The base colour multiplies the texture.
        if material_override.table.texture.is_some() {
            material.color = Vec4::ONE;
        }
        material_override.apply(material, now)
    }
}
