//! Parts of timelines, and measurements, that several topics use.

use glam::DVec3;

use super::{Gltf, Studio, times};

/// Ten metres from the origin, where the 64 pixels span 6.4 m.
pub const FRONT_CAMERA: &str = "camera.main = { position = [0, 0, 10], focal_length = 56.25 }\n";

/// The same from above.
pub const TOP_CAMERA: &str = "camera.main = { position = [0, 10, 0], look_at = [0, 0, 0], focal_length = 56.25 }\n";

/// White and purely diffuse.
pub const MATT: &str = "material = { color = [1, 1, 1], specular = 0 }";

/// A bounce-lit room with a window, for which `tests/reference` has a path tracer's picture.
pub const INTERIOR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/scenes/interior.toml");

/// A film whose object `model` is `gltf`, seen from the front.
pub fn showing(gltf: &Gltf, more: &str) -> Studio {
    let studio = Studio::new(&format!("{FRONT_CAMERA}object.model.model = 'model.gltf'\n{more}"));
    studio.write("model.gltf", gltf.text());
    studio
}

/// A film with the coaster `ride`, and a `mast` a metre above its car.
pub fn ride(keys: &str) -> Studio {
    Studio::new(&format!(
        "film.duration = 100
        camera.main.parent = 'ride/seat'
        object.mast = {{ parent = 'ride/car', position = [0, 1, 0] }}\n[coaster.ride]\n{keys}"
    ))
}

pub struct CarPose {
    pub position: DVec3,
    pub up: DVec3,
}

/// The car of a `ride`, `rate` times a second.
pub fn car_poses(studio: &Studio, seconds: f64, rate: f64, overrides: &[&str]) -> Vec<CarPose> {
    let trace = studio.trace(["ride/car", "mast"], times(seconds, rate), overrides);
    trace
        .into_iter()
        .map(|[car, mast]| CarPose {
            position: car,
            up: mast - car,
        })
        .collect()
}

/// How well the toes of the figure `hero` stay planted.
#[derive(Debug, Default)]
pub struct FootSlide {
    /// The farthest that a toe moves during one contact, in metres.
    pub farthest: f64,
    pub contacts: usize,
}

impl FootSlide {
    /// A contact is more than five samples, at 120 a second, within 3 mm of the toe's fifth-percentile height.
    pub fn measure(studio: &Studio, seconds: f64) -> Self {
        let trace = studio.trace(["hero/left_toe", "hero/right_toe"], times(seconds, 120.0), &[]);
        let mut slide = Self::default();
        for side in [0, 1] {
            let path: Vec<DVec3> = trace.iter().map(|toes| toes[side]).collect();
            let mut heights: Vec<f64> = path.iter().map(|toe| toe.y).collect();
            heights.sort_by(f64::total_cmp);
            let is_down = |toe: &DVec3| toe.y < heights[heights.len() / 20] + 0.003;
            for run in path.chunk_by(|a, b| is_down(a) == is_down(b)) {
                if is_down(&run[0]) && run.len() > 5 {
                    slide.contacts += 1;
                    slide.farthest = run
                        .iter()
                        .map(|toe| toe.distance(run[0]))
                        .fold(slide.farthest, f64::max);
                }
            }
        }
        slide
    }
}
