//! Which coarser leaves cast a level's shadows, and stand for it in lakes and for rays.

use std::sync::Arc;

use super::loose_mesh;
use crate::geometry::mesh::{Proxies, Triangles};

/// With more triangles than this, they are loose leaves and not a closed crown.
const MAX_CROWN_TRIANGLES: usize = 24;

/// Grass casts shadows while it has so many coarser levels left.
const GRASS_SHADOW_LEVELS: usize = 2;

/// `levels` start with its own. Grass would cost rays far more than it shades.
pub fn for_leaves(levels: &[&Triangles], is_grass: bool) -> Proxies {
    let coarser = |steps: usize| levels[steps.min(levels.len() - 1)].clone();
    let share = |triangles: Triangles| loose_mesh(triangles).map(Arc::new);
    Proxies {
        shadow: share(coarser(1)).filter(|_| !is_grass || levels.len() > GRASS_SHADOW_LEVELS),
        reflection: share(coarser(2)),
        rays: share(thinned(coarser(2))).filter(|_| !is_grass),
    }
}

/// Rays do not pass through leaves as light does, so they meet only every other one.
fn thinned(mut leaves: Triangles) -> Triangles {
    if leaves.indices.len() > 3 * MAX_CROWN_TRIANGLES {
        leaves.indices = leaves.indices.chunks(3).step_by(2).flatten().copied().collect();
    }
    leaves
}
