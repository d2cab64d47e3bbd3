//! Other programs' files, from the folder `shared` beside the project, against what independent readers make of them.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::testing::*;

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(name)
}

fn expected(name: &str) -> Map<String, Value> {
    serde_json::from_slice(&std::fs::read(folder(name).join("expected.json")).unwrap()).unwrap()
}

fn info(path: &Path) -> Value {
    println!("{}", path.display());
    Studio::empty().info(path.to_str().unwrap()).json
}

fn assert_like_dataset(info: &Value, expected: &Value) {
    assert_eq!(info["points"], expected["points"]);
    let cells: f64 = expected["cells"].as_object().unwrap().values().map(number).sum();
    assert_eq!(number(&info["cells"]), cells);
    assert_close(vector(&info["min"]), vector(&expected["bounds"][0]), 2e-5);
    assert_close(vector(&info["max"]), vector(&expected["bounds"][1]), 2e-5);
    for (name, range) in expected["point_data"].as_object().unwrap() {
        for end in 0..2 {
            let wanted = number(&range[end]);
            assert_near(
                number(&info["fields"][name]["range"][end]),
                wanted,
                1e-5 * wanted.abs() + 1e-12,
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn scientific_files_agree_with_meshio() {
    for (name, expected) in expected("science") {
        let path = folder("science").join(&name);
        let Some(parts) = expected["at"].as_array() else {
            assert_like_dataset(&info(&path), &expected);
            continue;
        };
        assert_eq!(info(&path)["times"], expected["times"]);
        for part in parts {
            let file = format!(
                "dualSphereAnimation_P{:02}T{:04}.vtp",
                number(&part["part"]),
                number(&part["time"])
            );
            assert_like_dataset(&info(&path.with_extension("").join(file)), part);
        }
    }
}

#[cfg(feature = "fbx")]
#[test]
#[ignore = "needs ../shared"]
fn fbx_files_agree_with_blender_and_with_their_exporters() {
    use glam::DVec3;

    use super::posing::{assert_spans, vertices};
    for (name, expected) in expected("fbx") {
        let path = folder("fbx").join(&name);
        let info = info(&path);
        assert_eq!(info["triangles"], expected["triangles"]);
        assert_eq!(info["morphs"].as_array().unwrap().len(), expected["blend_shapes"]);
        let takes = expected["takes_s"].as_object().cloned().unwrap_or_default();
        for (take, span) in &takes {
            let clip = info["clips"]
                .as_array()
                .unwrap()
                .iter()
                .find(|clip| clip["name"] == *take)
                .unwrap();
            assert_near(number(&clip["duration"]), number(&span[1]) - number(&span[0]), 1e-5);
        }
        if let Some(bounds) = expected["bounds_at_0s"].as_array().filter(|_| takes.is_empty()) {
            assert_spans(&vertices(&path, "", 0.0), vector(&bounds[0]), vector(&bounds[1]), 1e-5);
        }
        for (obj, case) in expected["obj"].as_object().into_iter().flatten() {
            let is_meant = |take: &&String| case["take"].as_str().is_none_or(|name| take.eq_ignore_ascii_case(name));
            let ours = match takes.keys().find(is_meant) {
                Some(take) => vertices(
                    &path,
                    &format!("clips = [{{ name = '{take}' }}]"),
                    number(&case["time_s"]) - number(&takes[take][0]),
                ),
                None => vertices(&path, "", 0.0),
            };
            let upright = |point: DVec3| {
                if case["up"] == "Z" {
                    DVec3::new(point.x, point.z, -point.y)
                } else {
                    point
                }
            };
            let size = vector(&case["bounds"][0]).distance(vector(&case["bounds"][1]));
            for theirs in vertices(&folder("fbx").join(obj), "", 0.0) {
                let theirs = upright(theirs) * number(&case["metres_per_unit"]);
                let error = ours.iter().map(|own| own.distance(theirs)).fold(f64::MAX, f64::min);
                assert!(error < 2e-4 * size, "{obj} is {} of its size away", error / size);
            }
        }
        let studio = Studio::new(&format!("camera.main = {{}}\nobject.it.model = {path:?}"));
        for fixture in ["cameras", "lights"]
            .iter()
            .filter_map(|kind| expected[kind].as_array())
            .flatten()
        {
            let node = format!("it/{}", fixture["name"].as_str().unwrap());
            let state = &studio.states([0.0], &[&node], &[])[0]["nodes"][&node];
            let rotation: glam::DQuat = serde_json::from_value(state["rotation"].clone()).unwrap();
            assert_close(vector(&state["position"]), vector(&fixture["position"]), 1e-5);
            // A constraint aims that one.
            if fixture["name"] != "SpotLook" {
                assert_close(rotation * DVec3::NEG_Z, vector(&fixture["direction"]), 1e-5);
            }
        }
    }
}

#[cfg(feature = "usd")]
#[test]
#[ignore = "needs ../shared"]
fn usd_stages_agree_with_usd_core() {
    use glam::DVec3;

    use super::posing::{assert_spans, instances, vertices};
    for (name, expected) in expected("usd") {
        let path = folder("usd").join(&name);
        let info = info(&path);
        let is_subdivided = Studio::empty()
            .info(path.to_str().unwrap())
            .text
            .contains("before subdivision");
        let plain = if is_subdivided { "subdivision = 0\n" } else { "" };
        let clips = if info["clips"][0].is_null() { "" } else { "clips = [{}]" };
        if expected["meshes"] != 0 {
            assert_eq!(info["triangles"], expected["triangles"]);
        }
        for kind in ["cameras", "lights"] {
            assert_eq!(
                info[kind].as_array().unwrap().len(),
                expected[kind].as_array().map_or(0, Vec::len)
            );
        }
        for case in expected["at"].as_array().cloned().unwrap_or(vec![expected.clone()]) {
            let seconds =
                |code: f64| (code - number(&expected["time_codes"][0])) / number(&expected["time_codes_per_second"]);
            let mut points = vertices(
                &path,
                &format!("{plain}{clips}"),
                case["time_code"].as_f64().map_or(0.0, seconds),
            );
            if expected["up"] == "Z" {
                points
                    .iter_mut()
                    .for_each(|point| *point = DVec3::new(point.x, -point.z, point.y));
            }
            let [min, max] = [0, 1].map(|end| vector(&case["bounds"][end]));
            // Its bounds are of the boxes around its spheres.
            let share = if expected["meshes"] == 0 { 3e-3 } else { 2e-5 };
            assert_spans(&points, min, max, share * min.distance(max));
            if !case["vertex_0"].is_null() {
                assert!(
                    points
                        .iter()
                        .any(|point| point.distance(vector(&case["vertex_0"])) < 1e-4)
                );
            }
        }
        for (set, offered) in expected["variants"].as_object().into_iter().flatten() {
            assert_eq!(info["variant_sets"][set]["selected"], offered["selected"]);
            for (variant, triangles) in offered["triangles"].as_object().unwrap() {
                let drawn = instances(&path, &format!("{plain}variants.{set} = '{variant}'"), 0.0);
                assert_eq!(
                    drawn.iter().map(|each| each.mesh.triangle_count()).sum::<usize>(),
                    *triangles,
                    "{variant}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn subtitles_have_all_their_cues() {
    for (name, count) in [
        ("sintel_en.srt", 26),
        ("elephantsdream/captions.en.vtt", 78),
        ("elephantsdream/captions.ar.vtt", 77),
    ] {
        let file = format!("{}/../shared/data/finishing/{name}", env!("CARGO_MANIFEST_DIR"));
        let film = Studio::new(&format!("camera.main = {{}}\nsubtitles = [{{ file = {file:?} }}]"))
            .load(&[])
            .film;
        assert_eq!(film.subtitle_tracks[0].cues.len(), count);
    }
}
