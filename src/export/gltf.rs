//! The camera and chosen nodes as glTF, with a key for each frame. They are in world space, and have no meshes.

use std::io::Cursor;

use base64::{Engine, engine::general_purpose::STANDARD};
use glam::DVec2;
use glam::DVec3;
use serde_json::{Value, json};

use crate::{
    anim::transform::Transform,
    base::{console, error::Result, ownership},
    scene::{composite::Composite, film::Film},
    snapshot::{Lens, Projection},
};

const FLOAT: u32 = 5126;
const ANIMATION_POINTER: &str = "KHR_animation_pointer";

/// The camera holds its place until so many frames before a cut, so that a reader's motion blur does not cross that.
const CUT_FRAMES: f64 = 0.01;

/// Farther out, glTF's single precision loses a centimetre.
const MAX_PRECISE_METRES: f64 = 1e5;

pub struct BakedNode {
    pub name: String,
    /// In each frame.
    pub poses: Vec<Transform>,
}

struct CameraKey {
    time: f64,
    pose: Transform,
    lens: Lens,
}

#[derive(Default)]
pub struct Document {
    json: Value,
    bytes: Vec<u8>,
}

impl Document {
    /// Its first node is `camera`, which cuts as the film does.
    pub fn new(film: &Film, nodes: &[BakedNode]) -> Result<Self> {
        let extras = json!({ "fps": film.rate.per_second(), "frames": film.frame_count, "size": film.settings.size });
        let mut document = Self {
            json: json!({
                "asset": { "version": "2.0", "generator": ownership::blank_comment() },
                "scene": 0,
                "scenes": [{ "nodes": (0..=nodes.len()).collect::<Vec<usize>>(), "extras": extras }],
                "nodes": [],
                "animations": [{ "name": "film", "channels": [], "samplers": [] }],
                "accessors": [],
                "bufferViews": [],
            }),
            bytes: Vec::new(),
        };
        document.add_camera(film, &camera_keys(film)?);
        let times = document.add_times((0..film.frame_count).map(|frame| film.rate.time_of(frame)));
        for node in nodes {
            document.add_node(&node.name, times, &node.poses);
        }
        Ok(document)
    }

    fn push(list: &mut Value, item: Value) -> usize {
        let items = list.as_array_mut().expect("each list is there from the start");
        items.push(item);
        items.len() - 1
    }

    fn add_accessor(&mut self, kind: &str, count: usize, numbers: impl IntoIterator<Item = f64>) -> usize {
        let start = self.bytes.len();
        self.bytes
            .extend(numbers.into_iter().flat_map(|number| (number as f32).to_le_bytes()));
        let view = json!({ "buffer": 0, "byteOffset": start, "byteLength": self.bytes.len() - start });
        let view = Self::push(&mut self.json["bufferViews"], view);
        let accessor = json!({ "bufferView": view, "componentType": FLOAT, "count": count, "type": kind });
        Self::push(&mut self.json["accessors"], accessor)
    }

    fn add_times(&mut self, times: impl Iterator<Item = f64>) -> usize {
        let times: Vec<f64> = times.map(|time| f64::from(time as f32)).collect();
        let index = self.add_accessor("SCALAR", times.len(), times.iter().copied());
        self.json["accessors"][index]["min"] = json!([times.first()]);
        self.json["accessors"][index]["max"] = json!([times.last()]);
        index
    }

    fn add_channel(&mut self, target: Value, input: usize, output: usize) {
        let animation = &mut self.json["animations"][0];
        let sampler = Self::push(&mut animation["samplers"], json!({ "input": input, "output": output }));
        Self::push(
            &mut animation["channels"],
            json!({ "sampler": sampler, "target": target }),
        );
    }

    fn add_node(&mut self, name: &str, times: usize, poses: &[Transform]) {
        let first = poses[0];
        let node =
            json!({ "name": name, "translation": first.position, "rotation": first.rotation, "scale": first.scale });
        let node = Self::push(&mut self.json["nodes"], node);
        if poses.iter().any(|pose| pose.position.length() > MAX_PRECISE_METRES) {
            console::warn(format!(
                "`{name}` goes over 100 km from the origin, where glTF rounds it by a centimetre or more"
            ));
        }
        // q and -q are one rotation, and a reader may blend the long way round between them.
        let mut last = first.rotation;
        let continuous = |pose: &Transform| {
            last = if last.dot(pose.rotation) < 0.0 {
                -pose.rotation
            } else {
                pose.rotation
            };
            last.to_array()
        };
        let vectors = |part: fn(&Transform) -> DVec3| poses.iter().flat_map(move |pose| part(pose).to_array());
        let outputs = [
            (
                "translation",
                self.add_accessor("VEC3", poses.len(), vectors(|pose| pose.position)),
            ),
            (
                "rotation",
                self.add_accessor("VEC4", poses.len(), poses.iter().flat_map(continuous)),
            ),
            (
                "scale",
                self.add_accessor("VEC3", poses.len(), vectors(|pose| pose.scale)),
            ),
        ];
        for (path, output) in outputs {
            self.add_channel(json!({ "node": node, "path": path }), times, output);
        }
    }

    fn add_camera(&mut self, film: &Film, keys: &[CameraKey]) {
        let times = self.add_times(keys.iter().map(|key| key.time));
        self.add_node(
            "camera",
            times,
            &keys.iter().map(|key| key.pose).collect::<Vec<Transform>>(),
        );
        self.json["nodes"][0]["camera"] = json!(0);
        let Lens { projection, near } = keys[0].lens;
        self.json["cameras"] = match projection {
            Projection::Perspective { fov } => {
                let lens = json!({ "yfov": fov.to_radians(), "aspectRatio": film.aspect(), "znear": near });
                json!([{ "name": "camera", "type": "perspective", "perspective": lens }])
            }
            Projection::Orthographic { height, far } => {
                let lens =
                    json!({ "xmag": height / 2.0 * film.aspect(), "ymag": height / 2.0, "znear": near, "zfar": far });
                json!([{ "name": "camera", "type": "orthographic", "orthographic": lens }])
            }
        };
        if keys.iter().all(|key| key.lens.projection == projection) {
            return;
        }
        let angle = |key: &CameraKey| match key.lens.projection {
            Projection::Perspective { fov } => Some(fov.to_radians()),
            _ => None,
        };
        let Some(angles) = keys.iter().map(angle).collect::<Option<Vec<f64>>>() else {
            return console::warn("the camera keeps its first lens, as only a perspective one can change in glTF");
        };
        let output = self.add_accessor("SCALAR", angles.len(), angles);
        let pointer = json!({ ANIMATION_POINTER: { "pointer": "/cameras/0/perspective/yfov" } });
        self.add_channel(json!({ "path": "pointer", "extensions": pointer }), times, output);
        self.json["extensionsUsed"] = json!([ANIMATION_POINTER]);
    }

    /// A `.gltf` file, with its numbers inside it.
    pub fn text(mut self) -> Vec<u8> {
        let uri = format!("data:application/octet-stream;base64,{}", STANDARD.encode(&self.bytes));
        self.json["buffers"] = json!([{ "byteLength": self.bytes.len(), "uri": uri }]);
        ownership::sealed_text(format!("{:#}\n", self.json))
    }

    /// A `.glb` file.
    pub fn binary(mut self) -> Vec<u8> {
        self.json["buffers"] = json!([{ "byteLength": self.bytes.len() }]);
        let glb = gltf::Glb {
            // Writing works out the length.
            header: gltf::binary::Header {
                magic: *b"glTF",
                version: 2,
                length: 0,
            },
            json: self.json.to_string().into_bytes().into(),
            bin: Some(self.bytes.into()),
        };
        let mut file = Cursor::new(glb.to_vec().expect("it is written to memory"));
        ownership::seal(&mut file).expect("it has a blank checksum");
        file.into_inner()
    }
}

fn camera_keys(film: &Film) -> Result<Vec<CameraKey>> {
    let mut last_source = None;
    let mut loses_lens = false;
    let mut keys: Vec<CameraKey> = Vec::new();
    for frame in 0..film.frame_count {
        let time = film.rate.time_of(frame);
        let before_cut = time - CUT_FRAMES / film.rate.per_second();
        let composite = Composite::new(&film.viewing(), frame)?;
        let layer = composite.main_layer();
        let view = layer.view();
        let source = Some((view.film.digest, view.shot(layer.frame).camera()));
        let is_cut = std::mem::replace(&mut last_source, source) != source;
        if let Some(last) = keys.last().filter(|_| is_cut)
            && (before_cut as f32) < time as f32
        {
            keys.push(CameraKey {
                time: before_cut,
                ..*last
            });
        }
        let camera = view.viewpoint(layer.frame);
        loses_lens |= camera.shift != DVec2::ZERO || !view.layout(layer.frame).is_plain();
        let pose = Transform {
            rotation: camera.rotation,
            ..Transform::at(camera.position)
        };
        keys.push(CameraKey {
            time,
            pose,
            lens: camera.lens,
        });
    }
    if loses_lens {
        console::warn("glTF has no lens shift, panoramas or stereo, so the camera is written as a plain one");
    }
    Ok(keys)
}
