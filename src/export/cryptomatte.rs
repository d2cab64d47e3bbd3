//! Object mattes in the form of the Cryptomatte specification 1.2 (Friedman and Jones).

use crate::render::{MATTE_RANKS, MatteRank, Mattes};

const LAYER: &str = "CryptoObject";

/// An RGBA layer holds two ranks, as id, coverage, id, coverage.
pub const LAYER_COUNT: usize = MATTE_RANKS / 2;

/// MurmurHash3 of a name. An id is stored as a float, so an exponent bit is flipped where it would be subnormal,
/// infinite or NaN, which compositors do not preserve.
fn id_bits(name: &str) -> u32 {
    const MANTISSA_BITS: u32 = 23;
    let hash = murmur3::murmur3_32(&mut name.as_bytes(), 0).expect("reading from memory cannot fail");
    let exponent = (hash >> MANTISSA_BITS) & 255;
    if matches!(exponent, 0 | 255) {
        hash ^ (1 << MANTISSA_BITS)
    } else {
        hash
    }
}

/// Ffmpeg 5.1 misreads the pixels of an EXR that has a longer string among its attributes.
const MAX_ATTRIBUTE_BYTES: usize = 255;

/// A manifest in a file of its own, which frames with the same objects share.
pub struct Sidecar {
    /// From the frame's folder.
    pub path: String,
    pub text: String,
}

pub struct Cryptomatte<'a> {
    mattes: &'a Mattes,
    /// One for each of the mattes' names.
    ids: Vec<f32>,
}

impl<'a> Cryptomatte<'a> {
    pub fn new(mattes: &'a Mattes) -> Self {
        let ids = mattes.names.iter().map(|name| f32::from_bits(id_bits(name))).collect();
        Self { mattes, ids }
    }

    /// What the names of a layer's channels start with.
    pub fn channel_prefix(layer: usize) -> String {
        format!("{LAYER}{layer:02}.")
    }

    /// A pixel's value in one of a layer's four channels. An unused rank's id is 0.
    pub fn value(&self, layer: usize, pixel: usize, channel: usize) -> f32 {
        let rank = 2 * layer + channel / 2;
        let MatteRank { name, coverage } = self.mattes.ranks.pixels[pixel][rank];
        let is_id_channel = channel.is_multiple_of(2);
        if is_id_channel && coverage > 0.0 {
            self.ids[name as usize]
        } else {
            coverage
        }
    }

    /// Each name, with its id.
    fn manifest(&self) -> String {
        let names = self.mattes.names.iter();
        let manifest: serde_json::Value = names
            .map(|name| (name.to_string(), format!("{:08x}", id_bits(name))))
            .collect();
        manifest.to_string()
    }

    /// `None` if the manifest fits in the header.
    pub fn sidecar(&self) -> Option<Sidecar> {
        let text = self.manifest();
        let path = format!("cryptomatte/{}.json", &blake3::hash(text.as_bytes()).to_hex()[..32]);
        (text.len() > MAX_ATTRIBUTE_BYTES).then_some(Sidecar { path, text })
    }

    /// The names and values of the header's attributes.
    pub fn metadata(&self) -> [(String, String); 4] {
        let (manifest_field, manifest) = match self.sidecar() {
            Some(sidecar) => ("manif_file", sidecar.path),
            None => ("manifest", self.manifest()),
        };
        // The specification keys a layer by the first seven hex digits of its name's id.
        let key = &format!("{:08x}", id_bits(LAYER))[..7];
        [
            ("name", LAYER),
            ("hash", "MurmurHash3_32"),
            ("conversion", "uint32_to_float32"),
            (manifest_field, &manifest),
        ]
        .map(|(field, value)| (format!("cryptomatte/{key}/{field}"), value.into()))
    }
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
