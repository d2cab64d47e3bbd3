//! Values over time: keys, the two clocks, frame rates, noise, and a model's skeleton and clips.

pub mod clip;
pub mod clock;
mod cubic_spline;
pub mod cue;
pub mod fade;
pub mod foot_lock;
pub mod frame_rate;
pub mod humanoid;
pub mod ik;
pub mod integral;
pub mod keys;
pub mod noise;
pub mod playback;
pub mod proportional;
pub mod retarget;
pub mod root_motion;
pub mod skeleton;
#[cfg(test)]
mod tests;
pub mod transform;
