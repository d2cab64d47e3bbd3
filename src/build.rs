//! Gives the build a digest of its own source, so that frames from any other build count as stale.

use std::{fs, io, path::Path};

const INPUTS: [&str; 3] = ["src", "shaders", "Cargo.lock"];
const SOURCE_EXTENSIONS: [&str; 3] = ["rs", "wgsl", "lock"];
const DIGEST_HEX_DIGITS: usize = 12;

fn main() -> io::Result<()> {
    let mut hasher = blake3::Hasher::new();
    for input in INPUTS.map(Path::new) {
        if input.exists() {
            println!("cargo::rerun-if-changed={}", input.display());
            hash_sources(input, &mut hasher)?;
        }
    }
    let digest = hasher.finalize().to_hex();
    println!("cargo::rustc-env=RUSHES_BUILD={}", &digest[..DIGEST_HEX_DIGITS]);
    Ok(())
}

fn hash_sources(path: &Path, hasher: &mut blake3::Hasher) -> io::Result<()> {
    if path.is_dir() {
        let mut children = Vec::new();
        for entry in fs::read_dir(path)? {
            children.push(entry?.path());
        }
        // File systems list a folder in different orders.
        children.sort();
        for child in &children {
            hash_sources(child, hasher)?;
        }
    } else if is_source(path) {
        // A checkout with Windows line endings is the same source.
        let text = fs::read_to_string(path)?.replace('\r', "");
        hasher.update(text.as_bytes());
    }
    Ok(())
}

fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SOURCE_EXTENSIONS.iter().any(|known| extension == *known)
}
