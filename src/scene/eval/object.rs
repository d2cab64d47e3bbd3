//! An object's local transform, and the instances that it draws.

use std::sync::Arc;

use glam::{DAffine3, Vec4};

use super::Scope;
use crate::{
    anim::{
        clock::Now,
        cue::Mix,
        foot_lock::FootLock,
        transform::{Transform, rotation_from_degrees},
    },
    geometry::{
        deform::Deform,
        mesh::Mesh,
        primitives::{Shape, capsule_joints},
    },
    import::model::NamedMaterial,
    load::material_override::{MaterialOverride, MaterialOverrides},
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
        Mix::new(&model.cues, now.scene, &|time| self.distance_at(time, now))
    }

    /// The same, with a humanoid's feet kept planted.
    pub(super) fn planted_mix(&self, now: Now) -> Mix<'_> {
        let mut mix = self.clip_mix(now);
        if let Some(model) = self.model().filter(|_| mix.is_blending())
            && let Ok(body) = &model.rig.humanoid
        {
            let lock = FootLock {
                cues: &model.cues,
                skeleton: &model.rig.model.skeleton,
                body,
                distance_at: &|time| self.distance_at(time, now),
            };
            mix.foot_offsets = lock.offsets(now.scene.instant);
        }
        mix
    }

    /// Along its path at a scene time, in the model's own units, as its strides are.
    fn distance_at(&self, time: f64, now: Now) -> f64 {
        let Some(follow) = &self.follow else { return 0.0 };
        let scale = self.scale.at(now.of_frame()).z.abs().max(1e-9);
        follow.distance(Now::both(time)) / scale
    }

    /// `pose` has `model_from_node` for each node of its model.
    pub(super) fn draw(&self, placed: &Placed, pose: &[DAffine3], now: Now, scope: &Scope, snapshot: &mut Snapshot) {
        let first_material = snapshot.materials.len();
        let first_instance = snapshot.instances.len();
        let is_for_physics = scope.solids_only && !scope.is_measuring;
        match &self.geometry {
            Geometry::Empty => {}
            Geometry::Mesh(mesh) => self.draw_mesh(mesh, placed, now, scope, snapshot),
            Geometry::Model(model) => model.draw(self, placed, pose, now, scope, snapshot),
            Geometry::Sequence(_) if is_for_physics => {}
            Geometry::Sequence(sequence) => sequence.draw(self, placed, now, scope, snapshot),
        }
        for material in &mut snapshot.materials[first_material..] {
            material.is_shadow_catcher = self.table.shadow_catcher;
        }
        let clouds = snapshot
            .instances
            .extract_if(first_instance.., |instance| instance.mesh.cloud.is_some());
        for cloud in clouds
            .collect::<Vec<Instance>>()
            .into_iter()
            .filter(|_| !is_for_physics)
        {
            self.draw_points(cloud, now, scope, snapshot);
        }
    }

    /// The object's `material` applies first, then its `materials` by name, and then its `color_by`.
    pub(super) fn model_material(
        &self,
        own: &NamedMaterial,
        by_name: &MaterialOverrides,
        now: Now,
        scope: &Scope,
    ) -> Material {
        let mut material = own.material.clone();
        if let Some(material_override) = self.override_in(scope) {
            material = material_override.apply(material, now);
        }
        material = by_name.apply(&own.name, material, now);
        if let Some(colors) = &self.field_colors {
            colors.apply(&mut material, now.of_frame());
        }
        material
    }

    /// Physics looks at every time from the start, and must not read a sequence of pictures on the way.
    fn override_in(&self, scope: &Scope) -> Option<&MaterialOverride> {
        self.material_override
            .as_ref()
            .filter(|each| !scope.solids_only || each.sequences.is_empty())
    }

    fn draw_mesh(&self, mesh: &Arc<Mesh>, placed: &Placed, now: Now, scope: &Scope, snapshot: &mut Snapshot) {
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
        snapshot.materials.push(self.mesh_material(now, scope));
    }

    fn mesh_material(&self, now: Now, scope: &Scope) -> Material {
        let mut material = Material::default();
        // A plane is thin-walled, and every other shape is a volume that refracts.
        let is_solid = self.table.shape != Some(Shape::Plane);
        material.layers.thickness = is_solid.into();
        let Some(material_override) = self.override_in(scope) else {
            return material;
        };
        // The base colour multiplies the texture.
        if material_override.table.texture.is_some() {
            material.color = Vec4::ONE;
        }
        material_override.apply(material, now)
    }
}
