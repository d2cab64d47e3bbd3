//! A node's list of transforms, any of whose numbers an animation may change.

use glam::{DAffine3, DMat3, DVec3};

use super::xml::{Element, fault, matrix_from_rows, numbers};
use crate::{anim::transform::Transform, import::Result};

const TAGS: [&str; 6] = ["matrix", "translate", "rotate", "scale", "lookat", "skew"];

pub struct TransformStack<'a> {
    /// The outermost first.
    pub entries: Vec<StackEntry<'a>>,
}

pub struct StackEntry<'a> {
    pub element: Element<'a>,
    pub numbers: Vec<f64>,
}

impl<'a> TransformStack<'a> {
    pub fn of(node: Element<'a>) -> Result<Self> {
        let mut entries = Vec::new();
        for element in node.children().filter(|child| TAGS.contains(&child.tag_name().name())) {
            let numbers = numbers(element)?;
            entries.push(StackEntry { element, numbers });
        }
        Ok(Self { entries })
    }

    /// Without any shear.
    pub fn transform(&self) -> Result<Transform> {
        Ok(Transform::of(&self.matrix()?))
    }

    pub fn matrix(&self) -> Result<DAffine3> {
        let mut product = DAffine3::IDENTITY;
        for entry in &self.entries {
            let Some(matrix) = entry.matrix() else {
                let cause = format!("{} numbers are too many or too few", entry.numbers.len());
                return Err(fault(entry.element, cause));
            };
            product *= matrix;
        }
        if !product.as_affine3a().is_finite() {
            return Err(fault(self.entries[0].element, "the transform is not finite"));
        }
        Ok(product)
    }
}

impl StackEntry<'_> {
    /// `None` if it has the wrong count of numbers.
    fn matrix(&self) -> Option<DAffine3> {
        let vector = |first: usize| DVec3::from_slice(&self.numbers[first..]);
        match (self.element.tag_name().name(), self.numbers.len()) {
            ("matrix", _) => matrix_from_rows(&self.numbers),
            ("translate", 3) => Some(DAffine3::from_translation(vector(0))),
            ("scale", 3) => Some(DAffine3::from_scale(vector(0))),
            ("rotate", 4) => {
                let axis = vector(0).normalize_or(DVec3::Y);
                Some(DAffine3::from_axis_angle(axis, self.numbers[3].to_radians()))
            }
            ("lookat", 9) => Some(look_at(vector(0), vector(3), vector(6))),
            ("skew", 7) => Some(skew(self.numbers[0].to_radians(), vector(1), vector(4))),
            _ => None,
        }
    }
}

/// As RenderMan has it: points slide `along` one axis, so far that the `turned` axis turns by `angle` towards it.
fn skew(angle: f64, turned: DVec3, along: DVec3) -> DAffine3 {
    let along = along.normalize_or_zero();
    let across = turned.reject_from_normalized(along).normalize_or_zero();
    let lean = libm::atan2(turned.dot(along), turned.dot(across));
    let slide = along * (libm::tan(lean + angle) - libm::tan(lean));
    DAffine3::from_mat3(DMat3::IDENTITY + DMat3::from_cols(slide * across.x, slide * across.y, slide * across.z))
}

fn look_at(eye: DVec3, target: DVec3, up: DVec3) -> DAffine3 {
    let back = (eye - target).normalize_or(DVec3::Z);
    let right = up.cross(back).normalize_or(back.any_orthonormal_vector());
    DAffine3::from_mat3_translation(DMat3::from_cols(right, back.cross(right), back), eye)
}
