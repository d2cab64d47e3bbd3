//! Point instancers.

use std::collections::BTreeMap;

use glam::{DAffine3, DQuat, DVec3};

use super::{attributes::Sampled, prims::StageReader};
use crate::{anim::transform::Transform, import::Result};

const ATTRIBUTES: [&str; 7] = [
    "protoIndices",
    "positions",
    "orientations",
    "orientationsf",
    "scales",
    "ids",
    "invisibleIds",
];

struct Placed {
    id: i64,
    prototype: usize,
    transform: Transform,
}

fn instances_of(instancer: &Sampled, prototype_count: usize) -> Result<Vec<Placed>> {
    let prototypes = instancer.indices("protoIndices")?;
    let positions = instancer.vectors("positions")?;
    let mut rotations = instancer.rotations("orientationsf")?;
    if rotations.is_empty() {
        rotations = instancer.rotations("orientations")?;
    }
    let scales = instancer.vectors("scales")?;
    let ids = instancer.numbers("ids")?;
    let mut hidden = instancer.numbers("invisibleIds")?;
    hidden.sort_by(f64::total_cmp);
    if positions.len() != prototypes.len() || prototypes.iter().any(|&index| index as usize >= prototype_count) {
        return Err("its `protoIndices` do not match its positions or its prototypes".into());
    }
    let placed = |index: usize| Placed {
        id: ids.get(index).map_or(index as i64, |&id| id as i64),
        prototype: prototypes[index] as usize,
        transform: Transform {
            position: positions[index],
            rotation: rotations.get(index).copied().unwrap_or(DQuat::IDENTITY),
            scale: scales.get(index).copied().unwrap_or(DVec3::ONE),
        },
    };
    let is_shown = |each: &Placed| hidden.binary_search_by(|id| id.total_cmp(&(each.id as f64))).is_err();
    Ok((0..positions.len()).map(placed).filter(is_shown).collect())
}

/// Whether it or a descendant has time samples, a skeleton or a light, which copies of its meshes would not carry.
fn needs_own_nodes(source: &Sampled) -> Result<bool> {
    let kind = source.kind()?;
    if kind == "Skeleton" || kind.ends_with("Light") || !source.sample_times(source.attribute_names()?)?.is_empty() {
        return Ok(true);
    }
    source
        .children()?
        .iter()
        .try_fold(false, |found, child| Ok(found || needs_own_nodes(child)?))
}

impl StageReader<'_> {
    pub fn add_instances(&mut self, instancer: &Sampled, node: usize) -> Result<()> {
        let prototypes = instancer.targets("prototypes")?;
        let mut times = instancer.sample_times(ATTRIBUTES)?;
        let mut is_still = times.is_empty();
        for prototype in &prototypes {
            is_still = is_still && !needs_own_nodes(prototype)?;
        }
        if is_still {
            return self.add_copies(&instances_of(instancer, prototypes.len())?, &prototypes, node);
        }
        if times.is_empty() {
            times.push(instancer.time);
        }
        // By id and prototype, each instance's transform at each time.
        let mut lives: BTreeMap<(i64, usize), Vec<Option<Transform>>> = BTreeMap::new();
        for (sample, &time) in times.iter().enumerate() {
            for placed in instances_of(&instancer.at(time), prototypes.len())? {
                let life = lives.entry((placed.id, placed.prototype)).or_default();
                self.reader
                    .reserve(times.len() - life.len(), size_of::<Option<Transform>>())?;
                life.resize(times.len(), None);
                life[sample] = Some(placed.transform);
            }
        }
        for ((id, prototype), life) in lives {
            let alive = times
                .iter()
                .zip(&life)
                .filter_map(|(&time, pose)| Some((time, (*pose)?)));
            let (own_times, poses): (Vec<f64>, Vec<Transform>) = alive.unzip();
            let own = self.add_node(format!("{}.{id}", instancer.name()), Some(node), poses[0])?;
            self.add_transform_tracks(own, &own_times, &poses)?;
            self.add_visibility(own, &times, &life.iter().map(Option::is_some).collect::<Vec<bool>>());
            self.visit(&prototypes[prototype], own)?;
            self.bind_skins();
        }
        Ok(())
    }

    /// Each prototype's nodes are added once, and draw their meshes at every instance.
    fn add_copies(&mut self, instances: &[Placed], prototypes: &[Sampled], instancer: usize) -> Result<()> {
        let mut by_prototype: BTreeMap<usize, Vec<DAffine3>> = BTreeMap::new();
        for placed in instances {
            by_prototype
                .entry(placed.prototype)
                .or_default()
                .push(placed.transform.matrix());
        }
        for (prototype, places) in by_prototype {
            let first = self.model.nodes.len();
            self.visit(&prototypes[prototype], instancer)?;
            let skeleton = &self.model.skeleton;
            for (index, node) in self.model.nodes.iter_mut().enumerate().skip(first) {
                let within = skeleton.lineage(index).take_while(|&ancestor| ancestor >= first);
                let instancer_from_node = within.fold(DAffine3::IDENTITY, |below, ancestor| {
                    skeleton.joints[ancestor].rest.matrix() * below
                });
                let node_from_instancer = instancer_from_node.inverse();
                if node.parts.is_empty() || !node_from_instancer.is_finite() {
                    continue;
                }
                let own = if node.copies.is_empty() {
                    vec![DAffine3::IDENTITY]
                } else {
                    std::mem::take(&mut node.copies)
                };
                self.reader
                    .reserve(own.len().saturating_mul(places.len()), size_of::<DAffine3>())?;
                for place in &places {
                    node.copies.extend(
                        own.iter()
                            .map(|copy| node_from_instancer * *place * instancer_from_node * *copy),
                    );
                }
            }
        }
        Ok(())
    }
}
