//! `[deliver.NAME]`.

use crate::timeline::{
    Text,
    declare::table,
    values::{FilePath, Scalar},
};

table! {
    /// A version of the film, which `rushes render --deliver NAME` makes. A flag wins over the key of its name.
    pub struct DeliverTable {
        /// The video to make. Without one there are only frames.
        video: Option<FilePath>;
        /// Changes to the timeline, each as `--set` takes it.
        set: Vec<Text>;
        /// The folder for its frames. The default is `output/FILM/NAME`.
        output: Option<FilePath>;
        /// As `--format`.
        format: Option<Text>;
        /// As `--primaries`.
        primaries: Option<Text>;
        /// As `--passes`.
        passes: Vec<Text>;
        /// As `--frames`.
        frames: Option<Scalar>;
        /// As `--shot`.
        shot: Option<Text>;
        /// As `--codec`.
        codec: Option<Text>;
        /// As `--quality`.
        quality: Option<u32>, in 0.0..=100.0;
        /// In place of `[film] loudness`.
        loudness: Option<f64>, in -70.0..=0.0;
    }
}
