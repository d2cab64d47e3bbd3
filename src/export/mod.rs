//! Everything that leaves the program: frame files and their folder, video, and jobs for a farm.

pub mod codec;
mod cryptomatte;
pub mod exposing;
pub mod exr_file;
pub mod farm;
pub mod folder;
pub mod frame;
pub mod frame_file;
pub mod gltf;
pub mod job;
pub mod manifest;
pub mod mix;
pub mod overwriting;
mod reuse;
pub mod selection;
pub mod stamp;
pub mod stats;
mod stitch;
mod stored_grade;
pub mod video;
