//! The tree of one sample's views: the camera's own, one in each plane that reflects it, and so on.

use std::collections::VecDeque;

use glam::{DVec2, DVec3};

use crate::{
    render::view::View,
    snapshot::{
        Pane, RenderSettings, Snapshot, material::Refraction, pane::LOOSE_DISTANCE, sampling::Sample, water::Lake,
    },
};

/// A sample draws the scene at most this many times.
const MAX_VIEWS: usize = 32;

/// About what a pane of glass reflects.
const GLASS_REFLECTANCE: f32 = 0.1;
/// A view with less throughput is not drawn.
const MIN_THROUGHPUT: f32 = 0.02;

/// A view with less is faint: its indirect light is coarser, and no rays follow its smooth lobes.
const FAINT_THROUGHPUT: f32 = 0.25;

/// Panes this many metres apart, or less, lie in one plane and share a view.
const COPLANAR_DISTANCE: f64 = 1e-3;
const PARALLEL_COSINE: f64 = 1.0 - 1e-9;

/// A lake's place in a path, where no pane can be.
const LAKE: usize = usize::MAX;

pub struct RenderView {
    pub view: View,
    /// The first pane of each plane on the way to it, which names it throughout a frame. The camera's is empty.
    pub path: Vec<usize>,
    /// The panes that it shows in, within its parent.
    pub panes: Vec<usize>,
    /// About the share of its light that reaches the camera.
    pub throughput: f32,
    /// For the view in a lake, which is drawn apart and then rippled.
    pub lake: Option<Lake>,
}

/// Coplanar panes, in eye space.
struct ReflectionPlane {
    /// Toward the eye.
    normal: DVec3,
    point: DVec3,
    panes: Vec<usize>,
}

impl RenderView {
    /// How many reflections lie between it and the camera.
    pub fn depth(&self) -> usize {
        self.path.len()
    }

    pub fn is_reflected(&self) -> bool {
        self.depth() > 0
    }

    pub fn is_faint(&self) -> bool {
        self.throughput < FAINT_THROUGHPUT
    }

    /// Whether a transmissive surface shows the refraction background, even where indirect light is traced. Rays know
    /// nothing of liquids, nor of the fog or haze beyond a window.
    pub fn needs_background_for(&self, refraction: Refraction, snapshot: &Snapshot) -> bool {
        self.is_faint() || refraction == Refraction::Liquid || refraction == Refraction::ThinWall && snapshot.is_hazy()
    }

    pub fn is_child_of(&self, parent: &Self) -> bool {
        self.path
            .split_last()
            .is_some_and(|(_, ancestors)| ancestors == parent.path)
    }

    pub fn lies_in_plane_of(&self, pane: &Pane) -> bool {
        let Some(plane) = self.view.clip_plane else {
            return false;
        };
        let centre = pane.position - self.view.eye;
        let is_parallel = (pane.rotation * DVec3::Z).dot(plane.truncate()).abs() > PARALLEL_COSINE;
        // The clip plane stands a little off its panes, and more so with distance.
        let tolerance = 2.0 * COPLANAR_DISTANCE + 1e-4 * centre.length();
        is_parallel && plane.dot(centre.extend(1.0)).abs() < tolerance
    }

    fn reflection_planes(&self, panes: &[Pane]) -> Vec<ReflectionPlane> {
        let mut planes: Vec<ReflectionPlane> = Vec::new();
        for (index, pane) in panes.iter().enumerate() {
            let front = pane.rotation * DVec3::Z;
            let centre = pane.position - self.view.eye;
            let is_facing = front.dot(self.view.toward_eye(centre)) > 0.0;
            let is_back_of_mirror = !is_facing && pane.glass.is_none();
            if is_back_of_mirror || pane.intact_share() == 0.0 || self.lies_in_plane_of(pane) {
                continue;
            }
            let normal = if is_facing { front } else { -front };
            let is_same = |plane: &&mut ReflectionPlane| {
                plane.normal.dot(normal) > PARALLEL_COSINE
                    && normal.dot(centre - plane.point).abs() <= COPLANAR_DISTANCE
            };
            match planes.iter_mut().find(is_same) {
                Some(plane) => plane.panes.push(index),
                None => planes.push(ReflectionPlane {
                    normal,
                    point: centre,
                    panes: vec![index],
                }),
            }
        }
        planes
    }

    /// `None` if it is out of view, or too faint.
    fn reflected_in(&self, plane: ReflectionPlane, panes: &[Pane]) -> Option<Self> {
        let members = || plane.panes.iter().map(|&index| &panes[index]);
        let outlines: Vec<[DVec3; 4]> = members().map(|pane| outline(pane, self.view.eye)).collect();
        let throughput = self.throughput * members().map(reflectance).fold(0.0, f32::max);
        let view = self.view.reflected(plane.normal, &outlines)?;
        let path = [&self.path[..], &plane.panes[..1]].concat();
        (throughput >= MIN_THROUGHPUT).then_some(Self {
            view,
            path,
            panes: plane.panes,
            throughput,
            lake: None,
        })
    }

    fn in_lake(camera: &View, lake: &Lake) -> Option<Self> {
        if camera.eye.y <= lake.surface.min.y {
            return None;
        }
        let outline = [0, 1, 5, 4].map(|corner| lake.surface.corner(corner) - camera.eye);
        let view = camera.reflected(DVec3::Y, &[outline])?;
        Some(Self {
            view,
            path: vec![LAKE],
            panes: Vec::new(),
            throughput: 1.0,
            lake: Some(*lake),
        })
    }
}

/// In eye space. A broken pane's has room for the shards that still share its reflection.
fn outline(pane: &Pane, eye: DVec3) -> [DVec3; 4] {
    let margin = if pane.broken().is_some() {
        2.0 * LOOSE_DISTANCE
    } else {
        0.0
    };
    let half = pane.size / 2.0 + margin;
    let corners = [DVec2::NEG_ONE, DVec2::new(1.0, -1.0), DVec2::ONE, DVec2::new(-1.0, 1.0)];
    corners.map(|corner| pane.position - eye + pane.rotation * (corner * half).extend(0.0))
}

fn reflectance(pane: &Pane) -> f32 {
    if pane.glass.is_some() {
        GLASS_REFLECTANCE
    } else {
        pane.tint.max_element()
    }
}

/// In depth-first order, from the camera's own. The first lake in view comes last.
pub fn render_views(snapshot: &Snapshot, settings: &RenderSettings, sample: &Sample) -> Vec<RenderView> {
    let view = View::new(&snapshot.camera, settings.size, sample);
    let mut in_lake = None;
    if settings.mirror_depth > 0 && snapshot.lake_around_camera().is_none() {
        in_lake = snapshot.lakes.iter().find_map(|lake| RenderView::in_lake(&view, lake));
    }

    // They are found breadth first, so that the limit drops the deepest.
    let camera = RenderView {
        view,
        path: Vec::new(),
        panes: Vec::new(),
        throughput: 1.0,
        lake: None,
    };
    let mut queue = VecDeque::from([camera]);
    let mut views = Vec::new();
    while views.len() < MAX_VIEWS
        && let Some(parent) = queue.pop_front()
    {
        if parent.depth() < settings.mirror_depth as usize {
            let planes = parent.reflection_planes(&snapshot.panes).into_iter();
            queue.extend(planes.filter_map(|plane| parent.reflected_in(plane, &snapshot.panes)));
        }
        views.push(parent);
    }
    views.sort_by(|a, b| a.path.cmp(&b.path));
    views.extend(in_lake);
    views
}
