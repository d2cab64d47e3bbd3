//! Takes, as clips that start at 0.

use std::sync::Arc;

use glam::{DVec4, Vec4};
use ufbx::{AnimStack, BakeOpts, BakedAnim, BakedElement, BakedNode, BakedVec3, ElementType, Scene};

use super::{allocator, explain, fixtures, index_of, mesh, property, quaternion, vector};
use crate::{
    anim::clip::{Clip, Interpolation, Property, Track},
    import::{AssetReader, Result},
    snapshot::Projection,
};

/// Samples a second of a curve that is not a straight line.
const RESAMPLE_RATE: f64 = 120.0;
const MAX_LENS_AND_LIGHT_SAMPLES: f64 = 36_000.0;

/// One that moves nothing is left out, as is the `Take 001` beside each of Mixamo's.
pub fn clips(scene: &Scene, reader: &AssetReader) -> Result<Vec<Arc<Clip>>> {
    let mut clips = Vec::new();
    for stack in &scene.anim_stacks {
        let options = BakeOpts {
            resample_rate: RESAMPLE_RATE,
            max_keyframe_segments: 1024,
            temp_allocator: allocator(reader),
            result_allocator: allocator(reader),
            ..BakeOpts::default()
        };
        let baked = ufbx::bake_anim(scene, &stack.anim, options).map_err(explain)?;
        let take = Take {
            scene,
            stack,
            baked: &baked,
        };
        let mut tracks: Vec<Track> = baked
            .nodes
            .iter()
            .flat_map(|node| take.transform_tracks(node))
            .collect();
        for element in &baked.elements {
            tracks.extend(take.other_tracks(element));
        }
        tracks.retain(|track| !track.times.is_empty());
        reader.reserve(
            tracks.iter().map(|track| track.times.len()).sum(),
            size_of::<f32>() + size_of::<Vec4>(),
        )?;
        let is_sound = |track: &Track| track.times.is_sorted() && track.values.iter().all(|value| value.is_finite());
        if !tracks.iter().all(is_sound) {
            return Err(format!(
                "the take `{}` has a key that is not finite",
                stack.element.name
            ));
        }
        if !tracks.is_empty() {
            let mut clip = Clip::new(name_of(stack, scene), tracks);
            // A take often spans its program's whole timeline, which would leave a pause in a loop.
            let keyed = last_key_time(stack) - stack.time_begin;
            let lengths = [baked.playback_duration, keyed]
                .into_iter()
                .filter(|&length| length > 0.0);
            clip.duration = lengths.reduce(f64::min).unwrap_or(clip.duration);
            clips.push(Arc::new(clip));
        }
    }
    Ok(clips)
}

fn last_key_time(stack: &AnimStack) -> f64 {
    let values = stack.layers.iter().flat_map(|layer| layer.anim_values.iter());
    let curves = values.flat_map(|value| value.curves.iter().flatten());
    curves.map(|curve| curve.max_time).fold(f64::MIN, f64::max)
}

/// Blender writes `Object|Action`. The action's name is enough unless another take ends in it too.
fn name_of(stack: &AnimStack, scene: &Scene) -> String {
    let action_of = |stack: &AnimStack| stack.element.name.rsplit('|').next().unwrap_or_default().to_owned();
    let action = action_of(stack);
    let namesakes = scene.anim_stacks.iter().filter(|other| action_of(other) == action);
    if namesakes.count() == 1 {
        action
    } else {
        stack.element.name.to_string()
    }
}

#[derive(Clone, Copy)]
struct Take<'a> {
    scene: &'a Scene,
    stack: &'a AnimStack,
    baked: &'a BakedAnim,
}

impl Take<'_> {
    /// ufbx 0.11 can do this with `trim_start_time`, but then misplaces the children of a joint whose scale is keyed.
    fn clip_time(self, file_time: f64) -> f32 {
        (file_time - self.stack.anim.time_begin) as f32
    }

    fn times_of(self, keys: &[BakedVec3]) -> Vec<f32> {
        keys.iter().map(|key| self.clip_time(key.time)).collect()
    }

    fn transform_tracks(self, baked: &BakedNode) -> Vec<Track> {
        let Some(node) = (baked.typed_id as usize).checked_sub(1) else {
            return Vec::new();
        };
        let of_vectors = |property: Property, keys: &[BakedVec3]| Track {
            node,
            property,
            interpolation: Interpolation::Linear,
            times: self.times_of(keys),
            values: keys.iter().map(|key| vector(key.value).as_vec3().extend(0.0)).collect(),
        };
        let rotations = baked.rotation_keys.iter();
        let rotation = Track {
            times: rotations.clone().map(|key| self.clip_time(key.time)).collect(),
            values: rotations
                .map(|key| DVec4::from(quaternion(key.value)).as_vec4())
                .collect(),
            ..of_vectors(Property::Rotation, &[])
        };
        vec![
            of_vectors(Property::Position, &baked.translation_keys),
            rotation,
            of_vectors(Property::Scale, &baked.scale_keys),
        ]
    }

    fn other_tracks(self, baked: &BakedElement) -> Vec<Track> {
        let element = &self.scene.elements[baked.element_id as usize];
        let keys = |name: &str| {
            baked
                .props
                .iter()
                .find(|prop| prop.name == name)
                .map(|prop| &*prop.keys)
        };
        let users = element.instances.iter().filter_map(|node| index_of(node));
        let index = element.typed_id as usize;
        match element.type_ {
            ElementType::BlendChannel => self.morph_tracks(index, keys("DeformPercent").unwrap_or_default()),
            ElementType::Light => users
                .map(|node| self.light_track(node, &self.scene.lights[index]))
                .collect(),
            ElementType::Camera => users
                .filter_map(|node| self.fov_track(node, &self.scene.cameras[index]))
                .collect(),
            ElementType::Node => {
                let source = &self.scene.nodes[index];
                let node = index_of(source).filter(|_| source.children.is_empty());
                let track = |(node, keys): (usize, &[BakedVec3])| {
                    let shown = keys.iter().map(|key| f32::from(key.value.x != 0.0));
                    Track::of_numbers(node, Property::Visible, self.times_of(keys), shown)
                };
                node.zip(keys("Visibility")).map(track).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }

    fn morph_tracks(self, channel: usize, keys: &[BakedVec3]) -> Vec<Track> {
        let mut tracks = Vec::new();
        for source in &self.scene.nodes {
            let Some((node, mesh)) = index_of(source).zip(source.mesh.as_ref()) else {
                continue;
            };
            let owners = mesh::channels(mesh).flat_map(|each| each.keyframes.iter().map(|_| each.element.typed_id));
            for (target, _) in owners.enumerate().filter(|(_, owner)| *owner as usize == channel) {
                let weights = keys.iter().map(|key| key.value.x as f32 / 100.0);
                tracks.push(Track::of_numbers(
                    node,
                    Property::Morph(target),
                    self.times_of(keys),
                    weights,
                ));
            }
        }
        tracks
    }

    /// Twice for each of the file's frames.
    fn times(self) -> Vec<f32> {
        let duration = self.baked.playback_duration.max(0.0);
        let steps = (duration * 2.0 * self.scene.settings.frames_per_second)
            .round()
            .clamp(1.0, MAX_LENS_AND_LIGHT_SAMPLES);
        (0..=steps as u32)
            .map(|step| (duration * f64::from(step) / steps) as f32)
            .collect()
    }

    fn value(self, element: &ufbx::Element, name: &str, time: f32) -> DVec4 {
        let time = self.baked.playback_time_begin + f64::from(time);
        let ufbx::Vec4 { x, y, z, w } = ufbx::evaluate_prop(&self.stack.anim, element, name, time).value_vec4;
        DVec4::new(x, y, z, w)
    }

    fn light_track(self, node: usize, light: &ufbx::Light) -> Track {
        let times = self.times();
        let intensity = |&time: &f32| {
            let color = self.value(&light.element, "Color", time).truncate();
            let percent = self.value(&light.element, "Intensity", time).x;
            fixtures::intensity(light, color * percent / 100.0, self.scene).extend(0.0)
        };
        Track {
            node,
            property: Property::Intensity,
            interpolation: Interpolation::Linear,
            values: times.iter().map(intensity).collect(),
            times,
        }
    }

    /// A zoom, by the focal length or by whichever angle the camera states.
    fn fov_track(self, node: usize, camera: &ufbx::Camera) -> Option<Track> {
        let Projection::Perspective { .. } = fixtures::lens(camera)?.projection else {
            return None;
        };
        let times = self.times();
        let zoom_by = |name: &str, width_of: fn(f64) -> f64| {
            let at_rest = width_of(property(&camera.element, name)?);
            let zooms: Vec<f64> = times
                .iter()
                .map(|&time| width_of(self.value(&camera.element, name, time).x) / at_rest)
                .collect();
            let is_sound = zooms.iter().all(|zoom| zoom.is_normal() && *zoom > 0.0);
            (is_sound && zooms.iter().any(|&zoom| zoom != 1.0)).then_some(zooms)
        };
        let half_tangent = |degrees: f64| libm::tan(degrees.to_radians() / 2.0);
        let by_angle = || {
            ["FieldOfView", "FieldOfViewY"]
                .into_iter()
                .find_map(|name| zoom_by(name, half_tangent))
        };
        let zooms = zoom_by("FocalLength", f64::recip).or_else(by_angle)?;
        let fov = |zoom: f64| 2.0 * libm::atan(camera.field_of_view_tan.y * zoom).to_degrees() as f32;
        Some(Track::of_numbers(
            node,
            Property::Fov,
            times,
            zooms.into_iter().map(fov),
        ))
    }
}
