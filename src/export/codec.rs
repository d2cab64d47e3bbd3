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
    pub codec: Option<Codec>,
    /// From 0 (smallest) to 100 (best) [default: 75]
    #[arg(long, value_parser = clap::value_parser!(u8).range(0..=100))]
    pub quality: Option<u8>,
}

#[derive(Clone, Copy)]
pub enum SubtitleFormat {
    WebVtt,
    TimedText,
}

pub struct Container {
    /// The file's extension, which is also ffmpeg's name for the format.
    name: &'static str,
    /// The default comes first.
    codecs: &'static [Codec],
    /// In order of preference. With none, the container is silent.
    sound_encoders: &'static [&'static str],
}

const CONTAINERS: &[Container] = &[
    Container {
        name: "mp4",
        codecs: &[Codec::H264, Codec::H265, Codec::Av1],
        sound_encoders: &["aac"],
    },
    Container {
        name: "webm",
        codecs: &[Codec::Vp9, Codec::Av1],
        sound_encoders: &["libopus", "libvorbis"],
    },
    Container {
        name: "mov",
        codecs: &[Codec::Prores, Codec::H264, Codec::H265],
        sound_encoders: &["pcm_s24le"],
    },
    Container {
        name: "gif",
        codecs: &[Codec::Gif],
        sound_encoders: &[],
    },
];

impl Codec {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Ffmpeg's encoders for it, in order of preference.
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

    /// These are encoded as 4:2:0, with one chroma sample for each 2×2 pixels.
    pub fn needs_even_sides(self) -> bool {
        matches!(self, Self::H264 | Self::H265 | Self::Av1)
    }
}

impl CodecChoice {
    /// The container that a file's name calls for, and the codec to put in it.
    pub fn resolve(&self, video: &Path) -> Result<(&'static Container, Codec)> {
        let extension = files::extension(video);
        let Some(container) = CONTAINERS.iter().find(|container| container.name == extension) else {
            return Err(Error::input(format!(
                "cannot write {}: a video's name ends in .mp4, .webm, .mov or .gif",
                video.display()
            )));
        };
        let codec = self.codec.unwrap_or(container.codecs[0]);
        if !container.codecs.contains(&codec) {
            let names: Vec<String> = container.codecs.iter().map(|codec| codec.name()).collect();
            return Err(Error::input(format!(
                "a .{} file cannot hold {}; it takes {}",
                container.name,
                codec.name(),
                names.join(" or ")
            )));
        }
        Ok((container, codec))
    }

    /// The flags that make this choice.
    pub fn arguments(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if let Some(codec) = self.codec {
            flags.push(format!("--codec={}", codec.name()));
        }
        if let Some(quality) = self.quality {
            flags.push(format!("--quality={quality}"));
        }
        flags
    }
}

/// A choice of codec, matched to the encoders that this machine's ffmpeg has.
pub struct Encoding {
    container: &'static Container,
    pub codec: Codec,
    quality: u8,
    encoder: &'static str,
    /// `None` if the film is silent, or the container is.
    pub sound_encoder: Option<&'static str>,
}

impl Encoding {
    pub fn new(choice: &CodecChoice, video: &Path, has_sound: bool, ffmpeg: &Ffmpeg) -> Result<Self> {
        let (container, codec) = choice.resolve(video)?;
        let sound_encoder = if has_sound && !container.sound_encoders.is_empty() {
            Some(ffmpeg.first_available(container.sound_encoders)?)
        } else {
            None
        };
        Ok(Self {
            container,
            codec,
            quality: choice.quality.unwrap_or(DEFAULT_QUALITY),
            encoder: ffmpeg.first_available(codec.encoders())?,
            sound_encoder,
        })
    }

    /// WebM is a kind of it.
    pub fn is_matroska(&self) -> bool {
        self.container.name == "webm"
    }

    /// `None` if the container has no subtitles.
    pub fn subtitle_format(&self) -> Option<SubtitleFormat> {
        let format = if self.is_matroska() {
            SubtitleFormat::WebVtt
        } else {
            SubtitleFormat::TimedText
        };
        (self.codec != Codec::Gif).then_some(format)
    }

    /// Maps the quality onto an encoder's own scale, as a whole number. Each scale's ends are chosen by eye.
    fn by_quality(&self, worst: f32, best: f32) -> f32 {
        (worst + (best - worst) * f32::from(self.quality) / 100.0).round()
    }

    /// The filter that chooses a GIF's colours, or `None` for a codec with no palette.
    pub fn palette_filter(&self) -> Option<String> {
        if self.codec != Codec::Gif {
            return None;
        }
        // With 336 at the top, the default quality reaches all the 256 colours that a GIF can have.
        let colors = self.by_quality(16.0, 336.0).min(256.0);
        Some(format!("palettegen=max_colors={colors}"))
    }

    /// Ffmpeg's output options, for full-range RGB frames as its first input. A GIF's palette is the second.
    pub fn arguments(&self, alpha: bool) -> Vec<String> {
        let groups = [
            self.filter_options(alpha),
            format!("-c:v {}", self.encoder),
            self.encoder_options(alpha),
            self.sound_options(),
            self.container_options(),
        ];
        // No option holds a user's words, so none has a space within it.
        groups
            .iter()
            .flat_map(|group| group.split_whitespace())
            .map(String::from)
            .collect()
    }

    /// How RGB becomes the encoder's pixel format.
    fn filter_options(&self, alpha: bool) -> String {
        let pixel_format = match self.codec {
            // An ordered dither stays still from frame to frame.
            Codec::Gif => return "-lavfi [0][1]paletteuse=dither=bayer:bayer_scale=4".into(),
            Codec::Prores if alpha => "yuva444p10le",
            Codec::Prores => "yuv422p10le",
            Codec::Vp9 if alpha => "yuva420p",
            Codec::H264 | Codec::H265 | Codec::Vp9 | Codec::Av1 => "yuv420p",
        };
        // Left alone, ffmpeg converts with BT.601's matrix and tags nothing.
        format!(
            "-vf scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd+full_chroma_int,\
             format={pixel_format},setsar=1,\
             setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709 \
             -color_range tv -colorspace bt709 -color_primaries bt709 -color_trc bt709"
        )
    }

    fn encoder_options(&self, alpha: bool) -> String {
        let crf = |worst, best| format!("-crf {}", self.by_quality(worst, best));
        match self.codec {
            Codec::H264 => crf(40.0, 8.0),
            // Apple's players want the hvc1 tag.
            Codec::H265 => crf(42.0, 10.0) + " -tag:v hvc1 -x265-params log-level=error",
            // libvpx and libaom keep a constant quality only with a bit rate of 0.
            Codec::Vp9 => crf(56.0, 8.0) + " -b:v 0 -row-mt 1 -cpu-used 2",
            Codec::Av1 if self.encoder == "libsvtav1" => crf(58.0, 10.0),
            Codec::Av1 => crf(58.0, 10.0) + " -b:v 0 -row-mt 1 -cpu-used 6",
            Codec::Prores => format!("-profile:v {}", self.prores_profile(alpha)),
            Codec::Gif => String::new(),
        }
    }

    fn prores_profile(&self, alpha: bool) -> u8 {
        // Profiles 0 to 2 are Proxy, LT and 422. Only the 4444 ones have alpha.
        const PROFILE_422_HQ: u8 = 3;
        const PROFILE_4444: u8 = 4;
        const PROFILE_4444_XQ: u8 = 5;
        if !alpha {
            (self.quality / 25).min(PROFILE_422_HQ)
        } else if self.quality > 90 {
            PROFILE_4444_XQ
        } else {
            PROFILE_4444
        }
    }

    fn sound_options(&self) -> String {
        match self.sound_encoder {
            Some(encoder) if encoder.starts_with("pcm") => format!("-c:a {encoder}"),
            Some(encoder) => format!("-c:a {encoder} -b:a 192k"),
            None => String::new(),
        }
    }

    fn container_options(&self) -> String {
        match self.container.name {
            // The index goes first, so that the video plays while it downloads, and the colour tags get their atom.
            name @ ("mp4" | "mov") => format!("-movflags +faststart+write_colr -f {name}"),
            name => format!("-f {name}"),
        }
    }
}
