//! Lines that the window draws over the picture, and that no frame holds.

use glam::{DAffine3, DVec3, Vec3};

use crate::{
    scene::{debug, eval::Evaluator, viewing::FilmView},
    snapshot::{
        Viewpoint,
        overlay::{Guide, Line},
    },
};

const PATH_STEPS: u32 = 96;
/// Terrain normals stand on a grid of this many steps each way from the middle.
const NORMAL_STEPS: i32 = 16;

const AMBER: Vec3 = Vec3::new(1.0, 0.7, 0.2);

#[derive(Clone, Default, PartialEq)]
pub struct Overlays {
    pub selection: Option<usize>,
    /// A camera, and the frames of its path to show.
    pub camera_path: Option<(usize, [u32; 2])>,
    pub terrain_normals: bool,
    pub wheels: bool,
}

impl Overlays {
    pub fn guides(&self, viewing: &FilmView<'_>, frame: u32) -> Vec<Guide> {
        let (film, eye, mut lines) = (viewing.film, viewing.viewpoint(frame), Vec::new());
        let mut stage = film.stage(film.rate.time_of(frame));
        if let Some(entity) = self.selection {
            let (bounds, place) = (stage.bounds_of(entity), stage.world_from(entity.into()));
            lines.extend(debug::box_edges(bounds, &DAffine3::IDENTITY, AMBER).filter(|_| !bounds.is_empty()));
            lines.extend(debug::axes(&place, &eye));
        }
        if let Some((camera, frames)) = self.camera_path {
            let [first, last] = frames.map(|frame| film.rate.time_of(frame));
            let place = |step: u32| {
                let time = first + (last - first) * f64::from(step) / f64::from(PATH_STEPS);
                film.stage(time).world_from(camera.into()).translation
            };
            let points: Vec<DVec3> = (0..=PATH_STEPS).map(place).collect();
            lines.extend(points.windows(2).map(|pair| ([pair[0], pair[1]], Vec3::ONE)));
            lines.extend(frustum(&stage.viewpoint(camera, film.aspect()), film.aspect(), &eye));
        }
        if let Some(frozen) = &viewing.settings.frozen {
            lines.extend(frustum(frozen, film.aspect(), &eye));
        }
        if self.terrain_normals && film.graph.terrains().next().is_some() {
            lines.extend(normals(&stage, &eye));
        }
        if self.wheels {
            lines.extend(
                film.graph
                    .simulations()
                    .flat_map(|simulation| simulation.guides(stage.now, &stage)),
            );
        }
        debug::project_all(lines, &eye, film.aspect())
    }
}

fn frustum(camera: &Viewpoint, aspect: f64, eye: &Viewpoint) -> impl Iterator<Item = Line> + use<> {
    let depth = 0.08 * camera.position.distance(eye.position);
    let (half, tip) = (debug::half_height(camera, depth), camera.position);
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]]
        .map(|[x, y]| tip + camera.rotation * DVec3::new(x * half * aspect, y * half, -depth));
    (0..4).flat_map(move |index| [tip, corners[(index + 1) % 4]].map(|end| ([corners[index], end], AMBER)))
}

/// They stand still in the world, and spread out as the camera climbs.
fn normals(stage: &Evaluator<'_>, eye: &Viewpoint) -> Vec<Line> {
    let height = (eye.position.y - stage.ground_at(eye.position)).abs().max(1.0);
    let step = (height / 4.0).log2().round().exp2();
    let middle = ((eye.position + eye.rotation * DVec3::NEG_Z * 3.0 * height) / step).round();
    let on_ground = |point: DVec3| point.with_y(stage.ground_at(point));
    let normal = |(x, z): (i32, i32)| {
        let foot = on_ground((middle + DVec3::new(x.into(), 0.0, z.into())) * step);
        let [east, south] = [DVec3::X, DVec3::Z].map(|way| on_ground(foot + way * step / 16.0) - foot);
        (
            [foot, foot + south.cross(east).normalize() * step / 2.0],
            Vec3::new(0.3, 1.0, 0.4),
        )
    };
    let steps = || -NORMAL_STEPS..=NORMAL_STEPS;
    steps().flat_map(|x| steps().map(move |z| (x, z))).map(normal).collect()
}
