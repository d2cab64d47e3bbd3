//! A node's stack of transforms, any number of which an animation may change.

use glam::{DAffine3, DMat3, DVec3};

use super::document::{Element, fault, matrix, numbers};
use crate::{anim::transform::Transform, import::Result};

#[derive(Clone)]
pub struct Placing<'a>(pub Vec<(Element<'a>, Vec<f64>)>);

impl<'a> Placing<'a> {
    pub fn of(node: Element<'a>) -> Result<Self> {
        let is_step =
            |each: &Element<'a>| ["matrix", "translate", "rotate", "scale", "lookat"].contains(&each.tag_name().name());
        node.children()
            .filter(is_step)
            .map(|step| Ok((step, numbers(step)?)))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn transform(&self) -> Result<Transform> {
        let step = |(element, numbers): &(Element<'a>, Vec<f64>)| {
            let vector = |first: usize| DVec3::from_slice(&numbers[first..]);
            let step = match (element.tag_name().name(), numbers.len()) {
                ("matrix", _) => matrix(numbers),
                ("translate", 3) => Some(DAffine3::from_translation(vector(0))),
                ("scale", 3) => Some(DAffine3::from_scale(vector(0))),
                ("rotate", 4) => Some(DAffine3::from_axis_angle(
                    vector(0).normalize_or(DVec3::Y),
                    numbers[3].to_radians(),
                )),
                ("lookat", 9) => {
                    let back = (vector(0) - vector(3)).normalize_or(DVec3::Z);
                    let right = vector(6).cross(back).normalize_or(back.any_orthonormal_vector());
                    Some(DAffine3::from_mat3_translation(
                        DMat3::from_cols(right, back.cross(right), back),
                        vector(0),
                    ))
                }
                _ => None,
            };
            step.ok_or_else(|| {
                fault(
                    *element,
                    format_args!("{} numbers are too many or too few", numbers.len()),
                )
            })
        };
        let product = self.0.iter().try_fold(DAffine3::IDENTITY, |product, each| {
            step(each).map(|step| product * step)
        })?;
        if product.as_affine3a().is_finite() {
            Ok(Transform::of(&product))
        } else {
            Err(fault(self.0[0].0, "the transform is not finite"))
        }
    }
}
