//! What every layer may use: errors, digests, files, pictures and the ffmpeg launcher.

pub mod atomic_file;
pub mod cache;
pub mod color;
pub mod console;
pub mod contained;
pub mod csv_text;
pub mod derived_cache;
pub mod diagnostic;
pub mod digest;
pub mod error;
pub mod escaped_text;
pub mod ffmpeg;
pub mod files;
pub mod ownership;
pub mod picture;
pub mod profile;
pub mod recent;

/// The release, and a digest of the source that it was built from.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("RUSHES_BUILD"));
