//! Names for data by its content, so that equal things share a cache entry and changed things never do.

pub type Digest = blake3::Hash;

/// Of several runs of bytes, each with its length, so that no two splits of the same bytes agree.
pub fn of_parts(parts: &[&[u8]]) -> Digest {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    hasher.finalize()
}

/// Of plain data, by its serialised form.
pub fn of_data(value: &impl serde::Serialize) -> Digest {
    blake3::hash(&postcard::to_stdvec(value).expect("plain data always serialises"))
}
