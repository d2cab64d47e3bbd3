//! Frames of a descent to Louth Crater, beside the benchmark's own flat shot of it. They need `../shared`.

const SHARED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared");

/// With 1 and with 3 frames, whose difference is the cost of two later ones.
#[divan::bench(consts = [1, 3], sample_count = 1, sample_size = 1)]
fn frames_of_flat_louth<const COUNT: u32>() {
    let timeline = format!("include = ['{SHARED}/bench/louth.toml']");
    super::run(&timeline, &format!("render film.toml --frames 24-{}", 23 + COUNT));
}

/// The camera falls by a power of ten in each 100 frames, from 20,000 km.
#[divan::bench(args = [0, 100, 200, 300, 400, 500, 600, 700], consts = [1, 3], sample_count = 1, sample_size = 1)]
fn frames_of_a_descent_from<const COUNT: u32>(first: u32) {
    let timeline = format!(
        "film = {{ duration = 30, fps = 25, size = [1280, 720] }}
        planet.body = 'mars'
        light.sun = {{ kind = 'sun', azimuth = 50, elevation = 15 }}
        object.site.above = 'mars'
        [terrain.mars]
        heights = ['{SHARED}/data/terrain/mola/megt90n000cb.lbl', '{SHARED}/data/terrain/hirise_louth/louth_1m.tif']
        image = {{ file = '{SHARED}/data/planets/colour/mars.jpg', bounds = [-180, -90, 180, 90] }}
        detail = 1
        [camera.main]
        look_at = 'site'
        orbit = {{ elevation = 30, radius = [{{ t = 0, v = 2e7, ease = 'linear' }}, {{ t = 28, v = 2 }}] }}"
    );
    super::run(
        &timeline,
        &format!("render film.toml --frames {first}-{}", first + COUNT - 1),
    );
}
