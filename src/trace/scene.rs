//! One instant, as rays see it.

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::{
    geometry::Geometry,
    group::{BvhCache, Group},
    light_tree::LightTree,
    lights::{LightSample, Lights},
    panes,
    part::{Part, Prop},
    portal_search::PortalCache,
    portals::Portals,
    ray::Ray,
    sky::{Sky, SkyMap},
};
use crate::snapshot::{Instance, Snapshot, material::Material};

/// Metres. The origin is a multiple of this near the camera, so that it seldom moves and single precision is enough.
const ORIGIN_STEP: f64 = 256.0;

pub struct Scene {
    /// Where positions count from, in the world.
    pub origin: DVec3,
    pub(super) geometry: Geometry,
    pub lights: Lights,
}

impl Scene {
    /// They are the same at each of a frame's instants.
    pub fn still_parts(&self) -> &[Part] {
        &self.geometry.still.parts
    }

    pub fn moving_parts(&self) -> &[Part] {
        &self.geometry.moving.parts
    }

    /// The still ones first.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.geometry.parts()
    }

    /// The number of the part that a ray meets first, and how far along.
    #[cfg(test)]
    pub fn first_hit(&self, origin: Vec3, direction: Vec3) -> Option<(usize, f32)> {
        let hit = self.geometry.first_hit(&Ray { origin, direction }, 0.0, f32::MAX)?;
        Some((
            self.parts().position(|part| std::ptr::eq(part, hit.part))?,
            hit.distance,
        ))
    }

    #[cfg(test)]
    pub fn transmittance(&self, origin: Vec3, direction: Vec3) -> Vec3 {
        self.geometry.transmittance(&Ray { origin, direction }, f32::MAX)
    }

    /// What gets past everything on the way from a light.
    #[inline]
    pub(super) fn unshadowed(&self, origin: Vec3, light: &LightSample) -> Vec3 {
        let ray = Ray {
            origin,
            direction: light.direction,
        };
        light.strength * self.geometry.transmittance(&ray, light.reach)
    }
}

/// Those parts of a scene that some rays see alone. Each is there only if it is needed.
pub struct SceneSubsets {
    /// What tints the light of suns and lamps.
    pub(super) glass: Option<Geometry>,
    /// With nothing in it but shadow catchers and lights.
    pub(super) bare: Option<Scene>,
}

/// What all the instants of one frame share.
pub struct StillScene {
    pub origin: DVec3,
    group: Arc<Group>,
    emitters: Arc<LightTree>,
    portals: Portals,
}

/// What is worth keeping from frame to frame.
#[derive(Default)]
pub struct SceneCache {
    bvhs: BvhCache,
    portals: PortalCache,
    sky_map: Option<Arc<SkyMap>>,
}

impl SceneCache {
    /// `ground` stands in for the snapshot's terrain.
    pub fn still_scene(&mut self, snapshot: &Snapshot, ground: Vec<Prop>) -> StillScene {
        let origin = (snapshot.camera.position / ORIGIN_STEP).round() * ORIGIN_STEP;
        let fixed = parts_of(snapshot, origin, |instance| !instance.moves);
        let tiles = ground.into_iter().map(|tile| Part {
            is_ground: true,
            moves: false,
            ..part_of_prop(tile, origin)
        });
        let geometry = Geometry {
            still: Arc::new(Group::new(fixed, tiles.collect(), &mut self.bvhs)),
            moving: Arc::default(),
        };
        self.bvhs.sweep();
        let mut portals = Portals::default();
        if snapshot.sky.light.tint != Vec3::ZERO {
            portals = self
                .portals
                .around(&geometry, (snapshot.camera.position - origin).as_vec3());
        }
        StillScene {
            origin,
            portals,
            emitters: Arc::new(LightTree::new(&geometry)),
            group: geometry.still,
        }
    }

    pub fn scene(&mut self, still: &StillScene, snapshot: &Snapshot) -> Scene {
        let origin = still.origin;
        let mut moving = parts_of(snapshot, origin, |instance| instance.moves);
        for is_loose in [false, true] {
            moving.extend(parts_of_panes(snapshot, origin, is_loose));
        }
        let geometry = Geometry {
            still: still.group.clone(),
            moving: Arc::new(Group::new(Vec::new(), moving, &mut self.bvhs)),
        };
        let emitters = if geometry.moving.parts.iter().any(|part| part.is_sampled) {
            Arc::new(LightTree::new(&geometry))
        } else {
            still.emitters.clone()
        };
        let sky = Sky::new(&snapshot.sky, self.sky_map(snapshot));
        Scene {
            origin,
            geometry,
            lights: Lights::new(snapshot, origin, sky, emitters, still.portals.clone()),
        }
    }

    pub fn subsets(&mut self, still: &StillScene, snapshot: &Snapshot) -> SceneSubsets {
        let origin = still.origin;
        let material = |instance: &Instance| &snapshot.materials[instance.material];
        let mut glass = Vec::new();
        if !snapshot.suns.is_empty() || !snapshot.lamps.is_empty() {
            glass = parts_of(snapshot, origin, |each| {
                each.visibility.shadow && material(each).is_plain_glass()
            });
            glass.extend(parts_of_panes(snapshot, origin, true));
        }
        let mut subsets = SceneSubsets {
            glass: (!glass.is_empty()).then(|| self.loose_geometry(glass)),
            bare: None,
        };
        if snapshot.materials.iter().any(|material| material.is_shadow_catcher) {
            let is_light = |each: &Instance| !each.visibility.shadow && material(each).emits();
            let geometry = self.loose_geometry(parts_of(snapshot, origin, |each| {
                material(each).is_shadow_catcher || is_light(each)
            }));
            let sky = Sky::new(&snapshot.sky, self.sky_map(snapshot));
            subsets.bare = Some(Scene {
                origin,
                lights: Lights::new(
                    snapshot,
                    origin,
                    sky,
                    Arc::new(LightTree::new(&geometry)),
                    still.portals.clone(),
                ),
                geometry,
            });
        }
        subsets
    }

    fn loose_geometry(&mut self, parts: Vec<Part>) -> Geometry {
        Geometry {
            still: Arc::new(Group::new(Vec::new(), parts, &mut self.bvhs)),
            moving: Arc::default(),
        }
    }

    fn sky_map(&mut self, snapshot: &Snapshot) -> Option<Arc<SkyMap>> {
        let panorama = snapshot.sky.light.panorama.as_ref()?;
        self.sky_map.take_if(|map| map.digest != panorama.digest);
        let map = self.sky_map.get_or_insert_with(|| Arc::new(SkyMap::new(panorama)));
        Some(map.clone())
    }
}

/// Liquids are left out: their meshes are new in every sample, and they cast no shadow.
fn parts_of(snapshot: &Snapshot, origin: DVec3, is_wanted: impl Fn(&Instance) -> bool) -> Vec<Part> {
    let mut materials: Vec<Option<Arc<Material>>> = vec![None; snapshot.materials.len()];
    let mut parts = Vec::new();
    for instance in &snapshot.instances[..snapshot.instances.len() - snapshot.unculled_extras] {
        let material = &snapshot.materials[instance.material];
        if is_wanted(instance)
            && material.layers.liquid.is_none()
            && let Some(mesh) = instance.mesh.or_proxy(|proxies| &proxies.rays)
        {
            let instance = &Instance {
                mesh: mesh.clone(),
                ..instance.clone()
            };
            let shared = materials[instance.material].get_or_insert_with(|| Arc::new(material.clone()));
            parts.push(Part::new(instance, shared.clone(), origin));
        }
    }
    parts
}

fn parts_of_panes(snapshot: &Snapshot, origin: DVec3, is_loose: bool) -> impl Iterator<Item = Part> {
    let props = snapshot
        .panes
        .iter()
        .filter_map(move |pane| panes::prop(pane, is_loose));
    props.map(move |prop| {
        let mut part = part_of_prop(prop, origin);
        // The shaders tint light by whole panes.
        part.tints_direct_light &= is_loose;
        part
    })
}

fn part_of_prop(prop: Prop, origin: DVec3) -> Part {
    let instance = Instance {
        label: Arc::default(),
        mesh: prop.mesh,
        material: 0,
        world_from_mesh: prop.world_from_mesh,
        deform: None,
        moves: true,
        visibility: Default::default(),
    };
    Part::new(&instance, Arc::new(prop.material), origin)
}
