//! The file that `--stats` writes.

use std::path::Path;

use serde_json::{Value, json};

use super::job::FrameStats;
use crate::base::{
    error::Result,
    ownership::{self, SIGNATURE},
};

pub fn claim(path: &Path) -> Result<()> {
    ownership::claim(path, is_unsealed_stats)
}

pub fn write(path: &Path, adapter: &str, load_seconds: f64, frames: &[FrameStats]) -> Result<()> {
    let stats = json!({
        "generator": SIGNATURE,
        "checksum": ownership::blank_checksum(),
        "adapter": adapter,
        "load_s": load_seconds,
        "frames": frames,
    });
    ownership::replace(path, &ownership::sealed_text(format!("{stats:#}\n")), is_unsealed_stats)
}

/// Whether it has just the first release's fields, in its layout.
fn is_unsealed_stats(path: &Path) -> bool {
    let bytes = ownership::contents(path);
    let Ok(Value::Object(fields)) = serde_json::from_slice(&bytes) else {
        return false;
    };
    let has_our_fields = fields.keys().eq(["generator", "adapter", "load_s", "frames"]);
    has_our_fields && format!("{:#}\n", Value::Object(fields)).as_bytes() == bytes
}
