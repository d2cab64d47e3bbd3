//! A colour lookup table.

use glam::{UVec3, Vec3};

/// Where it has both tables, the curves come first.
#[derive(Debug, PartialEq)]
pub struct Lut {
    pub curves: Option<LutTable>,
    /// With red changing fastest.
    pub cube: Option<LutTable>,
    /// The `.cube` file, for a frame folder's copy.
    pub text: String,
    /// Of the text, in hexadecimal.
    pub digest: String,
}

#[derive(Debug, PartialEq)]
pub struct LutTable {
    /// Along each axis, and at least 2.
    pub size: u32,
    /// The inputs at its two ends.
    pub domain: [Vec3; 2],
    pub entries: Vec<Vec3>,
}

impl Lut {
    pub fn apply(&self, color: Vec3) -> Vec3 {
        let shaped = self.curves.as_ref().map_or(color, |curves| curves.linear(color));
        self.cube.as_ref().map_or(shaped, |cube| cube.tetrahedral(shaped))
    }
}

impl LutTable {
    /// The entry at or before a colour on each axis, and the share of the way to the next.
    fn locate(&self, color: Vec3) -> (UVec3, Vec3) {
        let [low, high] = self.domain;
        let place = ((color - low) / (high - low)).clamp(Vec3::ZERO, Vec3::ONE) * (self.size - 1) as f32;
        let index = place.as_uvec3().min(UVec3::splat(self.size - 2));
        (index, place - index.as_vec3())
    }

    fn linear(&self, color: Vec3) -> Vec3 {
        let (index, share) = self.locate(color);
        Vec3::from([0, 1, 2].map(|channel| {
            let pair = &self.entries[index[channel] as usize..];
            pair[0].lerp(pair[1], share[channel])[channel]
        }))
    }

    /// It walks to the cell's far corner along its edges, by the largest share first. Greys stay on the diagonal.
    fn tetrahedral(&self, color: Vec3) -> Vec3 {
        let (mut index, share) = self.locate(color);
        let entry = |index: UVec3| self.entries[(index.x + self.size * (index.y + self.size * index.z)) as usize];
        let mut axes = [0, 1, 2];
        axes.sort_by(|&a, &b| share[b].total_cmp(&share[a]));
        let mut result = entry(index);
        for axis in axes {
            let from = entry(index);
            index[axis] += 1;
            result += (entry(index) - from) * share[axis];
        }
        result
    }
}
