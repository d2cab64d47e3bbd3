//! Renderers that outlive each test, so that few devices are opened and each pipeline is compiled seldom.
//!
//! A renderer holds only caches. So a test that passes alone and fails among the others has found a cache that lets
//! one frame change the next.

use std::sync::Mutex;

use clap::ValueEnum;

use crate::render::{DeviceChoice, Renderer, TracerKind};

/// It grows to the number of tests that render at once, for each tracer.
static IDLE: Mutex<Vec<Renderer>> = Mutex::new(Vec::new());

/// For the tests that name none: the CPU's, unless `RUSHES_TEST_TRACER` names another as `--tracer` would.
pub fn usual_tracer() -> TracerKind {
    let name = std::env::var("RUSHES_TEST_TRACER");
    name.map_or(TracerKind::Cpu, |name| TracerKind::from_str(&name, true).unwrap())
}

/// A machine with no adapter fails the test.
pub fn open(tracer: TracerKind) -> Renderer {
    let choice = DeviceChoice {
        adapter: None,
        tracer: Some(tracer),
    };
    Renderer::new(&choice).unwrap_or_else(|error| panic!("{error}"))
}

/// If `work` panics, its renderer is dropped and not lent again.
pub fn with_pooled<T>(tracer: TracerKind, work: impl FnOnce(&mut Renderer) -> T) -> T {
    let is_wanted = |renderer: &mut Renderer| renderer.device_choice().tracer == Some(tracer);
    let idle = IDLE.lock().unwrap().extract_if(.., is_wanted).next();
    let mut renderer = idle.unwrap_or_else(|| open(tracer));
    let result = work(&mut renderer);
    IDLE.lock().unwrap().push(renderer);
    result
}
