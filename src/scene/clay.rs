//! The clay render: one plain grey material on everything, to show shape and light alone.

use glam::Vec4;

use crate::snapshot::{
    Palette, Snapshot,
    material::{Alpha, Material, TextureSlot},
};

pub fn override_materials(snapshot: &mut Snapshot) {
    for material in &mut snapshot.materials {
        *material = clay_in_place_of(material);
    }
    for field in &mut snapshot.fields {
        field.palette = Palette::Plain(glam::Vec3::ONE);
        field.material = clay();
    }
}

fn clay() -> Material {
    Material {
        color: Vec4::new(0.6, 0.6, 0.6, 1.0),
        roughness: 0.7,
        ..Material::default()
    }
}

/// An alpha mask stays, or leaves would show as whole cards.
fn clay_in_place_of(original: &Material) -> Material {
    let mut material = clay();
    material.double_sided = original.double_sided;
    if let Alpha::Mask(_) = original.alpha
        && let Some(map) = original.maps.get(TextureSlot::Color)
    {
        material.alpha = original.alpha;
        material.uv_scale = original.uv_scale;
        material.maps.set(TextureSlot::Color, map.clone());
    }
    material
}
