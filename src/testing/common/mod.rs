//! What the tests inside the crate share with those in `tests/program`, which include this folder by its path.
//!
//! So nothing here may name the rest of the crate. Each side gives `Studio` a method `states`, one by loading the film
//! and the other by running `rushes probe`, and `probing` builds on that.

#![allow(dead_code, unused_imports, reason = "each side uses only a part")]
#![allow(
    clippy::disallowed_methods,
    reason = "expected values need not agree to the last bit"
)]

mod assertions;
pub mod fixtures;
mod gltf;
mod picture;
mod probing;
mod scenes;
mod studio;

pub use assertions::*;
pub use gltf::{Gltf, data_uri};
pub use picture::{Layers, Picture};
pub use probing::*;
pub use scenes::*;
pub use studio::Studio;
