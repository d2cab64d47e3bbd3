//! Position, rotation and scale, and the angle conventions of a timeline.

use glam::{DAffine3, DMat3, DQuat, DVec3, EulerRot};

#[derive(Clone, Copy, Debug)]
pub struct Transform {
    pub position: DVec3,
    pub rotation: DQuat,
    pub scale: DVec3,
}

impl Transform {
    pub const IDENTITY: Self = Self {
        position: DVec3::ZERO,
        rotation: DQuat::IDENTITY,
        scale: DVec3::ONE,
    };

    /// Decomposes a matrix. Any shear is lost, and a mirroring becomes a negative scale in X.
    pub fn of(matrix: &DAffine3) -> Self {
        let lengths = DVec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length());
        let scale = if matrix.matrix3.determinant() < 0.0 {
            lengths.with_x(-lengths.x)
        } else {
            lengths
        };
        Self {
            position: matrix.translation,
            rotation: rotation_of(matrix),
            scale,
        }
    }

    pub fn at(position: DVec3) -> Self {
        Self {
            position,
            ..Self::IDENTITY
        }
    }

    pub fn matrix(&self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.position)
    }

    pub fn mix(&self, other: &Self, weight: f64) -> Self {
        Self {
            position: self.position.lerp(other.position, weight),
            rotation: self.rotation.slerp(other.rotation, weight),
            scale: self.scale.lerp(other.scale, weight),
        }
    }
}

/// Ry·Rx·Rz, from degrees about X, Y and Z.
pub fn rotation_from_degrees(angles: DVec3) -> DQuat {
    DQuat::from_euler(
        EulerRot::YXZ,
        angles.y.to_radians(),
        angles.x.to_radians(),
        angles.z.to_radians(),
    )
}

/// Azimuth runs clockwise from north (-Z), and elevation up from the horizon, both in degrees.
pub fn direction_from_degrees(azimuth: f64, elevation: f64) -> DVec3 {
    let (east, north) = libm::sincos(azimuth.to_radians());
    let (up, horizontal) = libm::sincos(elevation.to_radians());
    DVec3::new(east * horizontal, up, -north * horizontal)
}

/// Turns -Z to `forward`, with +Y as upright as it can be. Straight down, the top of the picture is north.
pub fn looking_along(forward: DVec3) -> DQuat {
    let back = -forward.normalize_or(DVec3::NEG_Z);
    let horizontal = DVec3::Y.cross(back);
    let right = if horizontal.length() > 1e-9 {
        horizontal.normalize()
    } else {
        DVec3::X
    };
    DQuat::from_mat3(&DMat3::from_cols(right, back.cross(right), back)).normalize()
}

/// As `looking_along`, with the +Y of `level` for up, and its -Z for north.
pub fn looking_along_in(level: DQuat, forward: DVec3) -> DQuat {
    // Radians. Positions far round a planet are rounded by more than this, which must not spin a view straight down.
    const VERTICAL_TOLERANCE: f64 = 1e-6;
    let local = (level.inverse() * forward).normalize_or(DVec3::NEG_Z);
    let is_vertical = local.with_y(0.0).length() < VERTICAL_TOLERANCE;
    level * looking_along(if is_vertical { local * DVec3::Y } else { local })
}

/// The rotation left when scale, shear and mirroring are taken out. It keeps the Z axis, which a camera looks along.
pub fn rotation_of(matrix: &DAffine3) -> DQuat {
    let z = matrix.z_axis.normalize_or(DVec3::Z);
    let x = matrix
        .y_axis
        .cross(z)
        .try_normalize()
        .unwrap_or_else(|| DVec3::Y.cross(z).normalize_or(DVec3::X));
    DQuat::from_mat3(&DMat3::from_cols(x, z.cross(x), z)).normalize()
}
