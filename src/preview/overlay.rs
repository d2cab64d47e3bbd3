//! Gizmo lines that the window draws over the image. No exported frame has them.

use std::ops::Range;

use glam::{DAffine3, DVec3, Vec3};

use crate::{
    scene::{debug, eval::Evaluator, film::Film, viewing::FilmView},
    snapshot::{
        Viewpoint,
        overlay::{Guide, Line},
    },
};

const PATH_SEGMENTS: u32 = 96;
/// A camera's frustum is drawn this fraction of its distance deep, so it keeps its size on screen.
const FRUSTUM_DEPTH: f64 = 0.08;
/// Terrain normals stand on a grid that reaches this many cells each way from its centre.
const NORMAL_GRID_RADIUS: i32 = 16;

const AMBER: Vec3 = Vec3::new(1.0, 0.7, 0.2);
const GREEN: Vec3 = Vec3::new(0.3, 1.0, 0.4);
const WHITE: Vec3 = Vec3::ONE;

#[derive(Clone, Default, PartialEq)]
pub struct Overlays {
    /// The entity whose bounds and handles are drawn.
    pub selection: Option<usize>,
    pub camera_path: Option<CameraPath>,
    pub terrain_normals: bool,
    /// What each simulation draws of itself, such as a vehicle's wheel contacts.
    pub simulation_guides: bool,
}

#[derive(Clone, PartialEq)]
pub struct CameraPath {
    pub camera: usize,
    pub frames: Range<u32>,
}

impl Overlays {
    /// The lines, projected onto the image.
    pub fn guides(&self, view: &FilmView<'_>, frame: u32) -> Vec<Guide> {
        let film = view.film;
        let eye = view.viewpoint(frame);
        let mut evaluator = film.evaluator_at(film.rate.time_of(frame));
        let mut lines = Vec::new();
        if let Some(entity) = self.selection {
            let bounds = evaluator.bounds_of(entity);
            if !bounds.is_empty() {
                lines.extend(debug::box_edges(bounds, &DAffine3::IDENTITY, AMBER));
            }
        }
        if let Some(path) = &self.camera_path {
            lines.extend(path.lines(film));
            let camera = evaluator.viewpoint(path.camera, film.aspect());
            lines.extend(frustum(&camera, film.aspect(), &eye));
        }
        if let Some(frozen) = &view.settings.frozen {
            lines.extend(frustum(frozen, film.aspect(), &eye));
        }
        if self.terrain_normals && film.graph.terrains().next().is_some() {
            lines.extend(terrain_normals(&evaluator, &eye));
        }
        if self.simulation_guides {
            for simulation in film.graph.simulations() {
                lines.extend(simulation.guides(evaluator.now, &evaluator));
            }
        }
        debug::project_all(lines, &eye, film.aspect())
    }
}

impl CameraPath {
    fn lines(&self, film: &Film) -> Vec<Line> {
        let start = film.rate.time_of(self.frames.start);
        let end = film.rate.time_of(self.frames.end);
        let position_at = |step: u32| {
            let time = start + (end - start) * f64::from(step) / f64::from(PATH_SEGMENTS);
            film.evaluator_at(time).world_from(self.camera.into()).translation
        };
        let points: Vec<DVec3> = (0..=PATH_SEGMENTS).map(position_at).collect();
        points.windows(2).map(|pair| line(pair[0], pair[1], WHITE)).collect()
    }
}

fn line(from: DVec3, to: DVec3, color: Vec3) -> Line {
    Line {
        ends: [from, to],
        color,
    }
}

/// A pyramid with its apex at `camera`, as seen from `eye`.
fn frustum(camera: &Viewpoint, aspect: f64, eye: &Viewpoint) -> Vec<Line> {
    let apex = camera.position;
    let depth = FRUSTUM_DEPTH * apex.distance(eye.position);
    let half_height = debug::half_height(camera, depth);
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
        .map(|[x, y]| apex + camera.rotation * DVec3::new(x * half_height * aspect, y * half_height, -depth));
    let mut lines = Vec::new();
    for (index, &corner) in corners.iter().enumerate() {
        lines.push(line(corner, apex, AMBER));
        lines.push(line(corner, corners[(index + 1) % 4], AMBER));
    }
    lines
}

/// The grid is snapped to a power-of-two spacing, so the normals stand still in the world, and spread out as the camera
/// climbs. The proportions are chosen by eye.
fn terrain_normals(evaluator: &Evaluator<'_>, eye: &Viewpoint) -> Vec<Line> {
    let altitude = (eye.position.y - evaluator.ground_at(eye.position)).abs().max(1.0);
    let spacing = (altitude / 4.0).log2().round().exp2();
    let ahead = eye.position + eye.rotation * DVec3::NEG_Z * 3.0 * altitude;
    let centre_cell = (ahead / spacing).round();
    let on_ground = |point: DVec3| point.with_y(evaluator.ground_at(point));

    let mut lines = Vec::new();
    for x in -NORMAL_GRID_RADIUS..=NORMAL_GRID_RADIUS {
        for z in -NORMAL_GRID_RADIUS..=NORMAL_GRID_RADIUS {
            let cell = centre_cell + DVec3::new(x.into(), 0.0, z.into());
            let base = on_ground(cell * spacing);
            // A forward difference over a small part of the cell.
            let tangent = |axis: DVec3| on_ground(base + axis * spacing / 16.0) - base;
            let normal = tangent(DVec3::Z).cross(tangent(DVec3::X)).normalize();
            lines.push(line(base, base + normal * spacing / 2.0, GREEN));
        }
    }
    lines
}
