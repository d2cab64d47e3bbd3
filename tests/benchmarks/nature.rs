//! Clouds, forests, particles and rigid bodies. Frames are at 1280×720.

const SCENES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/scenes");

/// With 1 and with 3 frames, whose difference is the cost of two later ones.
#[divan::bench(consts = [1, 3], sample_count = 1, sample_size = 1)]
fn frames_of_a_valley_under_a_keyed_sun<const COUNT: u32>() {
    let timeline = format!(
        "include = ['{SCENES}/forest.toml']
        light.sun.elevation = [{{ t = 0, v = 32 }}, {{ t = 1, v = 20 }}]"
    );
    super::run(&timeline, &format!("render film.toml --frames 1-{COUNT}"));
}

#[divan::bench(args = [0, 100_000], sample_count = 1, sample_size = 1)]
fn three_frames_with_particles(count: u32) {
    let timeline = format!(
        "include = ['{SCENES}/presets.toml']
        emitter.dust = {{ position = [0, 0.5, 1], lifetime = 2.5, start = -3, rate = {} }}",
        count / 2
    );
    super::run(&timeline, "render film.toml --frames 0-2");
}

/// Five layers fall into one heap.
#[divan::bench(sample_count = 1, sample_size = 1)]
fn four_scene_seconds_of_2000_bodies() {
    let mut timeline =
        "film.duration = 5\ncamera.main = {}\nobject.floor = { shape = 'plane', size = 200 }\n".to_owned();
    for layer in 1..=5 {
        timeline += &format!(
            "object.layer{layer} = {{ shape = 'box', size = 0.5, position = [0, {layer}, 0], rotation = [20, 0, 30], body = {{}}, \
                grid = {{ count = [20, 20], spacing = [0.9, 0.9], turn = 90, seed = {layer} }} }}\n"
        );
    }
    super::run(
        &timeline,
        "probe film.toml --time 4 --node tag --set object.tag={shape='box',body={}}",
    );
}
