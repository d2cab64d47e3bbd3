//! Cameras and lights.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{DVec3, Vec3};
use ufbx::{LightDecay, LightType, ProjectionMode, Scene};

use super::{is_from_blender, vector};
use crate::{
    import::{
        AssetReader,
        model::{LUMENS_PER_WATT, Light},
    },
    snapshot::{Cone, Lens, Projection},
};

/// `None` for one that is impossible.
pub fn lens(camera: &ufbx::Camera) -> Option<Lens> {
    let fov = camera.field_of_view_deg.y;
    let height = camera.orthographic_size.y;
    let far = camera.far_plane;
    let (projection, is_possible) = match camera.projection_mode {
        ProjectionMode::Perspective => (Projection::Perspective { fov }, fov > 0.0 && fov < 179.0),
        ProjectionMode::Orthographic => (
            Projection::Orthographic { height, far },
            height.is_normal() && far > 1e-2,
        ),
    };
    // Exporters disagree about the unit of the near plane.
    is_possible.then(|| Lens {
        projection,
        ..Lens::default()
    })
}

pub fn light(light: &ufbx::Light, scene: &Scene, reader: &AssetReader) -> Option<Light> {
    if !light.cast_light {
        return None;
    }
    let half_angle = |degrees: f64| (degrees as f32 / 2.0).to_radians().clamp(0.0, FRAC_PI_2);
    let outer = half_angle(light.outer_angle);
    let cone = match light.type_ {
        LightType::Point | LightType::Directional => None,
        LightType::Spot => Some(Cone {
            inner: half_angle(light.inner_angle).min(outer),
            outer,
        }),
        LightType::Area => {
            reader.warn("its area lights shine as wide spots");
            Some(Cone {
                inner: 0.0,
                outer: FRAC_PI_2,
            })
        }
        LightType::Volume => {
            reader.warn("its volume lights are left out");
            return None;
        }
    };
    let is_sun = light.type_ == LightType::Directional;
    if !is_sun && light.decay != LightDecay::Quadratic && !is_from_blender(scene) {
        reader.warn("its lamps fade with the square of distance, whatever their decay");
    }
    Some(Light {
        intensity: intensity(light, vector(light.color) * light.intensity, scene),
        is_sun,
        cone,
        range: f32::INFINITY,
    })
}

/// Lux or candela, from a light's colour times its strength. FBX has no unit for that.
pub fn intensity(light: &ufbx::Light, strength: DVec3, scene: &Scene) -> Vec3 {
    let factor = match light.type_ {
        // At full strength a light shows a white surface as white, from a metre away.
        _ if !is_from_blender(scene) => PI,
        // Blender writes its watts, which become what its glTF export makes of them.
        LightType::Directional => LUMENS_PER_WATT,
        LightType::Area => LUMENS_PER_WATT / PI,
        _ => LUMENS_PER_WATT / (4.0 * PI),
    };
    Light::sane(strength.as_vec3() * factor)
}
