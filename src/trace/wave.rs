//! One bounce of a run of paths: the light that each finds at a surface, and where it goes from there.

use glam::Vec3;

use super::{
    cell::{CachePoint, CellSizes},
    hit::Hit,
    irradiance_cache::Arrival,
    lights::{EmitterSample, LightSample},
    matt::{Drawn, MAX_CROSSINGS, MattLight, above},
    ray::Ray,
    receiver::Receiver,
    sampler::{Choice, Sampler, power_heuristic},
    scatter::{Lobes, Query, Response},
    scene::Scene,
    surface::{PackedHit, PackedLayers, PackedSurface},
    texture::{Filter, Maps},
};

/// Radians. A path that has spread over more is blurred, and one over a tenth of it hides sharp highlights.
const MAX_SPREAD: f32 = 0.15;
/// After so many surfaces, the next one is matt.
const MAX_DEPTH: u8 = 16;

/// Up to this depth, a blurred path from a smooth lobe still scatters truly off metal.
const MAX_METAL_DEPTH: u8 = 2;

/// A reflection of a rougher non-metal's own reflection cannot be told from its colour.
const MAX_FOLLOWED_ROUGHNESS: f32 = 0.3;

/// A path with less weight goes on only by chance, with this weight: Russian roulette.
pub const MIN_WEIGHT: f32 = 0.08;
/// The same after the first bounce, where glass would otherwise split a path at every face.
const MIN_LATER_WEIGHT: f32 = 0.2;

/// To the irradiance cache, of a sharp path of full weight. One cell then shows by itself.
const SHARP_IMPORTANCE: f32 = 100.0;

/// A shadow ray is not worth casting at an emitter of which a lobe reflects less than this share.
const MIN_EMITTER_SHARE: f32 = 1e-4;

#[derive(Clone, Copy)]
pub struct Path {
    /// Which sum its light goes to.
    slot: u32,
    weight: Vec3,
    pub sampler: Sampler,
    /// Radians.
    spread: f32,
    /// Of the irradiance cache where it has got to, in metres.
    cell_size: f32,
    depth: u8,
    /// Of its pixel's samples: 0 or 1.
    pub half: u8,
    /// Whether it has only passed through glass, and so sees what the camera would.
    is_unreflected: bool,
    /// Whether it starts on a shadow catcher, which reflects objects but neither the sky nor lights.
    is_caught: bool,
    /// Whether it starts from a smooth lobe.
    is_smooth: bool,
    drawn: Option<Drawn>,
}

impl Path {
    pub fn new(slot: usize, sampler: Sampler) -> Self {
        Self {
            slot: slot as u32,
            weight: Vec3::ONE,
            sampler,
            spread: 0.0,
            cell_size: 0.0,
            depth: 0,
            half: 0,
            is_unreflected: true,
            is_caught: false,
            is_smooth: false,
            drawn: None,
        }
    }

    /// `None` if it loses at roulette.
    fn continued(&self, weight: Vec3, branch: u32, min_weight: f32) -> Option<Self> {
        if weight == Vec3::ZERO {
            return None;
        }
        let mut next = Self {
            weight: self.weight * weight,
            sampler: self.sampler.branched(branch),
            depth: self.depth + 1,
            ..*self
        };
        let chance = next.weight.max_element() / min_weight;
        if chance < 1.0 {
            next.weight /= chance;
        }
        (chance >= 1.0 || chance > next.sampler.point(Choice::Roulette).x).then_some(next)
    }
}

/// A surface on a path, waiting for the shaders' response.
pub struct Vertex {
    path: Path,
    outside: Vec3,
    beyond: Vec3,
    face_normal: Vec3,
    emitter: Option<EmitterSample>,
    /// The first surface has these from the lighting pass.
    sun: Option<LightSample>,
    lamp: Option<LightSample>,
}

pub struct Deposit {
    pub slot: u32,
    pub radiance: Vec3,
}

/// A path's end, in a cell of the irradiance cache.
pub struct Ending {
    pub slot: u32,
    pub weight: Vec3,
    /// Of the light of suns and lamps. A sharp path has had that already.
    pub direct_share: f32,
}

/// What one run of paths leaves after one bounce.
#[derive(Default)]
pub struct WaveOutput {
    pub deposits: Vec<Deposit>,
    pub endings: Vec<Ending>,
    /// One for each ending.
    pub arrivals: Vec<Arrival>,
    pub vertices: Vec<Vertex>,
    /// One for each vertex.
    pub queries: Vec<Query>,
}

pub struct Wave<'a> {
    pub scene: &'a Scene,
    pub sizes: CellSizes,
    /// Of the first bounce.
    pub min_weight: f32,
    pub output: WaveOutput,
}

impl Vertex {
    fn new(path: Path, outside: Vec3, face_normal: Vec3) -> Self {
        Self {
            path,
            outside,
            beyond: outside,
            face_normal,
            emitter: None,
            sun: None,
            lamp: None,
        }
    }

    fn choose_lights(&mut self, scene: &Scene, query: &mut Query) {
        self.sun = scene.lights.sample_sun(self.face_normal, self.path.sampler);
        if let Some(sun) = &self.sun {
            query.set_sun(sun.direction);
        }
        if let Some(lamp) = scene
            .lights
            .sample_lamp(self.outside, self.face_normal, self.path.sampler)
        {
            query.set_lamp(lamp.index, lamp.offset);
            self.lamp = Some(lamp.light);
        }
    }
}

impl Wave<'_> {
    /// Starts a path whose mean is the light that some of a surface's lobes send to the camera.
    pub fn start_smooth(
        &mut self,
        path: Path,
        throughput: Vec3,
        receiver: &Receiver,
        layers: PackedLayers,
        lobes: Lobes,
    ) {
        let path = Path {
            weight: throughput,
            is_caught: receiver.surface.is_catcher(),
            is_smooth: true,
            ..path
        };
        let face_normal = receiver.surface.face_normal();
        let mut vertex = Vertex::new(path, receiver.outside(self.scene, face_normal), face_normal);
        if lobes.has_any(Lobes::TRANSMISSION) {
            vertex.beyond = receiver.beyond(self.scene, face_normal);
        }
        self.push(
            vertex,
            Query::new(receiver.surface, layers, receiver.toward_eye, lobes),
            lobes,
        );
    }

    /// Starts a path whose mean is the radiance of a white, matt surface.
    #[inline]
    pub fn start_diffuse(&mut self, path: Path, origin: Vec3, normal: Vec3, face_normal: Vec3) {
        let light = self.scene.matt_light_at(origin, normal, face_normal, path.sampler);
        self.end_matt(&path, &light);
    }

    /// Starts one whose mean is what suns and lamps add to that.
    pub fn start_direct(&mut self, path: Path, origin: Vec3, normal: Vec3) {
        let mut query = Query::matt_white(normal);
        let mut vertex = Vertex::new(path, origin, normal);
        vertex.choose_lights(self.scene, &mut query);
        self.push(vertex, query, Lobes::default());
    }

    /// Starts one whose mean is the radiance in a surface's specular lobe.
    pub fn start_specular(&mut self, path: Path, origin: Vec3, surface: PackedSurface, toward_eye: Vec3) {
        let lobes = Lobes::BASE | Lobes::NORMALISED;
        let query = Query::new(surface, PackedLayers::NONE, toward_eye, lobes);
        self.push(Vertex::new(path, origin, surface.face_normal()), query, lobes);
    }

    #[inline]
    fn deposit(&mut self, path: &Path, radiance: Vec3) {
        if radiance != Vec3::ZERO && radiance.is_finite() {
            self.output.deposits.push(Deposit {
                slot: path.slot,
                radiance: path.weight * radiance,
            });
        }
    }

    #[inline]
    pub fn end_matt(&mut self, path: &Path, light: &MattLight) {
        self.deposit(path, light.emitted);
        if let Some(landing) = &light.landing {
            self.output.endings.push(Ending {
                slot: path.slot,
                weight: path.weight * landing.weight,
                direct_share: landing.direct_share,
            });
            self.output.arrivals.push(Arrival {
                point: self.sizes.point(landing),
                importance: 1,
            });
        }
    }

    fn push(&mut self, mut vertex: Vertex, mut query: Query, lobes: Lobes) {
        let Scene { geometry, lights, .. } = self.scene;
        let sampler = vertex.path.sampler;
        if lobes.has_any(Lobes::BASE | Lobes::COAT | Lobes::TRANSMISSION) {
            query.set_random(sampler.point(Choice::Direction), sampler.point(Choice::Branch).x);
        }
        if lobes.has_any(Lobes::BASE | Lobes::COAT) && !lobes.has_any(Lobes::INSIDE) && !vertex.path.is_caught {
            vertex.emitter = lights.sample_emitter(geometry, vertex.outside, sampler);
        }
        if let Some(emitter) = &vertex.emitter {
            query.set_emitter(emitter.light.direction);
        }
        self.output.vertices.push(vertex);
        self.output.queries.push(query);
    }

    /// Adds a vertex's own light, and follows its rays to the next ones.
    pub fn scatter(&mut self, vertex: &Vertex, response: &Response) {
        let path = &vertex.path;
        self.light_vertex(vertex, response);
        let min_weight = if path.depth == 0 {
            self.min_weight
        } else {
            MIN_LATER_WEIGHT
        };
        if let Some(mut next) = path.continued(response.reflection_weight.rgb(), 0, min_weight) {
            let density = response.reflection_density;
            // The radius of the cone that one ray of this density stands for.
            next.spread += (std::f32::consts::PI * density).sqrt().recip();
            next.is_unreflected = false;
            next.drawn = Some(Drawn {
                from: vertex.outside,
                density,
            });
            let ray = Ray {
                origin: vertex.outside,
                direction: above(response.reflection(), vertex.face_normal),
            };
            self.follow(next, &ray);
        }
        if let Some(next) = path.continued(response.transmission_weight.rgb(), 1, min_weight) {
            let ray = Ray {
                origin: vertex.beyond,
                direction: above(response.transmission(), -vertex.face_normal),
            };
            self.follow(next, &ray);
        }
    }

    fn light_vertex(&mut self, vertex: &Vertex, response: &Response) {
        let mut radiance = Vec3::ZERO;
        let mut add = |light: Option<&LightSample>, per_unit: Vec3| {
            if let Some(light) = light.filter(|_| per_unit != Vec3::ZERO) {
                radiance += per_unit * self.scene.unshadowed(vertex.outside, light);
            }
        };
        add(vertex.sun.as_ref(), response.sun.rgb());
        add(vertex.lamp.as_ref(), response.lamp.rgb());
        if let Some(emitter) = &vertex.emitter {
            let per_lux = response.emitter.rgb() * power_heuristic(emitter.density, response.emitter_density);
            if per_lux.max_element() > MIN_EMITTER_SHARE * emitter.density {
                add(Some(&emitter.light), per_lux);
            }
        }
        self.deposit(&vertex.path, radiance);

        let albedo = response.albedo.rgb();
        if vertex.path.depth > 0 && albedo != Vec3::ZERO {
            let Path {
                slot,
                sampler,
                cell_size,
                ..
            } = vertex.path;
            let weight = vertex.path.weight * albedo;
            self.output.endings.push(Ending {
                slot,
                weight,
                direct_share: 0.0,
            });
            let point =
                CachePoint::jittered(vertex.outside, vertex.face_normal, cell_size, sampler).in_half(vertex.path.half);
            let importance = 1 + (SHARP_IMPORTANCE * weight.max_element().min(1.0).powi(2)) as u8;
            self.output.arrivals.push(Arrival { point, importance });
        }
    }

    fn follow(&mut self, mut path: Path, ray: &Ray) {
        let scene = self.scene;
        let first = scene.geometry.first_hit(ray, 0.0, f32::MAX);
        if std::mem::take(&mut path.is_caught) {
            let is_object = |hit: Hit<'_>| hit.part.is_camera_visible && !hit.part.material.is_shadow_catcher;
            if !first_seen(scene, first, ray, false).is_some_and(is_object) {
                return;
            }
            path.drawn = None;
        }
        // Metal in metal is plain to see, even through a rough reflection.
        let is_metal = |hit: Hit<'_>| hit.part.material.metallic > 0.5 && hit.maps(Filter::Coarse).metallic() > 0.5;
        let is_seen_as_metal = path.depth <= MAX_METAL_DEPTH && path.is_smooth && first.is_some_and(is_metal);
        if path.spread > MAX_SPREAD && !is_seen_as_metal || path.depth >= MAX_DEPTH {
            return self.end_matt(&path, &scene.matt_light_from(first, ray, path.drawn));
        }
        let Some(hit) = first_seen(scene, first, ray, path.is_unreflected) else {
            let sky = &scene.lights.sky;
            let radiance = if path.is_unreflected {
                sky.backdrop(ray.direction)
            } else {
                sky.sharp_light(ray.direction) * scene.share_of_sky(path.drawn, ray.direction)
            };
            return self.deposit(&path, radiance);
        };
        if path.depth == 1 {
            path.cell_size = self.sizes.at(ray.origin);
        }
        path.cell_size += hit.distance * self.sizes.per_distance.max(path.spread);
        let maps = hit.maps(Filter::Bilinear);
        if is_leaving_solid(&hit) {
            // Beer and Lambert's law.
            path.weight *= (-maps.material.layers.absorption * hit.distance).exp();
        }
        let emission = maps.emission(hit.is_front);
        if emission != Vec3::ZERO {
            self.deposit(&path, emission * scene.share_of_hit(path.drawn, &hit));
        }
        if !maps.material.unlit {
            self.push_hit(path, ray, &hit, &maps);
        }
    }

    fn push_hit(&mut self, path: Path, ray: &Ray, hit: &Hit<'_>, maps: &Maps<'_>) {
        let PackedHit { surface, layers } = PackedHit::new(hit, maps);
        let finish = surface.finish();
        let is_inside = is_leaving_solid(hit);
        let has_own_reflection = finish.roughness <= MAX_FOLLOWED_ROUGHNESS || finish.metallic > 0.5 || is_inside;
        let lobes = Lobes::BASE.when(has_own_reflection)
            | Lobes::COAT.when(maps.material.layers.coat > 0.0)
            | Lobes::TRANSMISSION.when(maps.material.is_transmissive())
            | Lobes::INSIDE.when(is_inside)
            | Lobes::BLURRED.when(path.spread > MAX_SPREAD / 10.0);
        let mut query = Query::new(surface, layers, -ray.direction, lobes);
        let mut vertex = Vertex::new(path, hit.outside(), hit.face_normal);
        vertex.beyond = hit.beyond();
        if !is_inside {
            vertex.choose_lights(self.scene, &mut query);
        }
        self.push(vertex, query, lobes);
    }
}

fn is_leaving_solid(hit: &Hit<'_>) -> bool {
    let material = &hit.part.material;
    !hit.is_front && material.is_transmissive() && material.layers.thickness > 0.0
}

/// The back of a one-sided surface stops a reflection as it stops light, but the camera sees through it.
fn first_seen<'a>(scene: &'a Scene, mut next: Option<Hit<'a>>, ray: &Ray, is_unreflected: bool) -> Option<Hit<'a>> {
    for _ in 0..MAX_CROSSINGS {
        let hit = next?;
        let is_culled = !hit.is_front && !hit.part.material.double_sided && !is_leaving_solid(&hit);
        let is_hidden = if is_unreflected {
            is_culled || !hit.part.is_camera_visible
        } else {
            is_culled && !hit.part.is_opaque
        };
        if !is_hidden {
            return Some(hit);
        }
        next = scene.geometry.first_hit(ray, hit.distance + hit.clearance, f32::MAX);
    }
    None
}
