//! Subtitles as an MP4 of 3GPP timed text (TS 26.245), which ffmpeg copies. Its own encoder would take them through
//! ASS, and change their braces and backslashes.

use super::mp4::{HEADER, boxed};
use crate::import::subtitles::Cue;

const TICKS_PER_SECOND: u32 = 1000;

/// A full box's version and flags.
const PLAIN: &[u8] = &[0; 4];
const IDENTITY_MATRIX: [u32; 9] = [1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30];

/// A stretch of time in which the text stays the same.
struct Sample {
    ticks: u32,
    bytes: Vec<u8>,
}

fn words(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

/// They follow one another from 0, so a gap is an empty one, and cues that overlap share one.
fn samples(cues: &[Cue]) -> Vec<Sample> {
    let tick = |seconds: f64| (seconds * f64::from(TICKS_PER_SECOND)).round() as u32;
    let mut changes: Vec<u32> = cues
        .iter()
        .flat_map(|cue| [tick(cue.start), tick(cue.end)])
        .chain([0])
        .collect();
    changes.sort_unstable();
    changes.dedup();
    let mut upcoming = cues.iter().peekable();
    let mut showing: Vec<&Cue> = Vec::new();
    let sample = |span: &[u32]| {
        showing.extend(std::iter::from_fn(|| {
            upcoming.next_if(|cue| tick(cue.start) <= span[0])
        }));
        showing.retain(|cue| tick(cue.end) > span[0]);
        let texts: Vec<&str> = showing
            .iter()
            .take(Cue::MAX_AT_ONCE)
            .map(|cue| cue.text.as_str())
            .collect();
        let text = texts.join("\n");
        let text = &text[..text.floor_char_boundary(u16::MAX.into())];
        Sample {
            ticks: span[1] - span[0],
            bytes: [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat(),
        }
    };
    changes.windows(2).map(sample).collect()
}

/// White text, centred at the bottom.
fn sample_entry() -> Vec<u8> {
    let data_reference: &[u8] = &[0, 0, 0, 0, 0, 0, 0, 1];
    let justification: &[u8] = &[1, 0xff];
    let [display_flags, background, text_box]: [&[u8]; 3] = [&[0; 4], &[0; 4], &[0; 8]];
    // A range of characters, the font's number, its face, its size and its colour.
    let style: &[u8] = &[0, 0, 0, 0, 0, 1, 0, 18, 0xff, 0xff, 0xff, 0xff];
    let fonts = boxed(b"ftab", &[&[0, 1, 0, 1, 10], b"Sans-Serif"]);
    boxed(
        b"tx3g",
        &[
            data_reference,
            display_flags,
            justification,
            background,
            text_box,
            style,
            &fonts,
        ],
    )
}

/// `cues` are in order of start.
pub fn file(cues: &[Cue]) -> Vec<u8> {
    let samples = samples(cues);
    let count = samples.len() as u32;
    let duration: u32 = samples.iter().map(|sample| sample.ticks).sum();
    let times: Vec<u32> = samples.iter().flat_map(|sample| [1, sample.ticks]).collect();
    let sizes: Vec<u32> = samples.iter().map(|sample| sample.bytes.len() as u32).collect();
    let kind = boxed(b"ftyp", &[b"isom", &[0; 4], b"isom"]);
    let media = boxed(
        b"mdat",
        &samples.iter().map(|sample| &sample.bytes[..]).collect::<Vec<_>>(),
    );

    // All the samples are one chunk.
    let table = [
        boxed(b"stsd", &[PLAIN, &words(&[1]), &sample_entry()]),
        boxed(b"stts", &[PLAIN, &words(&[count]), &words(&times)]),
        boxed(b"stsc", &[PLAIN, &words(&[1, 1, count, 1])]),
        boxed(b"stsz", &[PLAIN, &words(&[0, count]), &words(&sizes)]),
        boxed(b"stco", &[PLAIN, &words(&[1, (kind.len() + HEADER) as u32])]),
    ];
    let information = boxed(
        b"minf",
        &[&boxed(b"nmhd", &[PLAIN]), &boxed(b"stbl", &[&table.concat()])],
    );
    let clock = words(&[0, 0, TICKS_PER_SECOND, duration]);
    let handler = boxed(b"hdlr", &[PLAIN, &[0; 4], b"sbtl", &[0; 13]]);
    let description = boxed(
        b"mdia",
        &[&boxed(b"mdhd", &[PLAIN, &clock, &[0; 4]]), &handler, &information],
    );
    let matrix = words(&IDENTITY_MATRIX);
    let track_header = boxed(
        b"tkhd",
        &[PLAIN, &words(&[0, 0, 1, 0, duration]), &[0; 16], &matrix, &[0; 8]],
    );
    let movie_header = boxed(
        b"mvhd",
        &[
            PLAIN,
            &clock,
            &words(&[1 << 16, 0, 0, 0]),
            &matrix,
            &[0; 24],
            &words(&[2]),
        ],
    );
    let index = boxed(
        b"moov",
        &[&movie_header, &boxed(b"trak", &[&track_header, &description])],
    );
    [kind, media, index].concat()
}
