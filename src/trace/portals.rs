//! Light portals: the openings through which the sky lights a room. Shadow rays aim at them, as few other rays find them.

use glam::{Vec2, Vec3};

use super::sampler::choose;

/// A rectangle. It only says where rays should go, so one that fits badly adds noise and no bias.
#[derive(Clone, Copy, Debug)]
pub struct Portal {
    pub centre: Vec3,
    /// Unit vectors along its sides.
    pub axes: [Vec3; 2],
    /// Toward the sky.
    pub outward: Vec3,
    pub size: Vec2,
}

impl Portal {
    /// About its solid angle. It has none from outside.
    #[inline]
    fn importance(&self, from: Vec3) -> f32 {
        let offset = self.centre - from;
        let area = self.size.element_product();
        let distance_squared = offset.length_squared() + area;
        area * offset.dot(self.outward).max(0.0) / (distance_squared * distance_squared.sqrt())
    }

    /// Per steradian, of points that are spread evenly over it.
    #[inline]
    fn density(&self, from: Vec3, direction: Vec3) -> f32 {
        let cosine = direction.dot(self.outward);
        let distance = (self.centre - from).dot(self.outward) / cosine;
        let offset = from - self.centre + direction * distance;
        let place = Vec2::from(self.axes.map(|axis| axis.dot(offset)));
        if cosine > 0.0 && distance > 0.0 && place.abs().cmple(self.size / 2.0).all() {
            distance * distance / (cosine * self.size.element_product())
        } else {
            0.0
        }
    }
}

#[derive(Clone, Default)]
pub struct Portals(pub Vec<Portal>);

impl Portals {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A direction through one of them.
    #[inline]
    pub fn sample(&self, from: Vec3, point: Vec2) -> Option<Vec3> {
        let chosen = choose(&self.0, |portal| portal.importance(from), || point)?;
        let Portal { centre, axes, size, .. } = self.0[chosen.index];
        let place = (chosen.point - 0.5) * size;
        (centre + axes[0] * place.x + axes[1] * place.y - from).try_normalize()
    }

    /// Of `sample`, per steradian.
    #[inline]
    pub fn density(&self, from: Vec3, direction: Vec3) -> f32 {
        let mut total = 0.0;
        let mut weighted = 0.0;
        for portal in &self.0 {
            let importance = portal.importance(from);
            total += importance;
            weighted += importance * portal.density(from, direction);
        }
        if total.is_normal() { weighted / total } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::sampler::{Choice, Sampler};

    #[test]
    fn one_over_the_density_averages_to_their_solid_angle() {
        // Each face of a cube fills a sixth of the sphere around its centre. The last one lies within the first.
        let face = |axis: usize, side: f32| Portal {
            centre: Vec3::AXES[axis],
            axes: [Vec3::AXES[(axis + 1) % 3], Vec3::AXES[(axis + 2) % 3]],
            outward: Vec3::AXES[axis],
            size: Vec2::splat(side),
        };
        let portals = Portals(vec![face(0, 2.0), face(1, 2.0), face(0, 1.0)]);
        let directions =
            (0..4096).filter_map(|index| portals.sample(Vec3::ZERO, Sampler::new(index, 3).point(Choice::Emitter)));
        let sum: f32 = directions
            .map(|direction| portals.density(Vec3::ZERO, direction).recip())
            .sum();
        assert!(
            (sum / 4096.0 / (4.0 * std::f32::consts::PI) - 1.0 / 3.0).abs() < 0.003,
            "{sum}"
        );
    }
}
