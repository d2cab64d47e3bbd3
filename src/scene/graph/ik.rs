//! A model's inverse kinematics constraints, from its `reach`, `look` and `ground`.

use glam::{DAffine3, DVec3};

use super::target::Target;
use crate::{
    anim::{humanoid::Humanoid, keys::Keys},
    base::diagnostic::Diagnostics,
    load::{names::Names, rig::Rig},
    timeline::tables::{LookTable, ObjectTable, ReachTable},
};

/// How much of a humanoid's look its chest turns. The neck and the head share the rest evenly.
const CHEST_SHARE: f64 = 0.2;

pub struct IkRig {
    /// `model_from_node` for each node.
    pub rest_pose: Vec<DAffine3>,
    pub foot_placement: Option<FootPlacement>,
    pub look_at: Option<LookAt>,
    pub reaches: Vec<TwoBoneIk>,
}

/// Stands a humanoid's feet on uneven ground.
pub struct FootPlacement {
    pub humanoid: Humanoid,
    /// The terrains and objects that it stands on.
    pub ground: Vec<usize>,
}

/// Turns a chain of joints so that the last faces a target.
pub struct LookAt {
    /// From the base to the joint that looks. It is never empty.
    pub chain: Vec<LookJoint>,
    pub target: Target,
    pub weight: Keys<f64>,
}

pub struct LookJoint {
    pub joint: usize,
    /// Of the turn that the joints before it have left.
    pub share: f64,
}

/// Bends a limb so that its end is at a target.
pub struct TwoBoneIk {
    /// The upper, middle and end joints.
    pub limb: [usize; 3],
    /// Which way its middle joint bends, in the rest pose.
    pub bend: DVec3,
    pub is_leg: bool,
    pub target: Target,
    pub pole: Option<Target>,
    pub weight: Keys<f64>,
}

impl IkRig {
    /// `None` if the table has no constraints.
    pub fn new(table: &ObjectTable, rig: &Rig, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        let reaches: Vec<TwoBoneIk> = table
            .reach
            .iter()
            .filter_map(|reach| TwoBoneIk::new(reach, rig, names, problems))
            .collect();
        let look_at = table
            .look
            .as_ref()
            .and_then(|look| LookAt::new(look, rig, names, problems));
        let foot_placement = FootPlacement::new(table, rig, names, problems);
        if reaches.is_empty() && look_at.is_none() && foot_placement.is_none() {
            return None;
        }
        Some(Self {
            rest_pose: rig.model.skeleton.at_rest().matrices(),
            foot_placement,
            look_at,
            reaches,
        })
    }
}

impl FootPlacement {
    fn new(table: &ObjectTable, rig: &Rig, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        let listed = &table.ground.as_ref()?.0;
        let anchors = listed.iter().filter_map(|name| names.resolve(name, problems));
        let ground = anchors.map(|anchor| anchor.entity).collect();
        let body = rig.body(table.place.near("ground"), "the model", problems)?;
        Some(Self {
            humanoid: body.parts.clone(),
            ground,
        })
    }
}

impl LookAt {
    fn new(table: &LookTable, rig: &Rig, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        let target = Target::new(&table.target, names, problems);
        let chain = match &table.node {
            Some(name) => {
                let joint = rig.resolve(name, problems)?;
                vec![LookJoint { joint, share: 1.0 }]
            }
            None => chest_to_head(rig.body(&table.place.span, "the model", problems)?.parts),
        };
        Some(Self {
            chain,
            target: target?,
            weight: table.weight.clone(),
        })
    }
}

fn chest_to_head(humanoid: &Humanoid) -> Vec<LookJoint> {
    let mut chain = vec![LookJoint {
        joint: humanoid.chest(),
        share: CHEST_SHARE,
    }];
    for (index, &joint) in humanoid.neck.iter().enumerate() {
        let joints_left = humanoid.neck.len() - index;
        let share = 1.0 / joints_left as f64;
        chain.push(LookJoint { joint, share });
    }
    chain
}

impl TwoBoneIk {
    fn new(table: &ReachTable, rig: &Rig, names: &Names, problems: &mut Diagnostics) -> Option<Self> {
        // Every name is resolved before any failure returns, so that each is reported.
        let end = rig.resolve(&table.node, problems);
        let target = Target::new(&table.target, names, problems);
        let pole = table.pole.as_ref().and_then(|keys| Target::new(keys, names, problems));
        let end = end?;

        let humanoid = rig.humanoid.as_ref().ok();
        let ends_here = |&[_, _, last]: &[usize; 3]| last == end;
        let arm = humanoid.and_then(|humanoid| humanoid.arms.into_iter().find(ends_here));
        let leg = humanoid.and_then(|humanoid| humanoid.legs.into_iter().find(ends_here));
        let Some(limb) = arm.or(leg).or_else(|| limb_from_ancestors(rig, end)) else {
            let message = format!("`{}` needs two nodes above it, to bend", table.node.value);
            problems.error(&table.node.span, message);
            return None;
        };
        Some(Self {
            limb,
            // A model faces +Z. Its elbows point back, and its knees forward.
            bend: if arm.is_some() { DVec3::NEG_Z } else { DVec3::Z },
            is_leg: leg.is_some(),
            target: target?,
            pole,
            weight: table.weight.clone(),
        })
    }
}

fn limb_from_ancestors(rig: &Rig, end: usize) -> Option<[usize; 3]> {
    let mut ancestors = rig.model.skeleton.lineage(end).skip(1);
    let middle = ancestors.next()?;
    let upper = ancestors.next()?;
    Some([upper, middle, end])
}
