//! The rectangle that mirrors and glass share.

use glam::{DAffine3, DVec2, DVec3};

use crate::{anim::transform::rotation_of, snapshot::Pane};

/// A plain pane of a size in its own units, which its parents may scale.
pub fn pane_at(world_from_pane: &DAffine3, size: DVec2, tint: DVec3) -> Pane {
    Pane {
        position: world_from_pane.translation,
        rotation: rotation_of(world_from_pane),
        size: size * DVec2::new(world_from_pane.x_axis.length(), world_from_pane.y_axis.length()),
        tint: tint.as_vec3(),
        glass: None,
    }
}
