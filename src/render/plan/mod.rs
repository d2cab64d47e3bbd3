//! Decides on the CPU what one sample draws: its views, what each sees, at which LOD, and where its shadow maps lie.

pub mod batches;
mod cascades;
pub mod culling;
pub mod drawables;
pub mod droplets;
pub mod features;
pub mod gathers;
pub mod indirect_buffer;
pub mod lamps;
pub mod light_groups;
pub mod lighting_uniforms;
pub mod motion_plan;
pub mod pane_mesh;
pub mod sample_plan;
pub mod shadow_map;
mod skinned_vertices;
pub mod splats;
pub mod sprites;
pub mod sun;
pub mod view_plan;
pub mod view_uniforms;
pub mod views;
