//! glTF models, made in code.

use base64::Engine;
use serde_json::{Value, json};

pub fn data_uri(bytes: &[u8]) -> String {
    format!(
        "data:application/octet-stream;base64,{}",
        base64::prelude::BASE64_STANDARD.encode(bytes)
    )
}

/// The JSON of a glTF file, with its buffers inside it.
pub struct Gltf(pub Value);

impl Gltf {
    // The specification's codes for component types and primitive modes.
    pub const UNSIGNED_BYTE: u32 = 5121;
    pub const FLOAT: u32 = 5126;
    const TRIANGLE_FAN: u32 = 6;

    /// A square two metres wide that faces +Z, on the node `Square`.
    pub fn square() -> Self {
        let mut gltf = Self(json!({
            "asset": { "version": "2.0" }, "buffers": [], "bufferViews": [], "accessors": [], "animations": [],
            "nodes": [{ "name": "Square", "mesh": 0 }],
            "materials": [{ "extensions": { "KHR_materials_unlit": {} } }],
            "meshes": [{ "primitives": [{ "attributes": {}, "material": 0, "mode": Self::TRIANGLE_FAN }] }],
        }));
        gltf.attribute(
            "POSITION",
            "VEC3",
            &[-1.0, -1.0, 0.0, 1.0, -1.0, 0.0, 1.0, 1.0, 0.0, -1.0, 1.0, 0.0],
        );
        gltf.attribute("TEXCOORD_0", "VEC2", &[0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
        gltf
    }

    /// The square's only primitive.
    pub fn primitive(&mut self) -> &mut Value {
        &mut self.0["meshes"][0]["primitives"][0]
    }

    /// Appends to one of the top-level arrays, and gives the new item's index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        if self.0[list].is_null() {
            self.0[list] = json!([]);
        }
        self.0[list].as_array_mut().unwrap().push(item);
        self.0[list].as_array().unwrap().len() - 1
    }

    pub fn accessor(&mut self, kind: &str, component: u32, bytes: &[u8], count: usize) -> usize {
        let buffer = self.push("buffers", json!({ "uri": data_uri(bytes), "byteLength": bytes.len() }));
        let view = self.push("bufferViews", json!({ "buffer": buffer, "byteLength": bytes.len() }));
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": component, "count": count, "type": kind }),
        )
    }

    pub fn floats(&mut self, kind: &str, values: &[f32]) -> usize {
        let width = kind.strip_prefix("VEC").map_or(1, |width| width.parse().unwrap());
        self.accessor(kind, Self::FLOAT, bytemuck::cast_slice(values), values.len() / width)
    }

    pub fn attribute(&mut self, name: &str, kind: &str, values: &[f32]) {
        self.primitive()["attributes"][name] = self.floats(kind, values).into();
    }

    pub fn texture(&mut self, png: &[u8]) -> Value {
        let source = self.push("images", json!({ "uri": data_uri(png) }));
        json!({ "index": self.push("textures", json!({ "source": source })) })
    }

    /// One second long, moving one node.
    pub fn clip(&mut self, name: &str, node: usize, interpolation: &str, positions: &[f32]) {
        let input = self.floats("SCALAR", &[0.0, 1.0]);
        let output = self.floats("VEC3", positions);
        let sampler = json!({ "input": input, "output": output, "interpolation": interpolation });
        let channel = json!({ "sampler": 0, "target": { "node": node, "path": "translation" } });
        self.push(
            "animations",
            json!({ "name": name, "samplers": [sampler], "channels": [channel] }),
        );
    }

    /// Hangs the square's right edge on a second joint, `Tip`, which the clip `Reach` moves a metre along X.
    pub fn skinned(mut self) -> Self {
        let joints = self.accessor("VEC4", Self::UNSIGNED_BYTE, &[0, 1, 0, 0].repeat(4), 4);
        self.primitive()["attributes"]["JOINTS_0"] = joints.into();
        let left = [1.0, 0.0, 0.0, 0.0];
        let right = [0.0, 1.0, 0.0, 0.0];
        self.attribute("WEIGHTS_0", "VEC4", &[left, right, right, left].concat());
        self.push("nodes", json!({ "name": "Base", "children": [2] }));
        self.push("nodes", json!({ "name": "Tip" }));
        self.0["nodes"][0]["skin"] = self.push("skins", json!({ "joints": [1, 2] })).into();
        self.clip("Reach", 2, "LINEAR", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
        self
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }

    pub fn glb(&self) -> Vec<u8> {
        let text = format!("{:width$}", self.text(), width = self.text().len().next_multiple_of(4));
        // The file's length counts a header of 12 bytes and a chunk header of 8.
        let length = |extra: usize| ((text.len() + extra) as u32).to_le_bytes();
        [
            &b"glTF\x02\0\0\0"[..],
            &length(20),
            &length(0),
            b"JSON",
            text.as_bytes(),
        ]
        .concat()
    }
}
