//! The manual and the examples stay true to the program.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{fixtures, studio::*};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The files directly inside one of the project's folders.
fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(ROOT).join(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.is_file()).collect()
}

/// Each TOML block of a page. One that starts with `# continued` is joined to the one before it.
fn examples_in(page: &str) -> Vec<String> {
    let mut examples: Vec<String> = Vec::new();
    for rest in page.split("```toml\n").skip(1) {
        let block = rest.split("```").next().unwrap();
        let mut example = String::new();
        if block.starts_with("# continued") {
            example = examples.last().cloned().unwrap_or_default();
        }
        examples.push(example + block);
    }
    examples
}

const ROUTE: &str = r#"{"type": "Feature", "properties": {"Flight": 25},
    "geometry": {"type": "LineString", "coordinates": [[77.4425, 18.4508], [77.4306, 18.4548]]}}"#;

const STAGE: &str = r#"#usda 1.0
def Mesh "Spoiler" (variantSets = ["paint", "size"]) {
    variantSet "paint" = { "red" {} }
    variantSet "size" = { "large" {} }
    float xformOp:rotateX.timeSamples = { 0: 0, 9: 9 }
    uniform token[] xformOpOrder = ["xformOp:rotateX"]
}"#;

/// Four level samples.
fn on_mars() -> Vec<u8> {
    let projection = "OBJECT = IMAGE_MAP_PROJECTION\nMAP_PROJECTION_TYPE = EQUIRECTANGULAR\nA_AXIS_RADIUS = 3396.19
        MAP_SCALE = 0.001\nLINE_PROJECTION_OFFSET = 0\nSAMPLE_PROJECTION_OFFSET = 0\nEND_OBJECT\n";
    fixtures::pds3(
        [2, 2],
        "SAMPLE_TYPE = UNSIGNED_INTEGER\nSAMPLE_BITS = 8\n",
        projection,
        &[1; 4],
    )
}

/// With stand-ins for the files that a reader would download.
fn studio_for(example: &str) -> Studio {
    let studio = Studio::empty();
    studio.write("film.toml", example);
    for name in example.split('"') {
        if name.ends_with(".IMG") || name.ends_with(".JP2") {
            studio.write(&name.replace('*', "A"), on_mars());
        } else if name.ends_with(".jpg") {
            studio.write(name, fixtures::png(4, 2, |_, _| [200, 100, 50, 255]));
        } else if name.ends_with(".geojson") {
            studio.write(name, ROUTE);
        } else if name.ends_with("####.png") {
            studio.write(&name.replace('#', "0"), fixtures::png(1, 1, |_, _| [255; 4]));
        } else if name.ends_with(".npy") {
            let kind = "[('position', '<f4', (3,)), ('velocity', '<f4', (3,))]";
            studio.write(&name.replace('#', "0"), fixtures::npy(kind, "(1,)", &[0.0; 6]));
        } else if name.ends_with(".toml") {
            studio.write(name, "film.duration = 99\ncamera.main = {}");
        } else if name.ends_with(".cube") {
            studio.write(name, "LUT_1D_SIZE 2\n0 0 0\n1 1 1");
        } else if name.ends_with(".svg") || name.ends_with(".srt") {
            let own = if name.ends_with(".svg") {
                "logo.svg"
            } else {
                "mission.srt"
            };
            studio.write(name, fs::read(Path::new(ROOT).join("assets").join(own)).unwrap());
        } else if name.ends_with(".usda") {
            studio.write(name, STAGE);
        } else if name.ends_with(".bvh") {
            studio.write(name, fixtures::capture(fixtures::USUAL_JOINTS));
        }
    }
    studio
}

#[test]
fn every_example_film_checks_with_no_warning() {
    for film in files_in("timelines") {
        assert_eq!(Run::of(Studio::empty().command("check").arg(film)).ok().err, "");
    }
}

#[test]
fn every_timeline_in_the_manual_checks() {
    let mut pages = files_in("docs");
    // Its examples are suites, and not timelines.
    pages.retain(|page| !page.ends_with("golden-tests.md"));
    pages.push(Path::new(ROOT).join("README.md"));
    let mut examples = Vec::new();
    for page in pages {
        examples.extend(examples_in(&fs::read_to_string(page).unwrap()));
    }
    assert!(!examples.is_empty());
    for example in &examples {
        // A fragment is given what every film needs.
        let flags = if example.contains("duration") {
            ""
        } else {
            "--set film.duration=9 --set camera.main={}"
        };
        let run = studio_for(example).run(&format!("check film.toml {flags}"));
        assert_eq!(run.ok().err, "", "{example}");
    }
}

#[test]
fn every_template_checks_with_no_warning() {
    let studio = Studio::empty();
    for template in ["flyover", "product", "character", "data"] {
        studio.run(&format!("new {template} --template {template}")).ok();
        assert_eq!(studio.run(&format!("check {template}/film.toml")).ok().err, "");
    }
}
