//! Gives the build a digest of its own source, so that frames from any other renderer count as stale.

use std::{fs, io, path::Path};

fn main() -> io::Result<()> {
    let mut hasher = blake3::Hasher::new();
    for input in ["src", "shaders", "Cargo.lock"]
        .map(Path::new)
        .into_iter()
        .filter(|input| input.exists())
    {
        println!("cargo::rerun-if-changed={}", input.display());
        add(input, &mut hasher)?;
    }
    println!("cargo::rustc-env=RUSHES_BUILD={}", &hasher.finalize().to_hex()[..12]);
    Ok(())
}

fn add(path: &Path, hasher: &mut blake3::Hasher) -> io::Result<()> {
    if path.is_dir() {
        let mut entries: Vec<_> = fs::read_dir(path)?
            .map(|entry| entry.map(|entry| entry.path()))
            .collect::<io::Result<_>>()?;
        entries.sort();
        entries.iter().try_for_each(|entry| add(entry, hasher))?;
    } else if path
        .extension()
        .is_some_and(|extension| ["rs", "wgsl", "lock"].iter().any(|code| extension == *code))
    {
        // A checkout on Windows is the same source.
        hasher.update(fs::read_to_string(path)?.replace('\r', "").as_bytes());
    }
    Ok(())
}
