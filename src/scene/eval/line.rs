//! Draws a line as a ribbon, which is made anew for each frame's camera.

use std::{ops::Range, sync::Arc};

use glam::{DAffine3, DVec3, UVec2, Vec2};

use super::Evaluator;
use crate::{
    base::digest,
    geo::globe::Globe,
    geometry::{
        mesh::{Mesh, Triangles},
        spline::Spline,
    },
    scene::graph::line::{CachedRibbon, Line},
    snapshot::{HeightField, Instance, Snapshot, Viewpoint, Visibility, material::Material},
};

/// A piece of a line spans at most so many pixels, counted as no narrower than so many radians, or so many metres.
const PIECE_PIXELS: f64 = 6.0;
const MIN_PIXEL_ANGLE: f64 = 2e-4;
const MIN_PIECE: f64 = 0.01;
const MAX_PIECES: usize = 200_000;

/// A draped line floats so many pixels up, as the ground that is drawn may stand above the true one.
const LIFT_PIXELS: f64 = 2.5;

/// The frame's camera, and the film's size in pixels.
#[derive(Clone, Copy)]
pub struct Sight {
    pub camera: Viewpoint,
    pub size: UVec2,
}

#[derive(Clone, Copy, serde::Serialize)]
enum Width {
    Metres(f64),
    Pixels(f64),
}

struct Ribbon<'a> {
    spline: &'a Spline,
    globe: Option<Globe>,
    ground: Option<HeightField>,
    sight: Sight,
    width: Width,
    /// Its vertices count from the camera.
    triangles: Triangles,
}

#[derive(Clone, Copy)]
struct Station {
    distance: f64,
    position: DVec3,
    tangent: DVec3,
}

impl Line {
    /// Its keys are read at the frame's own time, so that the samples share one mesh.
    pub(super) fn draw(&self, entity: usize, sight: Sight, evaluator: &Evaluator<'_>, snapshot: &mut Snapshot) {
        let now = evaluator.now.of_frame();
        let table = &self.table;
        if !table.visible.is_on(now) {
            return;
        }
        let length = self.path.spline.length();
        let shown = table.start.at(now) * length..table.end.at(now) * length;
        let ribbon = Ribbon {
            spline: &self.path.spline,
            globe: evaluator.graph.globe().copied(),
            ground: evaluator.graph.terrain_under(entity).map(|terrain| terrain.field(now)),
            sight,
            width: match &table.width {
                Some(metres) => Width::Metres(metres.at(now)),
                None => Width::Pixels(table.pixels.at(now)),
            },
            triangles: Triangles::default(),
        };
        let Some(mesh) = self.cached_mesh(ribbon, shown) else {
            return;
        };
        snapshot.instances.push(Instance {
            label: self.label.clone(),
            mesh,
            material: snapshot.materials.len(),
            world_from_mesh: DAffine3::from_translation(sight.camera.position),
            deform: None,
            moves: true,
            visibility: Visibility {
                camera: true,
                shadow: false,
            },
        });
        snapshot.materials.push(Material {
            unlit: true,
            double_sided: true,
            ..Material::plain(table.color.at(now).0.as_vec3().into(), 1.0, 0.0)
        });
    }

    /// The lock is not held while a mesh is made, so that no thread waits for another's frame.
    fn cached_mesh(&self, mut ribbon: Ribbon<'_>, shown: Range<f64>) -> Option<Arc<Mesh>> {
        let inputs = digest::of_data(&(&shown, ribbon.sight.camera, ribbon.width, &ribbon.ground));
        let cache = || self.cache.lock().expect("nothing panics under the lock");
        if let Some(cached) = cache().as_ref().filter(|cached| cached.inputs == inputs) {
            return cached.mesh.clone();
        }
        let mut start = shown.start;
        for gap in &self.path.gaps {
            ribbon.add(start..gap.start.min(shown.end));
            start = start.max(gap.end);
        }
        ribbon.add(start..shown.end);
        let mesh = (!ribbon.triangles.indices.is_empty()).then(|| Arc::new(Mesh::transient(ribbon.triangles)));
        *cache() = Some(CachedRibbon {
            inputs,
            mesh: mesh.clone(),
        });
        mesh
    }
}

impl Ribbon<'_> {
    /// Stations lie at halves, quarters and so on of the whole path, so that they stay put from frame to frame.
    fn add(&mut self, stretch: Range<f64>) {
        if stretch.is_empty() {
            return;
        }
        let mut from = self.station(stretch.start, 0.0);
        self.add_station(from, false);
        let mut pending = Vec::new();
        pending.push(0.0..self.spline.length());
        while let Some(piece) = pending.pop() {
            if piece.end <= stretch.start || piece.start >= stretch.end {
                continue;
            }
            let end = piece.end.min(stretch.end);
            let length = end - from.distance;
            let nearest = (from.position.distance(self.sight.camera.position) - length).max(0.0);
            let longest = (PIECE_PIXELS * self.pixel_at(nearest).max(nearest * MIN_PIXEL_ANGLE)).max(MIN_PIECE);
            if length > longest && self.triangles.vertices.len() < 2 * MAX_PIECES {
                let middle = piece.start.midpoint(piece.end);
                pending.extend([middle..piece.end, piece.start..middle]);
                continue;
            }
            let mut to = self.station(end, longest / PIECE_PIXELS);
            // The chord, as the tangent itself swings about with wiggles that are too small to see.
            to.tangent = (to.position - from.position).normalize_or(to.tangent);
            self.add_station(to, true);
            from = to;
        }
    }

    fn station(&self, distance: f64, footprint: f64) -> Station {
        let (position, tangent) = self.spline.at(distance);
        Station {
            distance,
            position: self.draped(position, footprint),
            tangent,
        }
    }

    fn draped(&self, point: DVec3, footprint: f64) -> DVec3 {
        let Some(ground) = &self.ground else { return point };
        let height = ground
            .land
            .height_above(point, footprint)
            .unwrap_or_else(|| ground.height_above(point));
        point - self.up(point) * height
    }

    fn add_station(&mut self, Station { position, tangent, .. }: Station, joins_previous: bool) {
        let camera = self.sight.camera;
        let from_eye = position - camera.position;
        let depth = from_eye.dot(camera.rotation * DVec3::NEG_Z);
        let pixel = self.pixel_at(depth.max(from_eye.length() / 2.0));
        let up = self.up(position);
        let is_draped = self.ground.is_some();
        let lift = if is_draped { LIFT_PIXELS * pixel } else { 0.0 };
        let facing_eye = |width: f64| {
            let across = tangent.cross(from_eye).normalize_or(camera.rotation * DVec3::X) * width / 2.0;
            // Its lower edge clears the ground too.
            let raised = position + up * (lift + if is_draped { across.dot(up).abs() } else { 0.0 });
            [raised - across, raised + across]
        };
        let edges = match self.width {
            Width::Metres(width) if is_draped => {
                let across = up.cross(tangent).normalize_or_zero() * width / 2.0;
                [position - across, position + across].map(|edge| self.draped(edge, pixel) + up * lift)
            }
            Width::Metres(width) => facing_eye(width),
            Width::Pixels(pixels) => facing_eye(pixels * pixel),
        };
        let first = self.triangles.vertices.len() as u32;
        for edge in edges {
            self.triangles
                .push_vertex((edge - camera.position).as_vec3(), up.as_vec3(), Vec2::ZERO);
        }
        if joins_previous {
            self.triangles
                .indices
                .extend([first - 2, first - 1, first, first, first - 1, first + 1]);
        }
    }

    fn up(&self, point: DVec3) -> DVec3 {
        self.globe.map_or(DVec3::Y, |globe| globe.up(point))
    }

    /// A pixel's side at a depth, in metres.
    fn pixel_at(&self, depth: f64) -> f64 {
        self.sight.camera.height_at(depth) / f64::from(self.sight.size.y)
    }
}
