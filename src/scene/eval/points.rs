//! An object's points, as spheres or as glowing dots.

use std::sync::Arc;

use glam::Vec3;

use super::Scope;
use crate::{
    anim::clock::Now,
    base::digest,
    geometry::point_cloud::CloudPose,
    scene::graph::object::Object,
    snapshot::{Instance, Snapshot, Visibility, glow::Glow, material::Material, particles::Particles},
};

impl Object {
    /// `instance` has a cloud, at its natural radius.
    pub(super) fn draw_points(&self, mut instance: Instance, now: Now, scope: &Scope, snapshot: &mut Snapshot) {
        let glow = self.table.point_glow.as_ref().filter(|_| !scope.is_measuring);
        let mut pose = CloudPose::of(instance.deform.as_deref());
        if let Some(radius) = &self.table.point_radius {
            pose.radius = radius.at(if glow.is_some() { now.of_frame() } else { now }) as f32;
            instance.deform = Some(Arc::new(pose.deform()));
            instance.moves |= radius.varies();
        }
        let Some(nits) = glow.map(|keys| keys.at(now.of_frame()) as f32) else {
            return snapshot.instances.push(instance);
        };
        let material = &snapshot.materials[instance.material];
        let cloud = instance.mesh.cloud.as_ref().expect("the caller has checked");
        let key = digest::of_data(&(&instance.mesh, &material.maps, pose.radius));
        let glow = self.glows.get_or_make(key, || Glow::new(cloud, material, pose.radius));
        let brightness: Vec3 = material.color.truncate() * material.color.w * nits;
        let steps_per_second = self
            .sequence()
            .map_or(0.0, |sequence| sequence.steps.place(now.scene).steps_per_second);
        if instance.visibility.camera {
            snapshot.particles.push(Particles {
                set: glow.dots,
                world_from_set: instance.world_from_mesh,
                elapsed: pose.motion,
                streak: (scope.sample_gap.unwrap_or(0.0) * steps_per_second) as f32,
                brightness,
            });
        }
        snapshot.instances.push(Instance {
            mesh: glow.lights,
            material: snapshot.materials.len(),
            deform: None,
            visibility: Visibility {
                camera: false,
                shadow: false,
            },
            ..instance
        });
        snapshot.materials.push(Material {
            color: (brightness * glow.light_gain).extend(1.0),
            unlit: true,
            // They cast no shadow, so their backs would shine through.
            double_sided: false,
            ..Material::default()
        });
    }
}
