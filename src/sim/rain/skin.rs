//! A surface over the drops that lie on the ground. It is a height field, so it cannot fold over.

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::bed::Floor;
use crate::{
    anim::keys::smoothstep,
    geometry::mesh::{Triangles, Vertex, VertexAttributes},
};

/// In stable distances: between the surface's vertices, and how far a drop spreads.
const SPACING: f32 = 0.8;
const SPREAD: f32 = 2.2;

#[derive(Clone, Copy, Default)]
struct Sums {
    /// Drops over each square stable distance.
    layers: f32,
    /// Of their heights, weighed as the layers are.
    heights: f32,
}

/// `drops` are positions, each with how fully it counts. `floor_for` gives the ground under some points.
pub fn skin(
    drops: &[(Vec3, f32)],
    size: f32,
    floor_for: impl FnOnce(&mut dyn Iterator<Item = Vec2>) -> Floor,
) -> Triangles {
    let (spacing, reach) = (SPACING * size, SPREAD / SPACING);
    let mut sums: FxHashMap<IVec2, Sums> = FxHashMap::default();
    for &(position, share) in drops {
        let place = position.xz() / spacing;
        let [low, high] = [(place - reach).ceil(), (place + reach).floor()].map(|corner| corner.as_ivec2());
        for node in (low.y..=high.y).flat_map(|z| (low.x..=high.x).map(move |x| IVec2::new(x, z))) {
            let near = 1.0 - node.as_vec2().distance_squared(place) / (reach * reach);
            if near > 0.0 {
                // Over the plane, this kernel adds up to one drop.
                let (sums, weight) = (
                    sums.entry(node).or_default(),
                    share * near * near * 3.0 / (std::f32::consts::PI * SPREAD * SPREAD),
                );
                sums.layers += weight;
                sums.heights += weight * position.y;
            }
        }
    }
    let mut nodes: Vec<(IVec2, Sums)> = sums.into_iter().filter(|(_, sums)| sums.layers > 1e-4).collect();
    nodes.par_sort_unstable_by_key(|(node, _)| [node.y, node.x]);
    let floor = floor_for(&mut nodes.iter().map(|(node, _)| node.as_vec2() * spacing));

    // A column of drops that is n deep has its top n/2 above their mean. Under one layer, the liquid is a film on the ground.
    let surface = |&(node, Sums { layers, heights }): &(IVec2, Sums)| {
        let (ground, _) = floor.under(node.as_vec2() * spacing)?;
        let (film, pool) = (
            ground + size * (0.85 * layers - 0.08),
            heights / layers + 0.35 * size * layers,
        );
        Some((
            node,
            film + (pool - film) * smoothstep(f64::from(layers) * 1.4 - 0.5) as f32,
            layers > 0.09,
        ))
    };
    let mut nodes: Vec<(IVec2, f32, bool)> = nodes.par_iter().filter_map(surface).collect();
    let numbers: FxHashMap<IVec2, u32> = nodes
        .iter()
        .zip(0..)
        .map(|((node, ..), number)| (*node, number))
        .collect();
    let beside: Vec<[Option<u32>; 4]> = nodes
        .par_iter()
        .map(|(node, ..)| {
            [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y].map(|step| numbers.get(&(*node + step)).copied())
        })
        .collect();
    let heights_beside = |nodes: &[(IVec2, f32, bool)], index: usize| {
        beside[index].map(|other| nodes[other.map_or(index, |other| other as usize)].1)
    };
    for _ in 0..3 {
        let smoothed = |index: usize| {
            let (node, height, is_wet) = nodes[index];
            let is_inside = is_wet && !beside[index].contains(&None);
            (
                node,
                if is_inside {
                    (height + heights_beside(&nodes, index).iter().sum::<f32>()) / 5.0
                } else {
                    height
                },
                is_wet,
            )
        };
        nodes = (0..nodes.len()).into_par_iter().map(smoothed).collect();
    }

    let mut triangles = Triangles::default();
    for (index, (node, height, _)) in nodes.iter().enumerate() {
        let (flat, [east, west, south, north]) = (node.as_vec2() * spacing, heights_beside(&nodes, index));
        let normal = Vec3::new(west - east, 2.0 * spacing, north - south).normalize();
        triangles.vertices.push(Vertex {
            position: Vec3::new(flat.x, *height, flat.y),
            normal,
            ..Vertex::default()
        });
        triangles.attributes.push(VertexAttributes {
            second_uv: flat,
            ..VertexAttributes::white(Vec2::ZERO)
        });
        if let [Some(east), _, Some(south), _] = beside[index]
            && let Some(across) = beside[east as usize][2]
            && [index as u32, east, south, across]
                .iter()
                .any(|corner| nodes[*corner as usize].2)
        {
            triangles
                .indices
                .extend([index as u32, south, east, east, south, across]);
        }
    }
    triangles
}
