//! Reads a material's maps where a ray has hit.

use glam::{IVec2, Vec2, Vec4};

use crate::{
    base::color::linear_from_srgb8,
    geometry::mesh::VertexAttributes,
    snapshot::material::{Material, TextureMap, TextureSlot, Wrap},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Filter {
    /// Enough for light that is averaged over many rays. It reads a large texture's thumbnail.
    Coarse,
    Nearest,
    Bilinear,
}

#[derive(Clone, Copy)]
struct Source<'a> {
    texels: &'a [[u8; 4]],
    size: IVec2,
}

/// A material at one point of a mesh.
pub struct Maps<'a> {
    pub material: &'a Material,
    pub attributes: VertexAttributes,
    pub filter: Filter,
}

impl Maps<'_> {
    /// White where there is no map.
    #[inline]
    pub fn read(&self, slot: TextureSlot) -> Vec4 {
        let Some(map) = self.material.maps.get(slot) else {
            return Vec4::ONE;
        };
        let uv = if map.is_second {
            self.attributes.second_uv
        } else {
            self.attributes.uv
        };
        let source = match &map.texture.thumbnail {
            Some(thumbnail) if self.filter == Filter::Coarse => Source {
                texels: &thumbnail.pixels,
                size: thumbnail.size.as_ivec2(),
            },
            _ => Source {
                texels: map.texture.texels(),
                size: map.texture.size.as_ivec2(),
            },
        };
        let place = map.transform.transform_point2(uv) * self.material.uv_scale * source.size.as_vec2();
        if self.filter != Filter::Bilinear || map.sampling.blocky {
            return texel(source, map, slot, floor(place));
        }
        let corner = floor(place - 0.5);
        let within = place - 0.5 - corner.as_vec2();
        let at = |x: i32, y: i32| texel(source, map, slot, corner.wrapping_add(IVec2::new(x, y)));
        let upper = at(0, 0).lerp(at(1, 0), within.x);
        let lower = at(0, 1).lerp(at(1, 1), within.x);
        upper.lerp(lower, within.y)
    }

    pub fn roughness(&self) -> f32 {
        self.material.roughness * self.read(self.material.maps.or_metal_rough(TextureSlot::Roughness)).y
    }

    #[inline]
    pub fn metallic(&self) -> f32 {
        if self.material.metallic == 0.0 {
            return 0.0;
        }
        self.material.metallic * self.read(self.material.maps.or_metal_rough(TextureSlot::Metallic)).z
    }

    pub fn base_color(&self) -> Vec4 {
        self.material.color * Vec4::from(self.attributes.color) * self.read(TextureSlot::Color)
    }
}

/// Without the call into the maths library that `Vec2::floor` makes.
#[inline]
pub fn floor(point: Vec2) -> IVec2 {
    let down = |value: f32| (value as i32).saturating_sub(i32::from((value as i32 as f32) > value));
    IVec2::new(down(point.x), down(point.y))
}

#[inline]
fn texel(source: Source<'_>, map: &TextureMap, slot: TextureSlot, place: IVec2) -> Vec4 {
    let x = wrapped(place.x, source.size.x, map.sampling.wrap[0]);
    let y = wrapped(place.y, source.size.y, map.sampling.wrap[1]);
    let stored = source.texels[y as usize * source.size.x as usize + x as usize];
    let plain = Vec4::from(stored.map(f32::from)) / 255.0;
    if !slot.holds_srgb() {
        return plain;
    }
    let [red, green, blue, _] = stored.map(linear_from_srgb8);
    Vec4::new(red, green, blue, plain.w)
}

#[inline]
fn wrapped(index: i32, size: i32, wrap: Wrap) -> i32 {
    match wrap {
        Wrap::Repeat => index.rem_euclid(size),
        Wrap::Clamp => index.clamp(0, size - 1),
        Wrap::Mirror => {
            let within_pair = index.rem_euclid(2 * size);
            within_pair.min(2 * size - 1 - within_pair)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_wrap_mode_continues_a_row_as_gltf_says() {
        let row = |wrap| (-4..6).map(|index| wrapped(index, 3, wrap)).collect::<Vec<_>>();
        assert_eq!(row(Wrap::Repeat), [2, 0, 1, 2, 0, 1, 2, 0, 1, 2]);
        assert_eq!(row(Wrap::Mirror), [2, 2, 1, 0, 0, 1, 2, 2, 1, 0]);
        assert_eq!(row(Wrap::Clamp), [0, 0, 0, 0, 0, 1, 2, 2, 2, 2]);
    }
}
