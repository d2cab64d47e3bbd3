//! `[[audio]]`.

use super::SECONDS;
use crate::{
    anim::keys::Keys,
    timeline::{
        Text,
        declare::table,
        values::{FilePath, Time},
    },
};

table! {
    /// A sound to mix into the video. Keys here are on film time.
    pub struct AudioTable on Film {
        /// Anything that ffmpeg decodes, such as WAV, FLAC, MP3 or Ogg.
        file: FilePath;
        /// The film time of its first sample. A negative one skips that much of it.
        start: Time = "0";
        /// The film time at which it stops. The default is its own end or the film's, whichever comes first.
        end: Option<Time>;
        /// The name of the one shot in which it is heard. It is crossfaded with that shot's dissolves.
        shot: Option<Text>;
        /// Multiplies its amplitude: 0.5 is 6 dB quieter.
        gain: Keys<f64> = "1", in 0.0..=1000.0;
        /// Whether it repeats until `end`.
        r#loop: bool = "false";
        /// Seconds over which it fades in, and out.
        fade: f64 = "0", in SECONDS;
        /// Replaces `fade` at the start.
        fade_in: Option<f64>, in SECONDS;
        /// Replaces `fade` at the end.
        fade_out: Option<f64>, in SECONDS;
    }
}
