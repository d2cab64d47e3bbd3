//! Containers and codecs, and what to tell ffmpeg for each.

use std::path::Path;

use crate::base::{
    error::{Error, Result},
    ffmpeg::Ffmpeg,
    files,
};

const DEFAULT_QUALITY: u8 = 75;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Codec {
    #[value(alias = "avc")]
    H264,
    #[value(alias = "hevc")]
    H265,
    Vp9,
    Av1,
    Prores,
    Gif,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct CodecChoice {
    /// The video's codec [default: h264 in .mp4, vp9 in .webm, prores in .mov]
    #[arg(long, ignore_case = true)]
    codec: Option<Codec>,
    /// From 0 (smallest) to 100 (best) [default: 75]
    #[arg(long, value_parser = clap::value_parser!(u8).range(0..=100))]
    quality: Option<u8>,
}

/// By extension, which is also ffmpeg's name for it: its codecs, the default first, and its sound's encoders.
const CONTAINERS: [(&str, &[Codec], &[&str]); 4] = [
    ("mp4", &[Codec::H264, Codec::H265, Codec::Av1], &["aac"]),
    ("webm", &[Codec::Vp9, Codec::Av1], &["libopus", "libvorbis"]),
    ("mov", &[Codec::Prores, Codec::H264, Codec::H265], &["pcm_s24le"]),
    ("gif", &[Codec::Gif], &[]),
];

impl Codec {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn encoders(self) -> &'static [&'static str] {
        match self {
            Self::H264 => &["libx264"],
            Self::H265 => &["libx265"],
            Self::Vp9 => &["libvpx-vp9"],
            Self::Av1 => &["libaom-av1", "libsvtav1"],
            Self::Prores => &["prores_ks"],
            Self::Gif => &["gif"],
        }
    }

    pub fn keeps_alpha(self) -> bool {
        matches!(self, Self::Vp9 | Self::Prores)
    }

    pub fn needs_even_sides(self) -> bool {
        matches!(self, Self::H264 | Self::H265 | Self::Av1)
    }
}

impl CodecChoice {
    /// The container, the codec and the sound's encoders for a file's name.
    pub fn resolve(&self, video: &Path) -> Result<(&'static str, Codec, &'static [&'static str])> {
        let extension = files::extension(video);
        let Some(&(container, codecs, sound)) = CONTAINERS.iter().find(|(name, ..)| *name == extension) else {
            return Err(Error::input(format!(
                "cannot write {}: a video's name ends in .mp4, .webm, .mov or .gif",
                video.display()
            )));
        };
        match self.codec.unwrap_or(codecs[0]) {
            codec if codecs.contains(&codec) => Ok((container, codec, sound)),
            codec => {
                let names: Vec<String> = codecs.iter().map(|codec| codec.name()).collect();
                Err(Error::input(format!(
                    "a .{container} file cannot hold {}; it takes {}",
                    codec.name(),
                    names.join(" or ")
                )))
            }
        }
    }

    /// The flags that make this choice.
    pub fn arguments(&self) -> Vec<String> {
        let codec = self.codec.iter().map(|codec| format!("--codec={}", codec.name()));
        codec
            .chain(self.quality.iter().map(|quality| format!("--quality={quality}")))
            .collect()
    }
}

pub struct Encoding {
    pub container: &'static str,
    pub codec: Codec,
    quality: u8,
    encoder: &'static str,
    /// `None` if the film is silent, or the container is.
    pub sound_encoder: Option<&'static str>,
}

impl Encoding {
    pub fn new(choice: &CodecChoice, video: &Path, has_sound: bool, ffmpeg: &Ffmpeg) -> Result<Self> {
        let (container, codec, sound_encoders) = choice.resolve(video)?;
        let sound_encoder = (has_sound && !sound_encoders.is_empty())
            .then(|| ffmpeg.first_available(sound_encoders))
            .transpose()?;
        let encoder = ffmpeg.first_available(codec.encoders())?;
        Ok(Self {
            container,
            codec,
            quality: choice.quality.unwrap_or(DEFAULT_QUALITY),
            encoder,
            sound_encoder,
        })
    }

    fn by_quality(&self, worst: f32, best: f32) -> f32 {
        (worst + (best - worst) * f32::from(self.quality) / 100.0).round()
    }

    /// The filter that chooses a GIF's colours.
    pub fn palette_filter(&self) -> Option<String> {
        (self.codec == Codec::Gif).then(|| format!("palettegen=max_colors={}", self.by_quality(16.0, 336.0).min(256.0)))
    }

    /// For full-range RGB frames in. A GIF's palette is the second input.
    pub fn arguments(&self, alpha: bool) -> Vec<String> {
        let (pixels, options) = match self.codec {
            Codec::H264 => ("yuv420p", format!("-crf {}", self.by_quality(40.0, 8.0))),
            // Apple's players want the hvc1 tag.
            Codec::H265 => (
                "yuv420p",
                format!(
                    "-crf {} -tag:v hvc1 -x265-params log-level=error",
                    self.by_quality(42.0, 10.0)
                ),
            ),
            Codec::Vp9 => (
                if alpha { "yuva420p" } else { "yuv420p" },
                format!("-crf {} -b:v 0 -row-mt 1 -cpu-used 2", self.by_quality(56.0, 8.0)),
            ),
            Codec::Av1 if self.encoder == "libsvtav1" => ("yuv420p", format!("-crf {}", self.by_quality(58.0, 10.0))),
            Codec::Av1 => (
                "yuv420p",
                format!("-crf {} -b:v 0 -row-mt 1 -cpu-used 6", self.by_quality(58.0, 10.0)),
            ),
            // 4444 or 4444 XQ with alpha. Without it Proxy, LT, 422 or 422 HQ.
            Codec::Prores if alpha => (
                "yuva444p10le",
                format!("-profile:v {}", if self.quality > 90 { 5 } else { 4 }),
            ),
            Codec::Prores => ("yuv422p10le", format!("-profile:v {}", (self.quality / 25).min(3))),
            Codec::Gif => ("", String::new()),
        };
        let picture = match self.codec {
            // An ordered dither stays still from frame to frame.
            Codec::Gif => "-lavfi [0][1]paletteuse=dither=bayer:bayer_scale=4".into(),
            // Left alone, ffmpeg converts with BT.601's matrix and tags nothing.
            _ => format!(
                "-vf scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd+full_chroma_int,format={pixels},setsar=1,\
                 setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709 \
                 -color_range tv -colorspace bt709 -color_primaries bt709 -color_trc bt709"
            ),
        };
        let sound = match self.sound_encoder {
            Some(encoder) if encoder.starts_with("pcm") => format!("-c:a {encoder}"),
            Some(encoder) => format!("-c:a {encoder} -b:a 192k"),
            None => String::new(),
        };
        let flags = if matches!(self.container, "mp4" | "mov") {
            "-movflags +faststart+write_colr"
        } else {
            ""
        };
        let all = format!(
            "{picture} -c:v {} {options} {sound} {flags} -f {}",
            self.encoder, self.container
        );
        all.split_whitespace().map(String::from).collect()
    }
}
