//! A thin layer over wgpu, which knows nothing of scenes.

pub mod adapter;
pub mod arena;
pub mod commands;
pub mod device;
pub mod formats;
pub mod kernels;
pub mod layout;
pub mod pipeline;
mod pool;
pub mod readback;
pub mod shaders;
mod timer;
pub mod tracer;
pub mod uniforms;
