//! A point's material, packed as surface.wgsl packs it. The G-buffer's texels and rays' hits then shade alike.

use bytemuck::{Pod, Zeroable, cast};
use glam::{Vec2, Vec3, Vec4};

use super::{hit::Hit, part::interpolate, texture::Maps};
use crate::{geometry::octahedral, snapshot::material::TextureSlot};

/// As in surface.wgsl.
const MIN_INVERSE_IOR: f32 = 0.01;

#[repr(transparent)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PackedSurface([u32; 4]);

#[repr(transparent)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PackedLayers([u32; 4]);

/// The scalars of a surface, each from 0 to 1.
#[derive(Clone, Copy)]
pub struct Finish {
    pub roughness: f32,
    pub metallic: f32,
    pub specular: f32,
}

impl Finish {
    /// As in lobes.wgsl: the roughest reflection that is traced in every sample.
    pub fn max_smooth_roughness(metallic: f32) -> f32 {
        0.12 + 0.4 * metallic
    }

    pub fn is_smooth(&self) -> bool {
        self.roughness <= Self::max_smooth_roughness(self.metallic) && self.metallic + self.specular > 0.0
    }
}

impl PackedSurface {
    pub fn new(color: Vec3, normal: Vec3, face_normal: Vec3, finish: Finish) -> Self {
        let unorm16 = |value: f32| (value.clamp(0.0, 1.0) * 65535.0 + 0.5) as u32;
        Self([
            pack_direction(normal),
            unorm16(color.x) | unorm16(color.y) << 16,
            unorm16(color.z) & !1 | octahedral::to_snorm8(face_normal) << 16,
            unorm8(Vec4::new(finish.roughness, finish.metallic, finish.specular, 1.0)),
        ])
    }

    /// It reflects all light, and evenly.
    pub fn matt_white(normal: Vec3) -> Self {
        let finish = Finish {
            roughness: 1.0,
            metallic: 0.0,
            specular: 0.0,
        };
        Self::new(Vec3::ONE, normal, normal, finish)
    }

    pub fn color(self) -> Vec3 {
        let [_, _, red, green, blue, ..] = cast::<[u32; 4], [u16; 8]>(self.0);
        Vec3::new(red.into(), green.into(), blue.into()) / f32::from(u16::MAX)
    }

    pub fn normal(self) -> Vec3 {
        unpack_direction(self.0[0])
    }

    pub fn face_normal(self) -> Vec3 {
        let [_, _, x, y] = cast::<u32, [i8; 4]>(self.0[2]);
        octahedral::decode(Vec2::new(x.into(), y.into()) / f32::from(i8::MAX))
    }

    pub fn is_ground(self) -> bool {
        self.0[2] & 1 == 1
    }

    /// It is marked by an occlusion of 0.
    pub fn is_catcher(self) -> bool {
        self.0[3] >> 24 == 0
    }

    pub fn finish(self) -> Finish {
        let [roughness, metallic, specular, _] = self.0[3].to_le_bytes().map(|byte| f32::from(byte) / 255.0);
        Finish {
            roughness,
            metallic,
            specular,
        }
    }
}

impl PackedLayers {
    /// `NO_LAYERS` in surface.wgsl: the square root of 0.04 is 0x33, and up is the middle of the normal's 12 bits.
    pub const NONE: Self = Self([0x0033_3333, 0x007f_f7ff, 0, 0]);
}

pub fn pack_direction(direction: Vec3) -> u32 {
    let point = octahedral::encode(direction) * f32::from(i16::MAX);
    cast(point.to_array().map(|value| (value + 0.5f32.copysign(value)) as i16))
}

pub fn unpack_direction(bits: u32) -> Vec3 {
    let [x, y] = cast::<u32, [i16; 2]>(bits);
    octahedral::decode(Vec2::new(x.into(), y.into()) / f32::from(i16::MAX))
}

fn unorm8(values: Vec4) -> u32 {
    u32::from_le_bytes(values.to_array().map(|value| (value * 255.0 + 0.5) as u8))
}

/// A hit's interpolated normal and tangent, in the scene.
struct TangentFrame {
    normal: Vec3,
    tangent: Vec3,
    bitangent: Vec3,
    /// -1 for a hit on the back.
    side: f32,
    face_normal: Vec3,
}

impl TangentFrame {
    fn new(hit: &Hit<'_>) -> Self {
        let side = if hit.is_front { 1.0 } else { -1.0 };
        if hit.part.mesh.cloud.is_some() {
            return Self {
                normal: hit.face_normal * side,
                tangent: Vec3::ZERO,
                bitangent: Vec3::ZERO,
                side,
                face_normal: hit.face_normal,
            };
        }
        let vertices = hit.part.vertices(hit.triangle);
        let matrix = &hit.part.scene_from_mesh.matrix3;
        let handedness = if hit.part.is_mirrored { -1.0 } else { 1.0 };
        let normal = interpolate(vertices.map(|vertex| vertex.normal), hit.barycentric);
        let normal = (hit.part.normal_matrix * normal).normalize_or(hit.face_normal * side);
        let stored = interpolate(vertices.map(|vertex| Vec4::from(vertex.tangent)), hit.barycentric);
        let mut tangent = (*matrix * stored.truncate()).normalize_or_zero();
        let mut bitangent = normal.cross(tangent) * stored.w * handedness;
        if stored.w == 0.0 && hit.part.material.maps.get(TextureSlot::Normal).is_some() {
            let level = |axis: Vec3| (*matrix * axis).reject_from_normalized(normal).normalize_or_zero();
            [tangent, bitangent] = hit.part.texture_axes(hit.triangle).map(level);
        }
        Self {
            normal,
            tangent,
            bitangent,
            side,
            face_normal: hit.face_normal,
        }
    }

    /// On the ray's side.
    fn mapped_normal(&self, maps: &Maps<'_>, slot: TextureSlot, scale: f32) -> Vec3 {
        let Some(map) = maps.material.maps.get(slot) else {
            return self.normal * self.side;
        };
        let bump = maps.read(slot).truncate() * 2.0 - 1.0;
        // A map that is turned on the surface has its bumps turned with it.
        let matrix = map.transform.matrix2;
        let orientation = matrix.determinant().signum();
        let right = Vec2::new(matrix.y_axis.y, matrix.x_axis.y).normalize_or_zero();
        let up = Vec2::new(matrix.y_axis.x, matrix.x_axis.x).normalize_or_zero();
        let slope = (bump.x * right + bump.y * up) * orientation * scale;
        let bent = slope.x * self.tangent + slope.y * self.bitangent + bump.z * self.normal;
        (bent * self.side).normalize_or(self.face_normal)
    }
}

/// All of a hit's material that the shaders need.
pub struct PackedHit {
    pub surface: PackedSurface,
    pub layers: PackedLayers,
}

impl PackedHit {
    pub fn new(hit: &Hit<'_>, maps: &Maps<'_>) -> Self {
        let material = maps.material;
        let frame = TangentFrame::new(hit);
        let finish = Finish {
            roughness: maps.roughness(),
            metallic: maps.metallic(),
            specular: material.specular * maps.read(TextureSlot::Specular).w,
        };
        let normal = frame.mapped_normal(maps, TextureSlot::Normal, material.normal_scale);
        Self {
            surface: PackedSurface::new(maps.base_color().truncate(), normal, hit.face_normal, finish),
            layers: if material.has_layers() {
                pack_layers(maps, &frame)
            } else {
                PackedLayers::NONE
            },
        }
    }
}

fn pack_layers(maps: &Maps<'_>, frame: &TangentFrame) -> PackedLayers {
    let layers = &maps.material.layers;
    let specular_color = layers.specular_color * maps.read(TextureSlot::SpecularColor).truncate();
    let f0 = ((layers.ior - 1.0) / (layers.ior + 1.0)).powi(2) * specular_color;
    let coat = layers.coat * maps.read(TextureSlot::Coat).x;
    let coat_roughness = layers.coat_roughness * maps.read(TextureSlot::CoatRoughness).y;
    let coat_normal = frame.mapped_normal(maps, TextureSlot::CoatNormal, layers.coat_normal_scale);
    let coat_normal = ((octahedral::encode(coat_normal) + 1.0) * 2047.0 + 0.5).as_uvec2();
    let sheen = layers.sheen * maps.read(TextureSlot::Sheen).truncate();
    let sheen_roughness = layers.sheen_roughness * maps.read(TextureSlot::SheenRoughness).w;
    let transmission = layers.transmission * maps.read(TextureSlot::Transmission).x;
    let inverse_ior = layers.ior.recip().max(MIN_INVERSE_IOR) * f32::from(maps.material.is_transmissive());
    PackedLayers([
        unorm8(f0.map(f32::sqrt).extend(coat_roughness)),
        unorm8(Vec4::W * coat) | coat_normal.x | coat_normal.y << 12,
        unorm8(sheen.map(f32::sqrt).extend(sheen_roughness)),
        unorm8(Vec4::new(transmission, inverse_ior, 0.0, 0.0)) | layers.thickness.to_bits() & 0xffff_0000,
    ])
}
