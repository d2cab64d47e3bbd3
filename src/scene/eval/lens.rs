//! A camera's lens, framing and focus.

use glam::{DVec3, DVec4};

use super::Evaluator;
use crate::{
    anim::{clip::Property, transform::rotation_of},
    scene::graph::camera::{Camera, MAX_PERSPECTIVE_FOV},
    snapshot::{Bokeh, Lens, Projection, Viewpoint, panoramic::StereoLayout},
    timeline::{
        tables::{Fit, ProjectionName},
        values::NameOr,
    },
};

/// Metres: a full-frame sensor.
const SENSOR_WIDTH: f64 = 0.036;

/// Metres. An orthographic lens may have its near plane at 0, but a perspective one cannot.
const MIN_PERSPECTIVE_NEAR: f64 = 1e-6;

/// Degrees. A panoramic camera has this lens where only a flat one will do, as for metering.
const PANORAMIC_STAND_IN_FOV: f64 = 100.0;

/// An orthographic camera sees so many heights of its picture past its target. Its depth has that range's precision.
const ORTHOGRAPHIC_REACH: f64 = 50.0;

impl Evaluator<'_> {
    /// Between the eyes, if it has two. `aspect` is the whole frame's width over its height.
    pub fn viewpoint(&mut self, entity: usize, aspect: f64) -> Viewpoint {
        let world_from_camera = self.world_state(entity).world_from_entity;
        let camera = self.graph.camera(entity).expect("a shot's camera is a camera");
        let table = &camera.table;
        let layout = camera.layout(self.now);
        let aspect = match layout.stereo {
            None => aspect,
            Some(StereoLayout::SideBySide) => aspect / 2.0,
            Some(StereoLayout::TopBottom) => aspect * 2.0,
        };
        let framed_aspect = table.aspect.unwrap_or(aspect);
        let mut viewpoint = Viewpoint {
            position: world_from_camera.translation,
            rotation: rotation_of(&world_from_camera),
            lens: camera.lens(SENSOR_WIDTH / framed_aspect, self),
            focus: 1.0,
            ..Viewpoint::default()
        };
        viewpoint.lens.projection = camera.projection(&viewpoint, self);
        if layout.panoramic.is_some() {
            viewpoint.lens.near = viewpoint.lens.near.max(MIN_PERSPECTIVE_NEAR);
            return viewpoint;
        }

        let widening = match table.fit {
            Fit::Contain => (framed_aspect / aspect).max(1.0),
            Fit::Cover => (framed_aspect / aspect).min(1.0),
        };
        if widening != 1.0 {
            viewpoint.lens.projection = widened(viewpoint.lens.projection, widening);
        }
        viewpoint.shift = table.shift.at(self.now) / widening;
        if let Some(fstop) = &table.fstop
            && let Projection::Perspective { .. } = viewpoint.lens.projection
        {
            let focal_length = SENSOR_WIDTH / framed_aspect * widening / viewpoint.height_at(1.0);
            viewpoint.aperture_radius = focal_length / fstop.at(self.now) / 2.0;
            // No lens focuses nearer than its focal length.
            viewpoint.focus = camera.focus_distance(&viewpoint, self).max(focal_length);
            viewpoint.bokeh = Bokeh {
                blades: table.blades,
                rotation: table.blade_rotation.at(self.now).to_radians(),
                squeeze: table.squeeze,
            };
        }
        viewpoint
    }
}

fn widened(projection: Projection, factor: f64) -> Projection {
    match projection {
        Projection::Perspective { fov } => {
            let half = libm::atan(libm::tan((fov / 2.0).to_radians()) * factor);
            Projection::Perspective {
                fov: (2.0 * half.to_degrees()).min(MAX_PERSPECTIVE_FOV),
            }
        }
        Projection::Orthographic { height, far } => Projection::Orthographic {
            height: height * factor,
            far,
        },
    }
}

impl Camera {
    /// That of `viewpoint`, as `projection` changes it.
    fn projection(&self, viewpoint: &Viewpoint, evaluator: &mut Evaluator<'_>) -> Projection {
        let own = viewpoint.lens.projection;
        let is_perspective = matches!(own, Projection::Perspective { .. });
        match self.table.projection {
            Some(ProjectionName::Fisheye | ProjectionName::Equirectangular) => Projection::Perspective {
                fov: PANORAMIC_STAND_IN_FOV,
            },
            Some(ProjectionName::Perspective) if !is_perspective => Lens::default().projection,
            Some(ProjectionName::Orthographic) if is_perspective || self.table.height.is_some() => {
                let distance = self.aim(evaluator).unwrap_or_default().distance(viewpoint.position);
                let stated = self.table.height.as_ref().map(|height| height.at(evaluator.now));
                let height = stated.unwrap_or(viewpoint.height_at(distance)).max(1e-6);
                Projection::Orthographic {
                    height,
                    far: viewpoint.lens.near + 2.0 * distance + ORTHOGRAPHIC_REACH * height,
                }
            }
            _ => own,
        }
    }

    /// Its `fov` or `focal_length`, or else the lens of its `node`.
    fn lens(&self, sensor_height: f64, evaluator: &Evaluator<'_>) -> Lens {
        let now = evaluator.now;
        let mut lens = self.node.map_or(Lens::default(), |node| node.lens);
        if self.table.projection == Some(ProjectionName::Perspective) {
            lens.near = lens.near.max(MIN_PERSPECTIVE_NEAR);
        }
        if let Some(anchor) = self.node.map(|node| node.anchor)
            && let Some((object, node)) = evaluator.graph.object(anchor.entity).zip(anchor.node)
            && let Projection::Perspective { fov } = &mut lens.projection
        {
            *fov = object.clip_mix(now).value(node, Property::Fov, DVec4::splat(*fov)).x;
        }
        let fov = if let Some(fov) = &self.table.fov {
            fov.at(now).min(MAX_PERSPECTIVE_FOV)
        } else if let Some(millimetres) = &self.table.focal_length {
            let focal_length = millimetres.at(now) / 1000.0;
            2.0 * libm::atan(sensor_height / 2.0 / focal_length).to_degrees()
        } else {
            return lens;
        };
        Lens {
            projection: Projection::Perspective { fov },
            near: lens.near.max(MIN_PERSPECTIVE_NEAR),
        }
    }

    /// Metres along the view axis, to its `focus` or else to its target. The focus does not lag.
    fn focus_distance(&self, viewpoint: &Viewpoint, evaluator: &mut Evaluator<'_>) -> f64 {
        let now = evaluator.now;
        let forward = viewpoint.rotation * DVec3::NEG_Z;
        let depth_of = |point: DVec3| (point - viewpoint.position).dot(forward).abs();
        if let Some(keys) = &self.focus {
            keys.blend(now, |focus| match *focus {
                NameOr::Name(anchor) => depth_of(evaluator.world_from(anchor).translation),
                NameOr::Value(distance) => distance,
            })
        } else if let Some(target) = &self.look_at {
            let position = evaluator.target_position(target);
            depth_of(self.offset_from(position, evaluator))
        } else {
            1.0
        }
    }
}
