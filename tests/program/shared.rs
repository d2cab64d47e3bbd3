//! Real files, from the folder `shared` beside the project.

use std::path::{Path, PathBuf};

use crate::studio::*;

fn shared(path: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn assert_like_cycles(shot: &str, most_error: &str) {
    let studio = Studio::empty();
    Run::of(studio.command("render --frames 24 -o out").arg(shared(&format!("bench/{shot}.toml")))).ok();
    let reference = shared(&format!("bench/reference/{shot}_24.png"));
    Run::of(studio.command(&format!("diff --mean {most_error} --region 1 out/frame_00024.png")).arg(reference)).ok();
}

#[test]
#[ignore = "needs ../shared"]
fn the_courtyard_looks_like_the_path_tracers() {
    assert_like_cycles("courtyard", "0.09");
}

#[test]
#[ignore = "needs ../shared"]
fn every_gltf_sample_loads_or_names_what_it_needs() {
    let models = files_under(&shared("data/gltf"))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|end| end == "glb" || end == "gltf"));
    let runs: Vec<Run> = models.map(|path| Run::of(Studio::empty().command("info").arg(path))).collect();
    assert!(runs.iter().filter(|run| run.status == 0).count() > 90);
    for run in runs.into_iter().filter(|run| run.status != 0) {
        let cause = if run.err.contains(".ktx2") { "is not a PNG" } else { "requires the extension" };
        run.ends(2, &[cause]);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_panorama_loads() {
    let panoramas: Vec<PathBuf> = files_under(&shared("data"))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|end| end == "hdr"))
        .collect();
    assert_eq!(panoramas.len(), 5);
    let studio = Studio::new("camera.main = {}\nlight.sun = { kind = 'sun', from_sky = true }");
    panoramas.iter().for_each(|path| {
        _ = Run::of(studio.command("check film.toml").arg(format!("--set=sky.hdri={}", path.display()))).ok()
    });
}

#[test]
#[ignore = "needs ../shared"]
fn louth_crater_looks_like_the_path_tracers() {
    assert_like_cycles("louth", "0.078");
}

#[test]
#[ignore = "needs ../shared"]
fn every_raster_reads_as_expected() {
    let expected: serde_json::Value =
        serde_json::from_slice(&std::fs::read(shared("data/terrain/expected.json")).unwrap()).unwrap();
    for (name, row) in expected.as_object().unwrap() {
        let run = Run::of(Studio::empty().command("info --json").arg(shared(&format!("data/terrain/{name}"))));
        if let Some(error) = row["error"].as_str() {
            run.ends(2, &[error.split(':').next().unwrap()]);
            continue;
        }
        let found: serde_json::Value = serde_json::from_str(&run.ok().out).unwrap();
        // The rows themselves allow for lossy decoders that differ.
        let slack = if name.contains("gtsmall") {
            1.0
        } else if name.ends_with(".jpg") {
            0.5
        } else {
            1e-5
        };
        for key in ["width", "height", "bands", "spacing", "min", "max", "mean", "missing"] {
            let slack = if ["min", "max", "mean"].contains(&key) { slack } else { 1e-6 };
            let agrees = found[key]
                .as_f64()
                .zip(row[key].as_f64())
                .map_or(found[key] == row[key], |(a, b)| (a - b).abs() <= slack);
            assert!(agrees, "{name}: {key} is {}, not {}", found[key], row[key]);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_half_downloaded_raster_is_refused() {
    for name in ["derived/ius_ortho_lossless.jp2", "derived/louth_tiled_deflate_p3.tif", "hirise_louth/louth_1m.tif"] {
        let bytes = std::fs::read(shared(&format!("data/terrain/{name}"))).unwrap();
        Studio::empty().write("half", &bytes[..bytes.len() / 2]).run("info half").ends(2, &["truncated"]);
    }
}
