//! The views of one sample: the camera's own, and one in each plane that reflects it, and so on.

use std::collections::VecDeque;

use glam::{DVec2, DVec3};

use super::view::View;
use crate::snapshot::{Pane, Snapshot, pane::LOOSE_DISTANCE, water::Lake};

/// A sample draws the scene at most this many times.
const MOST_OUTLOOKS: usize = 32;

/// About what a pane reflects, and the least share of light for which a view is drawn.
const GLASS_REFLECTANCE: f32 = 0.1;
const FAINTEST: f32 = 0.02;

/// Panes this many metres apart, or less, lie in one plane and share a view.
const SAME_PLANE: f64 = 1e-3;

pub struct Outlook {
    pub view: View,
    /// The first pane of each plane on the way to it, which names it throughout a frame.
    pub path: Vec<usize>,
    /// The panes that it shows in, within its parent.
    pub panes: Vec<usize>,
    /// About how much of its light reaches the camera.
    pub strength: f32,
    /// For the view in a lake, which is drawn apart and then rippled.
    pub lake: Option<Lake>,
}

impl Outlook {
    pub fn lies_in_plane_of(&self, pane: &Pane) -> bool {
        self.view.mirror.is_some_and(|plane| {
            let centre = pane.position - self.view.eye;
            let is_parallel = (pane.rotation * DVec3::Z).dot(plane.truncate()).abs() > 1.0 - 1e-9;
            is_parallel && plane.dot(centre.extend(1.0)).abs() < 2.0 * SAME_PLANE + 1e-4 * centre.length()
        })
    }

    fn children(&self, panes: &[Pane]) -> Vec<Self> {
        let view = &self.view;
        let mut planes: Vec<(DVec3, DVec3, Vec<usize>)> = Vec::new();
        for (index, pane) in panes.iter().enumerate() {
            let (front, centre) = (pane.rotation * DVec3::Z, pane.position - view.eye);
            let is_facing = front.dot(view.toward_eye(centre)) > 0.0;
            if !is_facing && pane.glass.is_none() || pane.wholeness() == 0.0 || self.lies_in_plane_of(pane) {
                continue;
            }
            let normal = if is_facing { front } else { -front };
            let is_same = |(other, point, _): &&mut (DVec3, DVec3, _)| {
                other.dot(normal) > 1.0 - 1e-9 && normal.dot(centre - *point).abs() <= SAME_PLANE
            };
            match planes.iter_mut().find(is_same) {
                Some((.., members)) => members.push(index),
                None => planes.push((normal, centre, vec![index])),
            }
        }
        let child = |(normal, _, members): (DVec3, DVec3, Vec<usize>)| {
            let outline = |pane: &Pane| {
                let half = pane.size / 2.0
                    + if pane.broken().is_some() {
                        2.0 * LOOSE_DISTANCE
                    } else {
                        0.0
                    };
                [DVec2::NEG_ONE, DVec2::new(1.0, -1.0), DVec2::ONE, DVec2::new(-1.0, 1.0)]
                    .map(|corner| pane.position - view.eye + pane.rotation * (corner * half).extend(0.0))
            };
            let reflectance = |pane: &Pane| {
                if pane.glass.is_some() {
                    GLASS_REFLECTANCE
                } else {
                    pane.tint.max_element()
                }
            };
            let own = || members.iter().map(|&index| &panes[index]);
            let (outlines, strength) = (
                own().map(outline).collect::<Vec<_>>(),
                own().map(reflectance).fold(0.0, f32::max),
            );
            let (view, path) = (
                view.reflected(normal, &outlines)?,
                [&self.path[..], &members[..1]].concat(),
            );
            Some(Self {
                view,
                path,
                panes: members,
                strength: self.strength * strength,
                lake: None,
            })
        };
        planes
            .into_iter()
            .filter_map(child)
            .filter(|child| child.strength >= FAINTEST)
            .collect()
    }
}

/// Each comes after its parent, and before its parent's next sibling.
/// The first lake in view comes last.
pub fn outlooks(view: View, snapshot: &Snapshot, deepest: u32) -> Vec<Outlook> {
    let (panes, is_dry) = (&snapshot.panes, snapshot.lake_around_camera().is_none());
    let in_lake = snapshot
        .lakes
        .iter()
        .filter(|lake| deepest > 0 && is_dry && view.eye.y > lake.surface.min.y)
        .find_map(|lake| {
            let view = view.reflected(
                DVec3::Y,
                &[[0, 1, 5, 4].map(|corner| lake.surface.corner(corner) - view.eye)],
            )?;
            Some(Outlook {
                view,
                path: vec![usize::MAX],
                panes: Vec::new(),
                strength: 1.0,
                lake: Some(*lake),
            })
        });
    let mut open = VecDeque::from([Outlook {
        view,
        path: Vec::new(),
        panes: Vec::new(),
        strength: 1.0,
        lake: None,
    }]);
    let mut all = Vec::new();
    while let Some(outlook) = open.pop_front().filter(|_| all.len() < MOST_OUTLOOKS) {
        if outlook.path.len() < deepest as usize {
            open.extend(outlook.children(panes));
        }
        all.push(outlook);
    }
    all.sort_by(|a, b| a.path.cmp(&b.path));
    all.extend(in_lake);
    all
}
