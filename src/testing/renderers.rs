//! Renderers that outlive each test, so that few devices are opened and each pipeline is compiled seldom.
//!
//! A renderer holds only caches. So a test that passes alone and fails among the others has found a cache that lets
//! one frame change the next.

use std::sync::Mutex;

use crate::render::Renderer;

/// It grows to the number of tests that render at once.
static IDLE: Mutex<Vec<Renderer>> = Mutex::new(Vec::new());

/// A machine with no adapter fails the test.
pub fn open() -> Renderer {
    Renderer::new(None).unwrap_or_else(|error| panic!("{error}"))
}

/// If `work` panics, its renderer is dropped and not lent again.
pub fn with_pooled<T>(work: impl FnOnce(&mut Renderer) -> T) -> T {
    let idle = IDLE.lock().unwrap().pop();
    let mut renderer = idle.unwrap_or_else(open);
    let result = work(&mut renderer);
    IDLE.lock().unwrap().push(renderer);
    result
}
