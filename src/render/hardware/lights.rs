//! An instant's lights, as direct_lights.wgsl, emitters.wgsl and ray_sky.wgsl read them.

use std::sync::Arc;

use glam::{Vec3, Vec4};
use wgpu::BufferUsages;

use crate::{
    render::{
        gpu::{device::Gpu, layout::shader_struct},
        plan::lamps::LampUniforms,
    },
    snapshot::Snapshot,
    trace::{self, LightNodeContents, LightTree, Lights, SkyMap},
};

/// As in emitters.wgsl.
const LEAF_AXIS: u32 = 3;

shader_struct! {
    pub struct RaySun {
        direction: Vec3,
        radius: f32,
        illuminance: Vec3,
        _padding: f32,
    }
}

shader_struct! {
    pub struct RayLamp {
        lamp: LampUniforms,
        position: Vec3,
        radius: f32,
        clearance: f32,
        _padding: Vec3,
    }
}

shader_struct! {
    pub struct LightNode {
        centre: Vec3,
        radius_squared: f32,
        power: f32,
        split: f32,
        axis: u32,
        first: u32,
        last: u32,
        _padding: Vec3,
    }
}

shader_struct! {
    pub struct Emitter {
        part: u32,
        triangle: u32,
        power: f32,
        cumulative_power: f32,
    }
}

shader_struct! {
    pub struct Portal {
        centre: Vec3,
        width: f32,
        across: Vec3,
        height: f32,
        up: Vec3,
        _padding: f32,
        outward: Vec3,
        _end_padding: f32,
    }
}

impl Portal {
    pub fn new(portal: &trace::Portal) -> Self {
        Self {
            centre: portal.centre,
            width: portal.size.x,
            across: portal.axes[0],
            height: portal.size.y,
            up: portal.axes[1],
            outward: portal.outward,
            ..Self::default()
        }
    }
}

/// The sky's small map stays on the adapter for as long as the sky does.
pub struct RayLights {
    sky_source: Option<Arc<SkyMap>>,
    sky_map: wgpu::Buffer,
    /// Nits, of that map.
    sky_peak: f32,
}

impl RayLights {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            sky_source: None,
            sky_map: gpu.buffer("sky map", BufferUsages::STORAGE, &[Vec4::ZERO]),
            sky_peak: 1.0,
        }
    }

    /// In the order of their bindings.
    pub fn upload(&mut self, gpu: &Gpu, lights: &Lights, snapshot: &Snapshot) -> [wgpu::Buffer; 5] {
        self.update_sky(gpu, lights);
        let sun = |sun: &trace::Sun| RaySun {
            direction: sun.direction,
            radius: sun.radius,
            illuminance: sun.illuminance,
            _padding: 0.0,
        };
        let lamp = |(placed, lamp): (&trace::Lamp, LampUniforms)| RayLamp {
            lamp,
            position: placed.position,
            radius: placed.radius,
            clearance: placed.clearance,
            _padding: Vec3::ZERO,
        };
        let suns: Vec<RaySun> = lights.suns.iter().map(sun).collect();
        let shapes = LampUniforms::of_all(&snapshot.lamps);
        let lamps: Vec<RayLamp> = lights.lamps.iter().zip(shapes).map(lamp).collect();
        [
            gpu.pooled_buffer(BufferUsages::STORAGE, &suns),
            gpu.pooled_buffer(BufferUsages::STORAGE, &lamps),
            self.sky_map.clone(),
            gpu.pooled_buffer(BufferUsages::STORAGE, &light_nodes(&lights.triangles)),
            gpu.pooled_buffer(BufferUsages::STORAGE, &emitters(&lights.triangles)),
        ]
    }

    /// The most nits of its light, before the tint.
    pub fn sky_peak(&mut self, gpu: &Gpu, lights: &Lights) -> f32 {
        self.update_sky(gpu, lights);
        lights.sky.map.as_ref().map_or(1.0, |_| self.sky_peak)
    }

    fn update_sky(&mut self, gpu: &Gpu, lights: &Lights) {
        let Some(map) = &lights.sky.map else { return };
        if self.sky_source.as_ref().is_none_or(|kept| kept.digest != map.digest) {
            let table = map.table();
            self.sky_map = gpu.buffer("sky map", BufferUsages::STORAGE, &table);
            self.sky_peak = table
                .iter()
                .map(|texel| texel.truncate().max_element())
                .fold(0.0, f32::max);
            self.sky_source = Some(map.clone());
        }
    }
}

fn light_nodes(tree: &LightTree) -> Vec<LightNode> {
    let record = |node: &trace::LightNode| {
        let common = LightNode {
            centre: node.centre,
            radius_squared: node.radius_squared,
            power: node.power,
            ..LightNode::default()
        };
        match &node.contents {
            &LightNodeContents::Split { axis, at, children } => LightNode {
                split: at,
                axis: axis as u32,
                first: children[0] as u32,
                last: children[1] as u32,
                ..common
            },
            LightNodeContents::Leaf(range) => LightNode {
                axis: LEAF_AXIS,
                first: range.start as u32,
                last: range.end as u32 - 1,
                ..common
            },
        }
    };
    tree.nodes.iter().map(record).collect()
}

fn emitters(tree: &LightTree) -> Vec<Emitter> {
    let record = |emitter: &trace::Emitter| Emitter {
        part: emitter.part,
        triangle: emitter.triangle,
        power: emitter.power,
        cumulative_power: emitter.cumulative_power,
    };
    tree.emitters.iter().map(record).collect()
}
