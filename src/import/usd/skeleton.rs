//! UsdSkel: skeletons, their animations, and how meshes are bound to them.

use std::collections::HashMap;

use glam::{DAffine3, DQuat, DVec3, Vec3};

use super::{
    attributes::{Interpolation, Primvar, Sampled, Site},
    prims::StageReader,
};
use crate::{
    anim::{
        clip::{Property, Track},
        transform::Transform,
    },
    geometry::deform::Influence,
    import::{
        Result,
        model::{MorphTarget, Skin, SkinJoint},
    },
};

/// A mesh may come before its skeleton, so its joints' nodes are known only later.
pub struct PendingSkin {
    node: usize,
    skeleton: String,
    /// Their nodes count from the skeleton's first joint.
    joints: Vec<SkinJoint>,
}

/// What moves a mesh's points.
#[derive(Default)]
pub struct Binding {
    pub influences: Vec<Influence>,
    pub morphs: Vec<Vec<Vec3>>,
}

fn numbered(names: &[String]) -> HashMap<&str, usize> {
    names.iter().map(String::as_str).zip(0..).collect()
}

impl StageReader<'_> {
    pub fn add_skeleton(&mut self, skeleton: &Sampled, node: usize) -> Result<()> {
        let paths = skeleton.words("joints")?;
        let numbers = numbered(&paths);
        let rests = skeleton.matrices("restTransforms")?;
        let binds = skeleton.matrices("bindTransforms")?;
        let first = self.model.nodes.len();
        for (joint, path) in paths.iter().enumerate() {
            let mut ancestors = path.rmatch_indices('/').map(|(at, _)| &path[..at]);
            let parent = ancestors.find_map(|ancestor| numbers.get(ancestor).copied());
            if parent.is_some_and(|parent| parent >= joint) {
                return Err(format!("the joint `{path}` comes before its parent"));
            }
            let from_binds = || {
                Some(
                    parent
                        .map_or(Some(DAffine3::IDENTITY), |parent| binds.get(parent).copied())?
                        .inverse()
                        * *binds.get(joint)?,
                )
            };
            let rest = rests
                .get(joint)
                .copied()
                .or_else(from_binds)
                .ok_or("it has too few `restTransforms`")?;
            let name = path.rsplit('/').next().unwrap_or_default();
            self.add_node(
                name,
                Some(parent.map_or(node, |parent| first + parent)),
                Transform::of(&rest),
            )?;
        }
        self.skeletons.insert(skeleton.path().into(), first);
        match skeleton.inherited_target("skel:animationSource")? {
            Some(animation) => self.add_joint_tracks(&animation, |path| numbers.get(path).map(|joint| first + joint)),
            None => Ok(()),
        }
    }

    fn add_joint_tracks(&mut self, animation: &Sampled, node_of: impl Fn(&str) -> Option<usize>) -> Result<()> {
        let paths = animation.words("joints")?;
        let mut times = animation.sample_times(["translations", "rotations", "scales"])?;
        if times.is_empty() {
            times.push(animation.time);
        }
        self.reader
            .reserve(paths.len().saturating_mul(times.len()), size_of::<Transform>())?;
        let mut poses = vec![Vec::new(); paths.len()];
        for &time in &times {
            let sample = animation.at(time);
            let positions = sample.vectors("translations")?;
            let rotations = sample.rotations("rotations")?;
            let scales = sample.vectors("scales")?;
            if positions.len() != paths.len() {
                self.note("an animation with too few translations is left out", animation);
                return Ok(());
            }
            for (joint, own) in poses.iter_mut().enumerate() {
                own.push(Transform {
                    position: positions[joint],
                    rotation: rotations.get(joint).copied().unwrap_or(DQuat::IDENTITY),
                    scale: scales.get(joint).copied().unwrap_or(DVec3::ONE),
                });
            }
        }
        for (path, own) in paths.iter().zip(&poses) {
            if let Some(node) = node_of(path) {
                self.add_transform_tracks(node, &times, own)?;
            }
        }
        Ok(())
    }

    /// Gives `node` the mesh's skin and its morph targets.
    pub fn bind_mesh(&mut self, mesh: &Sampled, node: usize) -> Result<Binding> {
        let Some(skeleton) = mesh.inherited_target("skel:skeleton")? else {
            return Ok(Binding::default());
        };
        let point_count = mesh.numbers("points")?.len() / 3;
        Ok(Binding {
            influences: self.add_skin(mesh, &skeleton, node, point_count)?,
            morphs: self.add_blend_shapes(mesh, &skeleton, node, point_count)?,
        })
    }

    fn add_skin(
        &mut self,
        mesh: &Sampled,
        skeleton: &Sampled,
        node: usize,
        point_count: usize,
    ) -> Result<Vec<Influence>> {
        let primvar = |name: &str| Primvar::read(mesh, name, 1, Interpolation::Constant);
        let Some((indices, weights)) =
            primvar("primvars:skel:jointIndices")?.zip(primvar("primvars:skel:jointWeights")?)
        else {
            return Ok(Vec::new());
        };
        let all = skeleton.words("joints")?;
        let numbers = numbered(&all);
        let own = mesh.words("skel:joints")?;
        let binds = skeleton.matrices("bindTransforms")?;
        let world_from_mesh = mesh
            .matrices("primvars:skel:geomBindTransform")?
            .pop()
            .unwrap_or_default();
        let joint = |path: &String| {
            let node = numbers.get(path.as_str()).copied().filter(|&joint| joint < binds.len());
            let node = node.ok_or(format!("its skeleton has no bind transform for `{path}`"))?;
            let inverse_bind = Some(binds[node].inverse() * world_from_mesh).filter(DAffine3::is_finite);
            Ok(SkinJoint {
                node,
                inverse_bind: inverse_bind.ok_or(format!("the bind transform of `{path}` is flat"))?,
            })
        };
        let joints: Vec<SkinJoint> = if own.is_empty() { &all } else { &own }
            .iter()
            .map(joint)
            .collect::<Result<_>>()?;
        let dual_quaternion_share = f32::from(mesh.word("primvars:skel:skinningMethod")? == "dualQuaternion");
        let influence = |point: usize| {
            let site = Site {
                face: 0,
                point,
                corner: point,
            };
            let indices = indices.at(site)?;
            if !indices.iter().all(|index| (0.0..joints.len() as f64).contains(index)) {
                return Err("a joint index lies outside its skeleton".into());
            }
            let weighted = indices
                .iter()
                .zip(weights.at(site)?)
                .map(|(&joint, &weight)| (joint as u32, weight as f32));
            Ok(Influence::new(weighted).with_dual_quaternions(dual_quaternion_share))
        };
        let influences = (0..point_count).map(influence).collect();
        self.pending_skins.push(PendingSkin {
            node,
            skeleton: skeleton.path().into(),
            joints,
        });
        influences
    }

    /// Those whose skeletons have been met.
    pub fn bind_skins(&mut self) {
        for mut pending in std::mem::take(&mut self.pending_skins) {
            let Some(first) = self.skeletons.get(&pending.skeleton) else {
                self.pending_skins.push(pending);
                continue;
            };
            pending.joints.iter_mut().for_each(|joint| joint.node += first);
            self.model.nodes[pending.node].skin = Some(self.model.skins.len());
            self.model.skins.push(Skin { joints: pending.joints });
        }
    }

    fn add_blend_shapes(
        &mut self,
        mesh: &Sampled,
        skeleton: &Sampled,
        node: usize,
        point_count: usize,
    ) -> Result<Vec<Vec<Vec3>>> {
        let shapes = mesh.targets("skel:blendShapeTargets")?;
        let animation = skeleton
            .inherited_target("skel:animationSource")?
            .filter(|_| !shapes.is_empty());
        let weights = animation
            .as_ref()
            .map(ShapeWeights::read)
            .transpose()?
            .unwrap_or_default();
        let mut morphs = Vec::new();
        for (name, shape) in mesh.words("skel:blendShapes")?.iter().zip(shapes) {
            let mut attributes = vec!["offsets".to_owned()];
            let mut stops = vec![1.0];
            for attribute in shape
                .attribute_names()?
                .into_iter()
                .filter(|name| name.starts_with("inbetweens:"))
            {
                if let Some(weight) = shape.metadata(&attribute, "weight")? {
                    stops.push(
                        super::attributes::numbers_of(&weight)
                            .first()
                            .map_or(0.0, |&weight| weight as f32),
                    );
                    attributes.push(attribute);
                }
            }
            let own = weights.of(name);
            for (target, attribute) in MorphTarget::with_shapes(name, 0.0, &stops).into_iter().zip(attributes) {
                if !own.is_empty() {
                    let times = self.all_seconds(&weights.times);
                    self.tracks.push(Track::of_numbers(
                        node,
                        Property::Morph(morphs.len()),
                        times,
                        own.clone(),
                    ));
                }
                self.reader.reserve(point_count, 8 * size_of::<Vec3>())?;
                morphs.push(offsets(&shape, &attribute, point_count)?);
                self.model.nodes[node].morphs.push(target);
            }
        }
        Ok(morphs)
    }
}

#[derive(Default)]
struct ShapeWeights {
    names: Vec<String>,
    times: Vec<f64>,
    /// At each time, for each name.
    weights: Vec<Vec<f64>>,
}

impl ShapeWeights {
    fn read(animation: &Sampled) -> Result<Self> {
        let mut times = animation.sample_times(["blendShapeWeights"])?;
        if times.is_empty() {
            times.push(animation.time);
        }
        Ok(Self {
            names: animation.words("blendShapes")?,
            weights: times
                .iter()
                .map(|&time| animation.at(time).numbers("blendShapeWeights"))
                .collect::<Result<_>>()?,
            times,
        })
    }

    /// At each time. It is empty if the shape is not animated.
    fn of(&self, name: &str) -> Vec<f32> {
        let index = self.names.iter().position(|known| known == name);
        let at = |all: &Vec<f64>| Some(all.get(index?).copied().unwrap_or_default() as f32);
        self.weights.iter().filter_map(at).collect()
    }
}

fn offsets(shape: &Sampled, attribute: &str, point_count: usize) -> Result<Vec<Vec3>> {
    let points = shape.indices("pointIndices")?;
    let mut all = vec![Vec3::ZERO; point_count];
    for (index, offset) in shape.vectors(attribute)?.into_iter().enumerate() {
        let point = points.get(index).map_or(index, |&point| point as usize);
        *all.get_mut(point)
            .ok_or(format!("{} moves a point that is not in its mesh", shape.path()))? = offset.as_vec3();
    }
    Ok(all)
}
