//! Point clouds, at 1280×720.

use std::io::Write;

/// A flat spiral of points.
#[divan::bench(args = [50_000, 5_000_000], sample_count = 1, sample_size = 1)]
fn three_frames_of_points(bencher: divan::Bencher<'_, '_>, count: u32) {
    let properties = "property float x\nproperty float y\nproperty float z\n";
    let mut ply =
        format!("ply\nformat binary_little_endian 1.0\nelement vertex {count}\n{properties}end_header\n").into_bytes();
    for point in 0..count {
        let [a, b, c] = [2.0, 3.0, 5.0].map(|prime: f64| (f64::from(point) * prime.sqrt()).fract() as f32);
        let place = glam::Vec2::from_angle(9.0 * a + 1.5 * b) * 3.0 * a;
        ply.extend([place.x, 1.2 + 0.2 * c, place.y].map(f32::to_le_bytes).as_flattened());
    }
    let mut file = tempfile::NamedTempFile::with_suffix(".ply").unwrap();
    file.write_all(&ply).unwrap();
    let timeline = format!(
        "film.duration = 1
        sky.preset = 'earth'
        camera.main = {{ position = [0, 4, 6], look_at = [0, 1, 0] }}
        object.floor = {{ shape = 'plane', size = 100 }}
        object.points = {{ model = {:?}, color_by.field = 'y' }}",
        file.path()
    );
    bencher.bench(|| super::run(&timeline, "render film.toml --frames 0-2"));
}
