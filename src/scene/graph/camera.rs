//! A camera's rig and lens.

use glam::{DAffine3, DQuat, DVec3};

use super::target::{Target, resolve};
use crate::{
    anim::{
        clock::{Clock, Now},
        integral::Integral,
        keys::Keys,
        noise,
        transform::{direction_from_degrees, looking_along, rotation_from_degrees, rotation_of},
    },
    base::diagnostic::{Diagnostic, Diagnostics, suggest},
    load::{
        follow::Follow,
        names::{Anchor, Names},
    },
    scene::eval::Evaluator,
    snapshot::{Lens, Projection, Viewpoint},
    timeline::{Text, tables::CameraTable, values::NameOr},
};

/// Metres.
const SENSOR_WIDTH: f64 = 0.036;

/// How many times the target is placed across its lag.
const LAG_STEPS: f64 = 64.0;

pub struct Camera {
    table: CameraTable,
    look_at: Option<Target>,
    focus: Option<Keys<NameOr<f64, Anchor>>>,
    node: Option<(Anchor, Lens)>,
    shake_phase: Option<Integral>,
    follow: Option<Follow>,
}

impl Camera {
    pub fn new(table: CameraTable, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        if table.place.lacks(&["rotation", "node"]) {
            table
                .place
                .require(&["look_offset", "lag", "orbit"], &["look_at"], problems);
        }
        table.place.require(&["focus"], &["fstop"], problems);
        table.place.require(&["fstop"], &["focus", "look_at"], problems);
        let look_at = table.look_at.as_ref().map(|keys| Target::new(keys, names, problems));
        let focus = table.focus.as_ref().map(|keys| resolve(keys, names, problems));
        let node = table.node.as_ref().map(|name| resolve_node(name, names, problems));
        let follow = table
            .follow
            .as_ref()
            .map(|follow| Follow::new(follow, Clock::Film, table.above.is_some(), names, problems));
        if let Some(Some((
            _,
            Lens {
                projection: Projection::Orthographic { .. },
                ..
            },
        ))) = node
            && let Some(span) = table
                .place
                .key("fstop")
                .filter(|_| table.place.lacks(&["fov", "focal_length"]))
        {
            problems.error(span, "an orthographic camera has no focus blur");
        }
        fn unless_failed<T>(optional: Option<Option<T>>) -> Option<Option<T>> {
            optional.map_or(Some(None), |resolved| resolved.map(Some))
        }
        Some(Self {
            look_at: unless_failed(look_at)?,
            focus: unless_failed(focus)?,
            node: unless_failed(node)?,
            follow: unless_failed(follow)?,
            shake_phase: table.shake.as_ref().map(|shake| Integral::new(shake.frequency.clone())),
            table,
        })
    }

    /// What must be placed first, besides the parent.
    pub fn follows(&self) -> impl Iterator<Item = Anchor> {
        self.look_at
            .iter()
            .flat_map(Target::anchors)
            .chain(self.node.map(|(anchor, _)| anchor))
    }

    pub fn clearance_key(&self) -> Option<&crate::base::diagnostic::Span> {
        self.table.place.key("clearance")
    }

    pub fn lags(&self) -> bool {
        self.table.lag.keys().iter().any(|key| key.value > 0.0)
    }

    /// `world_from_camera`, which has no scale.
    pub fn place(&self, entity: usize, world_from_parent: &DAffine3, stage: &mut Evaluator<'_>) -> DAffine3 {
        let (table, now) = (&self.table, stage.now);
        let (node, target) = (self.node.map(|(node, _)| stage.world_from(node)), self.aim(stage));
        let outward = table.orbit.as_ref().map(|orbit| {
            (
                rotation_of(world_from_parent) * direction_from_degrees(orbit.azimuth.at(now), orbit.elevation.at(now)),
                orbit.radius.at(now),
            )
        });
        let riding = self.parent_from_rider(now);
        let planned = match (node, target.zip(outward)) {
            (Some(world_from_node), _) => world_from_node.translation,
            (None, Some((target, (outward, radius)))) => target + outward * radius,
            (None, None) => stage.locate(
                entity,
                world_from_parent,
                riding.transform_point3(table.position.at(now)),
            ),
        };
        let clearance = table
            .clearance
            .as_ref()
            .map(|keys| keys.at(now))
            .or(stage.graph.usual_clearance(entity));
        let position = clearance.map_or(planned, |clearance| {
            kept_clear(planned, stage.ground_at(planned), clearance)
        });
        let mut rotation = match (node, target, outward) {
            (Some(world_from_node), ..) => rotation_of(&world_from_node),
            // An orbit of no radius still has a direction.
            (None, _, Some((outward, _))) if position == planned => looking_along(-outward),
            (None, Some(target), _) => looking_along(target - position),
            (None, None, _) => {
                rotation_of(&(*world_from_parent * riding)) * rotation_from_degrees(table.rotation.at(now))
            }
        };
        rotation *= DQuat::from_rotation_z(table.roll.at(now).to_radians());
        if let (Some(shake), Some(phase)) = (&table.shake, &self.shake_phase) {
            let about = |axis: u64| noise::smooth(u64::from(shake.seed) * 3 + axis, phase.until(now.film.instant));
            rotation *= rotation_from_degrees(DVec3::from_array([0, 1, 2].map(about)) * shake.amplitude.at(now));
        }
        DAffine3::from_rotation_translation(rotation, position)
    }

    pub fn parent_from_rider(&self, now: Now) -> DAffine3 {
        self.follow
            .as_ref()
            .map_or(DAffine3::IDENTITY, |follow| follow.parent_from_rider(now, -1.0))
    }

    fn target(&self, stage: &mut Evaluator<'_>) -> Option<DVec3> {
        Some(self.look_at.as_ref()?.at(stage))
    }

    /// The target's mean position over the lag, plus the offset.
    pub fn aim(&self, stage: &mut Evaluator<'_>) -> Option<DVec3> {
        let (lag, offset) = (self.table.lag.at(stage.now), self.table.look_offset.at(stage.now));
        if lag < 1e-6 {
            return Some(self.target(stage)? + offset);
        }
        // The target is placed on a grid of times that stands still, and joined by straight lines.
        // Times that slid along with the frame would turn a jump of the target into a judder.
        let step = lag / LAG_STEPS;
        let end = stage.now.film.instant / step;
        let start = end - LAG_STEPS;
        let area_of_tent_below = |x: f64| 0.5 + x.clamp(-1.0, 1.0) * (1.0 - x.abs().min(1.0) / 2.0);
        let mut sum = DVec3::ZERO;
        for point in (start.floor() as i64..=end.ceil() as i64).map(|point| point as f64) {
            let weight = area_of_tent_below(end - point) - area_of_tent_below(start - point);
            sum += self.target(&mut stage.at_film_time(point * step))? * weight;
        }
        Some(sum / LAG_STEPS + offset)
    }

    pub fn viewpoint(&self, world_from_camera: &DAffine3, aspect: f64, stage: &mut Evaluator<'_>) -> Viewpoint {
        let (table, now) = (&self.table, stage.now);
        let sensor_height = SENSOR_WIDTH / aspect;
        let fov_of = |millimetres: f64| 2.0 * (sensor_height / 2.0 / (millimetres / 1000.0)).atan().to_degrees();
        let mut lens = self.node.map_or(Lens::default(), |(_, lens)| lens);
        if let Some(fov) = table
            .fov
            .as_ref()
            .map(|fov| fov.at(now))
            .or(table.focal_length.as_ref().map(|length| fov_of(length.at(now))))
        {
            lens = Lens {
                projection: Projection::Perspective { fov },
                near: lens.near.max(1e-6),
            };
        }
        let (position, rotation) = (world_from_camera.translation, rotation_of(world_from_camera));
        let mut viewpoint = Viewpoint {
            position,
            rotation,
            lens,
            aperture_radius: 0.0,
            focus: 1.0,
        };
        if let (Some(fstop), Projection::Perspective { fov }) = (&table.fstop, lens.projection) {
            let depth_of = |point: DVec3| (point - position).dot(rotation * DVec3::NEG_Z);
            let focus = match &self.focus {
                Some(keys) => keys.blend(now, |focus| match *focus {
                    NameOr::Name(anchor) => depth_of(stage.world_from(anchor).translation).abs(),
                    NameOr::Value(distance) => distance,
                }),
                None => self
                    .target(stage)
                    .map_or(1.0, |target| depth_of(target + table.look_offset.at(now)).abs()),
            };
            let focal_length = sensor_height / 2.0 / (fov / 2.0).to_radians().tan();
            viewpoint.aperture_radius = focal_length / fstop.at(now) / 2.0;
            // No lens focuses nearer than its focal length.
            viewpoint.focus = focus.max(focal_length);
        }
        viewpoint
    }
}

/// A smooth maximum, so that the camera eases onto its floor and does not hit it.
fn kept_clear(point: DVec3, ground: f64, clearance: f64) -> DVec3 {
    let (floor, band) = (ground + clearance, (clearance / 2.0).max(1e-9));
    let overlap = (band - (point.y - floor).abs()).max(0.0);
    point.with_y(point.y.max(floor) + overlap * overlap / (4.0 * band))
}

fn resolve_node(name: &Text, names: &Names, problems: &mut Diagnostics) -> Option<(Anchor, Lens)> {
    let anchor = names.resolve(name, problems)?;
    let nodes = names.model(anchor.entity).map_or(&[][..], |model| &model.nodes);
    let lens = anchor.node.and_then(|node| nodes[node].lens);
    if lens.is_none() {
        let cameras = names.model(anchor.entity).into_iter().flat_map(|model| model.cameras());
        let cameras: Vec<String> = cameras
            .map(|node| format!("{}/{node}", names.name(anchor.entity)))
            .collect();
        let error = Diagnostic::error(&name.span, format!("`{}` is not a camera inside a model", name.value));
        problems.push(error.help(suggest(&name.value, cameras.iter().map(String::as_str))));
    }
    Some((anchor, lens?))
}
