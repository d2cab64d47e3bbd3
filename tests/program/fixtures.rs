//! Small assets, made in code.

use std::io::Cursor;

use base64::Engine;
use glam::Vec3;
use serde_json::{Value, json};

pub fn png(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    encode(
        image::RgbaImage::from_fn(width, height, |x, y| pixel(x, y).into()).into(),
        image::ImageFormat::Png,
    )
}

pub fn encode(picture: image::DynamicImage, format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// By the documented mapping: u = 0.5 + atan2(z, x) / 2π and v = acos(y) / π.
pub fn panorama(format: image::ImageFormat, radiance: impl Fn(Vec3) -> [f32; 3]) -> Vec<u8> {
    let pixel = |x: u32, y: u32| {
        let (around, down) = (
            ((x as f32 + 0.5) / 256.0 - 0.5) * std::f32::consts::TAU,
            (y as f32 + 0.5) / 128.0 * std::f32::consts::PI,
        );
        radiance(Vec3::new(
            around.cos() * down.sin(),
            down.cos(),
            around.sin() * down.sin(),
        ))
        .into()
    };
    encode(image::Rgb32FImage::from_fn(256, 128, pixel).into(), format)
}

/// 16-bit PCM.
pub fn wav(rate: u32, channels: u16, seconds: f64, sample: impl Fn(f64) -> f64) -> Vec<u8> {
    let frames = (0..(seconds * f64::from(rate)) as u32)
        .map(|index| (sample(f64::from(index) / f64::from(rate)) * 32767.0) as i16);
    let data: Vec<u8> = frames
        .flat_map(|value| value.to_le_bytes().repeat(channels.into()))
        .collect();
    let (length, block) = (data.len() as u32, 2 * channels);
    let format = [
        &[16, 0, 0, 0, 1, 0][..],
        &channels.to_le_bytes(),
        &rate.to_le_bytes(),
        &(rate * u32::from(block)).to_le_bytes(),
        &block.to_le_bytes(),
    ]
    .concat();
    [
        &b"RIFF"[..],
        &(36 + length).to_le_bytes(),
        b"WAVEfmt ",
        &format,
        &[16, 0],
        b"data",
        &length.to_le_bytes(),
        &data,
    ]
    .concat()
}

pub fn data_uri(bytes: &[u8]) -> String {
    format!(
        "data:application/octet-stream;base64,{}",
        base64::prelude::BASE64_STANDARD.encode(bytes)
    )
}

pub struct Gltf(pub Value);

impl Gltf {
    /// A square two metres wide that faces +Z, on the node `Square`.
    pub fn square() -> Self {
        let mut gltf = Self(json!({
            "asset": { "version": "2.0" }, "buffers": [], "bufferViews": [], "accessors": [], "animations": [],
            "nodes": [{ "name": "Square", "mesh": 0 }],
            "materials": [{ "extensions": { "KHR_materials_unlit": {} } }],
            "meshes": [{ "primitives": [{ "attributes": {}, "material": 0, "mode": 6 }] }],
        }));
        gltf.attribute(
            "POSITION",
            "VEC3",
            &[-1.0, -1.0, 0.0, 1.0, -1.0, 0.0, 1.0, 1.0, 0.0, -1.0, 1.0, 0.0],
        );
        gltf.attribute("TEXCOORD_0", "VEC2", &[0.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
        gltf
    }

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
        self.accessor(kind, 5126, bytemuck::cast_slice(values), values.len() / width)
    }

    pub fn attribute(&mut self, name: &str, kind: &str, values: &[f32]) {
        self.0["meshes"][0]["primitives"][0]["attributes"][name] = self.floats(kind, values).into();
    }

    pub fn texture(&mut self, png: &[u8]) -> Value {
        let source = self.push("images", json!({ "uri": data_uri(png) }));
        json!({ "index": self.push("textures", json!({ "source": source })) })
    }

    /// One second long, moving one node.
    pub fn clip(&mut self, name: &str, node: usize, interpolation: &str, positions: &[f32]) {
        let sampler = json!({ "input": self.floats("SCALAR", &[0.0, 1.0]), "output": self.floats("VEC3", positions), "interpolation": interpolation });
        let channel = json!({ "sampler": 0, "target": { "node": node, "path": "translation" } });
        self.push(
            "animations",
            json!({ "name": name, "samplers": [sampler], "channels": [channel] }),
        );
    }

    /// Hangs the square's right edge on a second joint, `Tip`, which the clip `Reach` moves a metre along X.
    pub fn skinned(mut self) -> Self {
        let joints = self.accessor("VEC4", 5121, &[0, 1, 0, 0].repeat(4), 4);
        self.0["meshes"][0]["primitives"][0]["attributes"]["JOINTS_0"] = joints.into();
        let (left, right) = ([1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0]);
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

/// A PDS3 product with an attached label. `image` and `more` go inside the IMAGE object and after it.
pub fn pds3([width, height]: [u32; 2], image: &str, more: &str, data: &[u8]) -> Vec<u8> {
    let label = format!(
        "PDS_VERSION_ID = PDS3\r\nRECORD_BYTES = 512\r\n^IMAGE = 3\r\nOBJECT = IMAGE\r\nLINES = {height}\r\n\
         LINE_SAMPLES = {width}\r\n{image}\r\nEND_OBJECT = IMAGE\r\n{more}\r\nEND\r\n"
    );
    [format!("{label:1024}").as_bytes(), data].concat()
}

/// With the first sample's centre so many metres east and north.
pub fn projection(spacing: f64, [east, north]: [f64; 2]) -> String {
    format!(
        "OBJECT = IMAGE_MAP_PROJECTION MAP_SCALE = {spacing} <METERS/PIXEL> SAMPLE_PROJECTION_OFFSET = {} LINE_PROJECTION_OFFSET = {} END_OBJECT",
        -east / spacing,
        north / spacing
    )
}

/// A square elevation model as HiRISE stores it, with samples a metre apart. `height` takes x and z, and NaN is a hole.
pub fn elevation_model(side: u32, height: impl Fn(f32, f32) -> f32) -> Vec<u8> {
    let middle = (side - 1) as f32 / 2.0;
    let heights = (0..side * side).map(|index| height((index % side) as f32 - middle, (index / side) as f32 - middle));
    let data: Vec<u8> = heights
        .flat_map(|height| {
            if height.is_nan() {
                0xff7f_fffb_u32
            } else {
                height.to_bits()
            }
            .to_le_bytes()
        })
        .collect();
    pds3(
        [side; 2],
        "SAMPLE_TYPE = PC_REAL SAMPLE_BITS = 32 MISSING_CONSTANT = 16#FF7FFFFB#",
        &projection(1.0, [5000.0, 9000.0]),
        &data,
    )
}

/// Each limb's three joints, arm first.
pub const USUAL_JOINTS: [&str; 6] = ["Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot"];

/// In inches and in a T pose. Over two seconds it squats with its feet still, facing +X from far off, and bends its left
/// elbow to a right angle.
pub fn capture([arm, forearm, hand, thigh, shin, foot]: [&str; 6]) -> String {
    let joint = |name: String, offset: [f64; 3], inner: String| {
        let [x, y, z] = offset;
        format!("JOINT {name}\n{{\nOFFSET {x} {y} {z}\nCHANNELS 3 Zrotation Xrotation Yrotation\n{inner}}}\n")
    };
    let end = || "End Site\n{\nOFFSET 0 0 4\n}\n".to_owned();
    let limb = |side: &str, names: [&str; 3], root: [f64; 3], bone: [f64; 3]| {
        let [upper, lower, tip] = names.map(|name| format!("{side}{name}"));
        joint(upper, root, joint(lower, bone, joint(tip, bone, end())))
    };
    let sides = [("Left", 1.0), ("Right", -1.0)];
    let arms = sides
        .map(|(side, x)| limb(side, [arm, forearm, hand], [7.0 * x, 8.0, 0.0], [11.0 * x, 0.0, 0.0]))
        .concat();
    let legs = sides
        .map(|(side, x)| limb(side, [thigh, shin, foot], [4.0 * x, 0.0, 0.0], [0.0, -20.0, 0.0]))
        .concat();
    let trunk = joint(
        "Chest".into(),
        [0.0, 10.0, 0.0],
        joint("Head".into(), [0.0, 14.0, 0.0], end()) + &arms,
    );
    let frame = |frame: u32| {
        let bend = f64::from(frame) * 2.0;
        let (height, leg) = (
            3.0 + 40.0 * bend.to_radians().cos(),
            format!("0 {} 0 0 {} 0 0 {} 0", -bend, 2.0 * bend, -bend),
        );
        format!(
            "500 {height} -300 0 0 90 0 0 0 0 0 0 0 0 0 0 0 {} 0 0 0 {}{leg} {leg}\n",
            -2.25 * bend,
            "0 ".repeat(9)
        )
    };
    format!(
        "HIERARCHY\nROOT Hips\n{{\nOFFSET 9 9 9\nCHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation\n\
         {trunk}{legs}}}\nMOTION\nFrames: 21\nFrame Time: 0.1\n{}",
        (0..21).map(frame).collect::<String>()
    )
}
