//! Content hashes, so that equal things share a cache entry and changed things never do.

pub type Digest = blake3::Hash;

/// Hashes each part with its length, so that no two ways of splitting the same bytes agree.
pub fn of_parts(parts: &[&[u8]]) -> Digest {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
    }
    hasher.finalize()
}

/// Hashes the serialised form, so that no field can be forgotten.
pub fn of_data(value: &impl serde::Serialize) -> Digest {
    blake3::hash(&postcard::to_stdvec(value).expect("plain data always serialises"))
}
