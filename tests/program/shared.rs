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
    entries
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect()
}

fn assert_like_cycles(shot: &str, max_error: &str) {
    let studio = Studio::empty();
    Run::of(
        studio
            .command("render --frames 24 -o out")
            .arg(shared(&format!("bench/{shot}.toml"))),
    )
    .ok();
    let reference = shared(&format!("bench/reference/{shot}_24.png"));
    Run::of(
        studio
            .command(&format!("diff --mean {max_error} --region 1 out/frame_00024.png"))
            .arg(reference),
    )
    .ok();
}

#[test]
#[ignore = "needs ../shared"]
fn the_courtyard_looks_like_the_path_tracers() {
    assert_like_cycles("courtyard", "0.06");
}

#[test]
#[ignore = "needs ../shared"]
fn the_kitchen_and_the_spaceship_look_like_the_path_tracers() {
    assert_like_cycles("kitchen", "0.11");
    assert_like_cycles("spaceship", "0.045");
}

#[test]
#[ignore = "needs ../shared"]
fn every_model_loads_and_a_compressed_one_is_its_plain_twin() {
    let is_model = |path: &PathBuf| {
        path.extension()
            .is_some_and(|end| ["glb", "gltf", "obj", "dae"].iter().any(|known| end == *known))
    };
    let info = |path: &Path| Studio::empty().info(path).json();
    let models: Vec<_> = files_under(&shared("data"))
        .into_iter()
        .filter(is_model)
        .map(|path| info(&path))
        .collect();
    assert!(models.len() >= 126, "only {} were found", models.len());
    for twins in [
        ["gltf/derived/Fox-meshopt.glb", "gltf/khronos/Fox/glTF-Binary/Fox.glb"],
        [
            "gltf/khronos/RiggedFigure/glTF-Draco/RiggedFigure.gltf",
            "gltf/khronos/RiggedFigure/glTF-Binary/RiggedFigure.glb",
        ],
        [
            "meshes/khronos/RiggedFigure.dae",
            "gltf/khronos/RiggedFigure/glTF-Binary/RiggedFigure.glb",
        ],
    ] {
        let [one, other] = twins.map(|path| info(&shared("data").join(path)));
        assert_eq!(one["triangles"], other["triangles"]);
        assert_close(
            vector(&one["size"]),
            vector(&other["size"]),
            vector(&other["size"]).length() / 100.0,
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_kenney_model_looks_alike_from_three_formats() {
    for (pack, name) in [("furniture", "desk"), ("furniture", "chairDesk"), ("cars", "sedan")] {
        // In the files themselves, the glTF is turned round, its car is a third larger and has metal paint, and the
        // COLLADA is mirrored.
        let size = if pack == "cars" { 0.75 } else { 1.0 };
        let files = [
            (format!("gltf/kenney-{pack}/{name}.glb"), [-size, size, -size]),
            (format!("meshes/kenney/{name}.obj"), [1.0; 3]),
            (format!("meshes/kenney/{name}.dae"), [-1.0, 1.0, 1.0]),
        ];
        let fov = if pack == "cars" { 30 } else { 15 };
        let [gltf, obj, collada] = files.map(|(file, scale)| {
            let model = shared("data").join(file);
            let film = format!(
                "camera.main = {{ position = [3, 2, 4], look_at = [0, 0.3, 0], fov = {fov} }}
                render = {{ bounce = false, samples = 4 }}
                [object.thing]
                model = {model:?}
                scale = {scale:?}
                material = {{ roughness = 1, specular = 0, metallic = 0 }}"
            );
            Studio::new(&film).light(0, "")
        });
        assert!(
            gltf.moments().total > 30.0 && gltf.mean_difference(&obj) < 0.002 && gltf.mean_difference(&collada) < 0.002,
            "{name}: {} {}",
            gltf.mean_difference(&obj),
            gltf.mean_difference(&collada)
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_capture_has_its_joints_where_expected() {
    let expected: serde_json::Value =
        serde_json::from_slice(&std::fs::read(shared("data/mocap/expected.json")).unwrap()).unwrap();
    for (name, row) in expected.as_object().unwrap() {
        let path = shared("data/mocap").join(name);
        let studio = Studio::new(&format!(
            "camera.main = {{}}\nobject.take = {{ model = {path:?}, clips = [{{}}] }}"
        ));
        let info = studio.info(&path).json();
        for key in ["frames", "joints", "frame_time"] {
            assert_near(number(&info[key]), number(&row[key]), 1e-7);
        }
        for (frame, joints) in row["positions"].as_object().unwrap() {
            let time = frame.parse::<f64>().unwrap() * number(&row["frame_time"]);
            let joints = joints.as_object().unwrap();
            let nodes: Vec<String> = joints.keys().map(|joint| format!("take/{joint}")).collect();
            let nodes: Vec<&str> = nodes.iter().map(String::as_str).collect();
            let state = studio.states([time], &nodes, &[]).remove(0);
            for (node, expected) in nodes.iter().zip(joints.values()) {
                assert_close(position(&state, node), vector(expected), 0.002);
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn captures_keep_their_knees_and_plant_their_feet_on_two_figures() {
    let quaternius = shared("data/gltf/characters/quaternius-ual/AnimationLibrary_Godot_Standard.gltf");
    for model in [Path::new("builtin:humanoid"), &quaternius] {
        for (take, seconds) in [
            ("cmu/09_01", 1.2),
            ("cmu/02_01", 2.8),
            ("accad/Male1_C20_Run2Jump2Walk", 3.4),
        ] {
            let take = shared(&format!("data/mocap/{take}.bvh"));
            let studio = Studio::new(&format!(
                "camera.main = {{}}\nobject.take = {{ model = {take:?}, clips = [{{}}] }}
                object.hero = {{ model = {model:?}, clips = [{{ file = {take:?}, root_motion = true }}] }}"
            ));
            let FootSlide { farthest, contacts } = FootSlide::measure(&studio, seconds);
            assert!(farthest < 0.02 && contacts >= 3, "{take:?}: {farthest} in {contacts}");
            let legs = studio.trace(
                [
                    "take/LeftUpLeg",
                    "take/LeftLeg",
                    "take/LeftFoot",
                    "hero/left_thigh",
                    "hero/left_shin",
                    "hero/left_foot",
                ],
                times(seconds, 30.0),
                &[],
            );
            let knee = |leg: &[glam::DVec3]| (leg[1] - leg[0]).angle_between(leg[2] - leg[1]).to_degrees();
            let errors = legs.iter().map(|both| (knee(&both[..3]) - knee(&both[3..])).abs());
            assert_near(errors.sum::<f64>() / legs.len() as f64, 0.0, 8.0);
        }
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
    for path in panoramas {
        let sky = format!("--set=sky.hdri={}", path.display());
        Run::of(studio.command("check film.toml").arg(sky)).ok();
    }
}

#[test]
#[ignore = "needs ../shared"]
fn louth_crater_looks_like_the_path_tracers() {
    assert_like_cycles("louth", "0.05");
}

#[test]
#[ignore = "needs ../shared"]
fn every_raster_reads_as_expected() {
    let expected: serde_json::Value =
        serde_json::from_slice(&std::fs::read(shared("data/terrain/expected.json")).unwrap()).unwrap();
    for (name, row) in expected.as_object().unwrap() {
        let run = Studio::empty().info(shared(&format!("data/terrain/{name}")));
        if let Some(error) = row["error"].as_str() {
            run.ends(2, &[error.split(':').next().unwrap()]);
            continue;
        }
        let found = run.json();
        // The rows themselves allow for lossy decoders that differ.
        let slack = if name.contains("gtsmall") {
            1.0
        } else if name.ends_with(".jpg") {
            0.5
        } else {
            1e-5
        };
        for key in ["width", "height", "bands", "spacing", "min", "max", "mean", "missing"] {
            let slack = if ["min", "max", "mean"].contains(&key) {
                slack
            } else {
                1e-6
            };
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
    for name in [
        "derived/ius_ortho_lossless.jp2",
        "derived/louth_tiled_deflate_p3.tif",
        "hirise_louth/louth_1m.tif",
    ] {
        let bytes = std::fs::read(shared(&format!("data/terrain/{name}"))).unwrap();
        Studio::empty()
            .write("half", &bytes[..bytes.len() / 2])
            .run("info half")
            .ends(2, &["truncated"]);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_track_rides_with_no_flip() {
    let list = shared("data/tracks/track.txt");
    for path in files_under(&shared("data/tracks")) {
        let studio = ride(&format!("track = {path:?}\nup = 'z'"));
        let info = studio.info(&path).json();
        let report = studio.report("ride", 0.0, &[]);
        assert_near(number(&info["length"]), number(&report["length"]), 1e-6);
        if path == list || path.ends_with("goodRide.sp") {
            assert_near(number(&report["length"]), 154.48, 0.005);
        }
        let cars = car_poses(&studio, 12.0, 500.0, &[]);
        let sharpest = cars
            .windows(2)
            .map(|pair| pair[0].up.angle_between(pair[1].up))
            .fold(0.0, f64::max);
        assert!(
            sharpest < 0.3 && cars[6000].position != cars[0].position,
            "{path:?}: {sharpest}"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn other_peoples_cars_face_forward_on_their_own_wheels() {
    for (model, radius) in [
        ("gltf/kenney-cars/sedan.glb", 0.3),
        ("meshes/kenney/sedan.obj", 0.225),
        ("gltf/kaykit-cars/car_police.gltf", 0.07),
        ("gltf/kenney-racing/vehicle-truck-red.glb", 0.3),
    ] {
        let studio = Studio::on_land(
            9,
            |_, _| 0.0,
            &format!(
                "camera.main = {{}}\nvehicle.car = {{ model = {:?}, rubber = 1 }}",
                shared("data").join(model)
            ),
        );
        let [front_left, rear_right] = studio.trace(["car/wheel_fl", "car/wheel_rr"], [0.0], &[])[0];
        assert!(front_left.x < 0.0 && front_left.z < 0.0 && rear_right.x > 0.0 && rear_right.z > 0.0);
        assert_near(front_left.y, radius, 0.01);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_earths_and_the_planets_rasters_read_as_gdal_reads_them() {
    for folder in ["data/earth", "data/planets"].map(shared) {
        let expected: serde_json::Value =
            serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
        for (name, row) in expected
            .as_object()
            .unwrap()
            .iter()
            .filter(|(name, _)| !name.ends_with(".jpg"))
        {
            let found = Studio::empty().info(folder.join(name)).json();
            for key in ["width", "height", "bands", "min", "max", "mean", "missing"] {
                assert!(
                    (number(&found[key]) - number(&row[key])).abs() < 1e-3,
                    "{name}: {key} is {}",
                    found[key]
                );
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_routes_have_the_points_and_lengths_that_gpxpy_finds() {
    let info = |name: &str| Studio::empty().info(shared(&format!("data/routes/{name}"))).json();
    for (name, points, length) in [("Mojstrovka.gpx", 184, 2700.6), ("korita-zbevnica.gpx", 871, 14_913.7)] {
        let found = info(name);
        assert_eq!(found["points"], points);
        // Its Earth is a sphere.
        assert_near(number(&found["length"]) / length, 1.0, 0.003);
    }
    assert_eq!(info("m20_heli_flight_path.json")["points"], 60_602);
    assert_eq!(info("gxtrack.kml")["duration"], 47.0);
    assert_eq!(info("KML_Samples.kml")["polygons"], 12);
}

#[test]
#[ignore = "needs ../shared"]
fn real_planets_have_their_places_where_gdal_has_them() {
    let ground = |body: &str, files: &[&str], place: &str| {
        let heights: Vec<PathBuf> = files.iter().map(|file| shared(&format!("data/{file}"))).collect();
        let studio = Studio::new(&format!(
            "film.duration = 1\ncamera.main = {{}}\nplanet.body = '{body}'\nterrain.land.heights = {heights:?}
            object.site = {{ above = 'land', {place} }}"
        ));
        let geo = studio.probe(0.0, &[])["nodes"]["site"]["geo"].take();
        ["lat", "lon", "altitude"].map(|key| number(&geo[key]))
    };
    // The origin is the middle of the finest file, at 70° 19′ 45.57″ N and 103° 45′ 39.18″ E.
    let [lat, lon, _] = ground(
        "mars",
        &["terrain/mola/megt90n000cb.lbl", "terrain/hirise_louth/louth_1m.tif"],
        "",
    );
    assert_near(lat, 70.329_325, 2e-6);
    assert_near(lon, 103.760_883, 4e-6);
    let summit = "geo = { lat = 27.988333333, lon = 86.925 }";
    assert_near(ground("earth", &["earth/everest/N27E086.hgt"], summit)[2], 8840.0, 0.01);
    let apennines = "geo = { lat = 18.875, lon = -3.625 }";
    assert_near(ground("moon", &["planets/pds4/ldem_4.xml"], apennines)[2], 58.0, 0.01);
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_lut_gives_what_ffmpeg_does() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../shared/data/finishing/Colour_Correct.cube"
    );
    crate::finishing::assert_lut_is_like_ffmpegs(&std::fs::read(path).unwrap(), "lut3d");
}
