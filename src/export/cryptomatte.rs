//! Object mattes in the form of the Cryptomatte specification 1.2 (Friedman and Jones).

use crate::render::{MATTE_RANKS, Mattes};

const LAYER: &str = "CryptoObject";

/// MurmurHash3 of a name, with one exponent bit flipped where it would read as a float that software mangles.
fn id_bits(name: &str) -> u32 {
    let hash = murmur3::murmur3_32(&mut name.as_bytes(), 0).expect("reading from memory cannot fail");
    if matches!((hash >> 23) & 255, 0 | 255) {
        hash ^ (1 << 23)
    } else {
        hash
    }
}

/// Each layer holds two ranks, as id, coverage, id, coverage. `add` takes a layer, its channels and their values.
pub fn add_layers(mattes: &Mattes, add: &mut impl FnMut(&str, &str, &dyn Fn(usize, usize) -> f32)) {
    let ids: Vec<f32> = mattes.names.iter().map(|name| f32::from_bits(id_bits(name))).collect();
    for layer in 0..MATTE_RANKS / 2 {
        add(&format!("{LAYER}{layer:02}."), "RGBA", &|pixel, channel| {
            let (name, coverage) = mattes.ranks.pixels[pixel][2 * layer + channel / 2];
            if channel % 2 == 0 && coverage > 0.0 {
                ids[name as usize]
            } else {
                coverage
            }
        });
    }
}

pub fn metadata(mattes: &Mattes) -> [(String, String); 4] {
    let manifest: serde_json::Value = mattes
        .names
        .iter()
        .map(|name| (name.to_string(), format!("{:08x}", id_bits(name))))
        .collect();
    let key = &format!("{:08x}", id_bits(LAYER))[..7];
    [
        ("name", LAYER),
        ("hash", "MurmurHash3_32"),
        ("conversion", "uint32_to_float32"),
        ("manifest", &manifest.to_string()),
    ]
    .map(|(field, value)| (format!("cryptomatte/{key}/{field}"), value.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_match_the_specification_and_blender() {
        assert_eq!(id_bits("bunny"), 0x1385_1a76);
        assert_eq!(id_bits("default"), 0x42c9_679f);
        assert_eq!(id_bits(LAYER) >> 4, 0x03ae_39a5);
    }
}
