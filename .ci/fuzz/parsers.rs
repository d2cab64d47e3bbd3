//! Feeds the parsers one file: `FILE_NAME` in the environment says which kind. See docs/architecture.md.
#![no_main]

use std::sync::LazyLock;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a scratch folder"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = FOLDER.path().join(std::env::var("FILE_NAME").expect("FILE_NAME, such as model.obj"));
    std::fs::write(&path, bytes).expect("a scratch file");
    if path.extension().is_some_and(|extension| extension == "mtl") {
        let library = path.file_name().unwrap_or_default().display();
        let model = format!("mtllib {library}\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n");
        std::fs::write(path.with_extension("obj"), model).expect("a scratch file");
        rushes::parse(&path.with_extension("obj"));
    } else {
        rushes::parse(&path);
    }
});
