//! A thin layer over wgpu, which knows nothing of scenes.

pub mod adapter;
pub mod commands;
pub mod device;
pub mod formats;
pub mod layout;
pub mod pipeline;
pub mod readback;
pub mod shaders;
mod timer;
pub mod uniforms;
