//! A model's tree of nodes, and its poses.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::transform::{Transform, rotation_of};

#[derive(Debug)]
pub struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    pub rest: Transform,
}

#[derive(Debug, Default)]
pub struct Skeleton {
    pub joints: Vec<Joint>,
    /// Every joint, each after its parent.
    pub order: Vec<usize>,
}

impl Skeleton {
    pub fn push(&mut self, joint: Joint) -> usize {
        self.order.push(self.joints.len());
        self.joints.push(joint);
        self.joints.len() - 1
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.joints.iter().map(|joint| joint.name.as_str())
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.names().position(|known| known == name)
    }

    /// The joint, its parent, and so on.
    pub fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.joints[joint].parent)
    }

    pub fn descends_from(&self, joint: usize, ancestor: usize) -> bool {
        self.lineage(joint).skip(1).any(|above| above == ancestor)
    }

    pub fn common_ancestor(&self, one: usize, other: usize) -> Option<usize> {
        self.lineage(one)
            .find(|&above| above == other || self.descends_from(other, above))
    }

    /// Marks all that hangs from what is marked.
    pub fn spread_down(&self, marks: &mut [bool]) {
        for &joint in &self.order {
            marks[joint] |= self.joints[joint].parent.is_some_and(|parent| marks[parent]);
        }
    }

    pub fn at_rest(&self) -> Pose<'_> {
        Pose {
            skeleton: self,
            locals: self.joints.iter().map(|joint| joint.rest).collect(),
        }
    }
}

/// Its methods speak in the model's space.
#[derive(Clone)]
pub struct Pose<'a> {
    pub skeleton: &'a Skeleton,
    /// Each joint within its parent.
    pub locals: Vec<Transform>,
}

impl Pose<'_> {
    pub fn matrices(&self) -> Vec<DAffine3> {
        let mut matrices = vec![DAffine3::IDENTITY; self.locals.len()];
        for &joint in &self.skeleton.order {
            let local = self.locals[joint].matrix();
            matrices[joint] = self.skeleton.joints[joint]
                .parent
                .map_or(local, |parent| matrices[parent] * local);
        }
        matrices
    }

    pub fn matrix(&self, joint: usize) -> DAffine3 {
        self.skeleton
            .lineage(joint)
            .fold(DAffine3::IDENTITY, |below, joint| self.locals[joint].matrix() * below)
    }

    pub fn position(&self, joint: usize) -> DVec3 {
        self.matrix(joint).translation
    }

    /// A parent that is scaled to nothing counts as absent.
    fn parent_matrix(&self, joint: usize) -> DAffine3 {
        let matrix = self.skeleton.joints[joint].parent.map(|parent| self.matrix(parent));
        matrix.filter(|matrix| matrix.inverse().is_finite()).unwrap_or_default()
    }

    /// About the joint's own origin.
    pub fn turn(&mut self, joint: usize, turn: DQuat) {
        let parent = self.parent_matrix(joint).matrix3;
        let within = DAffine3::from_mat3(parent.inverse() * DMat3::from_quat(turn) * parent);
        self.locals[joint].rotation = (rotation_of(&within) * self.locals[joint].rotation).normalize();
    }

    /// How far the joint is turned from where `earlier` had it.
    pub fn turned_since(&self, joint: usize, earlier: &DAffine3) -> DQuat {
        rotation_of(&self.matrix(joint)) * rotation_of(earlier).inverse()
    }

    /// Turns the joint until it is turned by `turn` from where `earlier` had it.
    pub fn orient(&mut self, joint: usize, earlier: &DAffine3, turn: DQuat) {
        self.turn(joint, turn * self.turned_since(joint, earlier).inverse());
    }

    pub fn move_to(&mut self, joint: usize, position: DVec3) {
        self.locals[joint].position = self.parent_matrix(joint).inverse().transform_point3(position);
    }
}
