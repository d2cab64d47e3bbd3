//! A model's tree of nodes, and its poses.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::transform::{Transform, rotation_of};

#[derive(Debug)]
pub struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    /// Within its parent.
    pub rest: Transform,
}

#[derive(Debug, Default)]
pub struct Skeleton {
    pub joints: Vec<Joint>,
    /// Every joint, each after its parent.
    pub order: Vec<usize>,
}

impl Skeleton {
    /// Its parent must have been pushed already.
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
        self.lineage(joint).skip(1).any(|joint| joint == ancestor)
    }

    pub fn common_ancestor(&self, one: usize, other: usize) -> Option<usize> {
        self.lineage(one)
            .find(|&above| above == other || self.descends_from(other, above))
    }

    /// Marks every descendant of a marked joint.
    pub fn spread_down(&self, marks: &mut [bool]) {
        for &joint in &self.order {
            marks[joint] |= self.joints[joint].parent.is_some_and(|parent| marks[parent]);
        }
    }

    pub fn at_rest(&self) -> Pose<'_> {
        Pose::from_fn(self, |_, rest| rest)
    }
}

/// Its methods take and give positions and rotations in the model's space.
#[derive(Clone)]
pub struct Pose<'a> {
    pub skeleton: &'a Skeleton,
    /// Each joint within its parent.
    pub locals: Vec<Transform>,
}

impl<'a> Pose<'a> {
    /// `local` is given each joint's index and its rest transform.
    pub fn from_fn(skeleton: &'a Skeleton, local: impl Fn(usize, Transform) -> Transform) -> Self {
        let joints = skeleton.joints.iter().enumerate();
        let locals = joints.map(|(index, joint)| local(index, joint.rest)).collect();
        Self { skeleton, locals }
    }

    /// `model_from_joint`, for every joint.
    pub fn matrices(&self) -> Vec<DAffine3> {
        let mut matrices = vec![DAffine3::IDENTITY; self.locals.len()];
        for &joint in &self.skeleton.order {
            let local = self.locals[joint].matrix();
            matrices[joint] = match self.skeleton.joints[joint].parent {
                Some(parent) => matrices[parent] * local,
                None => local,
            };
        }
        matrices
    }

    pub fn matrix(&self, joint: usize) -> DAffine3 {
        let mut matrix = DAffine3::IDENTITY;
        for ancestor in self.skeleton.lineage(joint) {
            matrix = self.locals[ancestor].matrix() * matrix;
        }
        matrix
    }

    pub fn position(&self, joint: usize) -> DVec3 {
        self.matrix(joint).translation
    }

    /// A parent that is scaled to nothing counts as absent.
    fn parent_matrix(&self, joint: usize) -> DAffine3 {
        let matrix = self.skeleton.joints[joint].parent.map(|parent| self.matrix(parent));
        matrix.filter(|matrix| matrix.inverse().is_finite()).unwrap_or_default()
    }

    /// Rotates a joint about its own origin.
    pub fn turn(&mut self, joint: usize, rotation: DQuat) {
        let parent = self.parent_matrix(joint).matrix3;
        let within_parent = DAffine3::from_mat3(parent.inverse() * DMat3::from_quat(rotation) * parent);
        self.locals[joint].rotation = (rotation_of(&within_parent) * self.locals[joint].rotation).normalize();
    }

    /// The rotation from an `earlier` matrix of the joint to its present one.
    pub fn turned_since(&self, joint: usize, earlier: &DAffine3) -> DQuat {
        rotation_of(&self.matrix(joint)) * rotation_of(earlier).inverse()
    }

    /// Gives the joint the orientation of its `earlier` matrix, followed by `rotation`.
    pub fn orient(&mut self, joint: usize, earlier: &DAffine3, rotation: DQuat) {
        self.turn(joint, rotation * self.turned_since(joint, earlier).inverse());
    }

    pub fn move_to(&mut self, joint: usize, position: DVec3) {
        self.locals[joint].position = self.parent_matrix(joint).inverse().transform_point3(position);
    }
}
