//! Videos, checked by decoding them.

use serde_json::Value;

use crate::{fixtures::wav, resume::busy, studio::*};

/// In a frame of the default size.
const PIXELS: usize = 64 * 64;
const MIDDLE_PIXEL: usize = 32 * 64 + 32;

/// What ffprobe says of a stream: `v` for the picture.
pub fn stream(studio: &Studio, file: &str, which: &str) -> Value {
    let mut probe = studio.program("ffprobe");
    probe.args([
        "-v",
        "error",
        "-count_frames",
        "-show_streams",
        "-of",
        "json",
        "-select_streams",
        which,
        &format!("file:{file}"),
    ]);
    Run::of(&mut probe).json()["streams"][0].clone()
}

pub fn decode(studio: &Studio, file: &str, input_flags: &str, output_flags: &str) -> Vec<u8> {
    let mut ffmpeg = studio.program("ffmpeg");
    let output = ffmpeg
        .args(input_flags.split_whitespace())
        .args(["-i", &format!("file:{file}")])
        .args(output_flags.split_whitespace())
        .arg("-")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The left channel, at 48 kHz.
pub fn sound(studio: &Studio, file: &str) -> Vec<f32> {
    decode(studio, file, "", "-f f32le -ar 48000")
        .chunks(8)
        .map(|pair| bytemuck::pod_read_unaligned(&pair[..4]))
        .collect()
}

fn first_click(sound: &[f32]) -> f64 {
    sound
        .iter()
        .position(|sample| sample.abs() > 0.3)
        .expect("there is a click") as f64
        / 48_000.0
}

fn click() -> Vec<u8> {
    wav(44_100, 1, 0.01, |time| 0.9 * (time * 6283.0).cos())
}

#[test]
fn colours_are_bt709_in_limited_range_and_tagged_so() {
    let studio = Studio::new("camera.main = {}\nfilm.duration = 0.1");
    for (color, expected) in [("#ff0000", [63, 102, 240]), ("#808080", [126, 128, 128])] {
        for (file, codec, name) in [
            ("a.mp4", "", "h264"),
            ("b.mp4", "--codec h265", "hevc"),
            ("c.webm", "", "vp9"),
            ("d.webm", "--codec av1", "av1"),
            ("e.MOV", "", "prores"),
        ] {
            studio.render(&format!("--set sky.color={color} --video {file} {codec}"));
            let planes = decode(&studio, file, "", "-frames:v 1 -pix_fmt yuv444p -f rawvideo");
            for (plane, level) in expected.into_iter().enumerate() {
                assert_near(planes[plane * PIXELS + MIDDLE_PIXEL], level.into(), 2.0);
            }
            let tags = stream(&studio, file, "v");
            let found = [
                "codec_name",
                "color_space",
                "color_primaries",
                "color_transfer",
                "color_range",
                "nb_read_frames",
            ]
            .map(|key| tags[key].as_str().unwrap_or_default());
            assert_eq!(found, [name, "bt709", "bt709", "bt709", "tv", "3"]);
        }
    }
    for _ in 0..2 {
        studio.render("--set sky.color=#3060c0 --video f.gif");
    }
    assert_eq!(
        decode(&studio, "f.gif", "", "-pix_fmt rgb24 -f rawvideo")[..3],
        [0x30, 0x60, 0xc0]
    );
    assert_eq!(stream(&studio, "f.gif", "v")["nb_read_frames"], "3");
}

#[test]
fn a_gif_keeps_the_colours_of_its_first_frame_and_of_its_last() {
    let studio = Studio::new(
        "camera.main = {}\nfilm = { duration = 0.5, fps = 10 }
        sky.color = [{ t = 0, v = '#3060c0', ease = 'step' }, { t = 0.35, v = '#c08010' }]",
    );
    studio.render("--video f.gif");
    let frames = decode(&studio, "f.gif", "", "-pix_fmt rgb24 -f rawvideo");
    assert_eq!(
        [&frames[..3], &frames[frames.len() - 3..]],
        [[0x30, 0x60, 0xc0], [0xc0, 0x80, 0x10]]
    );
}

#[test]
fn an_odd_side_is_padded_with_a_note_and_no_dark_edge() {
    let studio = Studio::new("camera.main = {}\nfilm.duration = 0.1\nsky.color = '#808080'");
    studio
        .run("render film.toml --size 853x480 --draft --video odd.mp4")
        .ends(0, &["padded to 854x480"]);
    let luma = decode(&studio, "odd.mp4", "", "-frames:v 1 -f rawvideo");
    assert_eq!(luma.len(), 854 * 480 * 3 / 2);
    assert_near(luma[853], 126.0, 2.0);
}

#[test]
fn alpha_survives_in_prores_4444_and_vp9() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}film.duration = 0.1\nrender.transparent = true\nobject.a = {{ shape = 'box', size = 2 }}"
    ));
    for (file, decoder) in [("a.mov", ""), ("a.webm", "-c:v libvpx-vp9")] {
        studio.render(&format!("--format png16 --video {file}"));
        let rgba = decode(&studio, file, decoder, "-frames:v 1 -pix_fmt rgba -f rawvideo");
        assert!(rgba[3] < 2 && rgba[4 * MIDDLE_PIXEL + 3] > 253, "{file}");
    }
    assert_eq!(stream(&studio, "a.mov", "v")["profile"], "4444");
    studio.run("encode output/film -o a.mp4").ends(0, &["no alpha"]);
}

#[test]
fn exr_frames_give_the_same_video_as_png_ones_and_quality_counts() {
    let studio = busy();
    let flags =
        "--set render.tonemap=agx --set render.bloom=0.1 --set 'title=[{ text = \"Hi\", size = 0.4, shadow = 1 }]'";
    for format in ["png", "exr"] {
        studio.render(&format!("-o {format} --format {format} {flags}"));
        studio.run(&format!("encode {format} -o {format}.mp4")).ok();
    }
    assert!(studio.read("png.mp4") == studio.read("exr.mp4"));
    studio.run("encode png -o small.mp4 --quality 10").ok();
    assert!(studio.read("small.mp4").len() < studio.read("png.mp4").len());
}

#[test]
fn encode_takes_the_films_frames_and_not_an_earlier_cuts() {
    let studio = busy();
    studio.render("-o out");
    studio.render("-o out --set film.duration=0.7");
    studio.run("encode out -o film.mp4").ok();
    assert_eq!(stream(&studio, "film.mp4", "v")["nb_read_frames"], "7");
    studio.render("-o part --shot b");
    studio.run("encode part -o film.mp4").ends(2, &["frames 0-5", "--shot"]);
    assert_eq!(stream(&studio, "film.mp4", "v")["nb_read_frames"], "7");
    studio.run("encode part -o film.mp4 --shot b").ok();
    assert_eq!(stream(&studio, "film.mp4", "v")["nb_read_frames"], "4");
}

#[test]
fn sounds_mix_with_start_end_gain_loop_and_fade_from_the_folder_alone() {
    let studio = Studio::new(
        "camera.main = {}\nfilm = { fps = 2, duration = 6 }
        audio = [
            { file = 'level.wav', start = 1, end = 4, loop = true, fade = 1, gain = 0.5 },
            { file = 'ramp.wav', start = -0.5 },
            { file = 'level.wav', start = 4.5, loop = true, \
                gain = [{ t = 5, v = 0, ease = 'linear' }, { t = 6, v = 2 }] },
        ]",
    );
    studio
        .write("level.wav", wav(48_000, 1, 0.3, |_| 0.4))
        .write("ramp.wav", wav(22_050, 2, 1.0, |time| time))
        .render("-o out");
    for name in ["level.wav", "ramp.wav", "film.toml"] {
        std::fs::remove_file(studio.path(name)).unwrap();
    }
    std::fs::rename(studio.path("out"), studio.path("moved")).unwrap();
    studio.run("encode moved -o film.mov").ok();
    let mix = sound(&studio, "film.mov");
    assert_eq!(mix.len(), 6 * 48_000);
    for (time, expected) in [
        (0.25, 0.75),
        (0.75, 0.0),
        (1.5, 0.1),
        (2.5, 0.2),
        (3.75, 0.05),
        (4.2, 0.0),
        (5.5, 0.4),
    ] {
        assert_near(mix[(time * 48_000.0) as usize], expected, 0.002);
    }
}

#[test]
fn sound_stays_in_step_for_a_shot_or_a_range() {
    let studio = Studio::new(
        "camera.main = {}
        film = { fps = 10, duration = 3 }
        shot = [{}, { name = 'b', start = 1 }]
        audio = [{ file = 'click.wav', start = 2.25 }]",
    );
    studio.write("click.wav", click());
    for (flags, file, expected) in [("--shot b", "a.mp4", 1.25), ("--frames 0-4,20-29", "a.webm", 0.75)] {
        studio.render(&format!("--draft {flags} --video {file}"));
        assert_near(first_click(&sound(&studio, file)), expected, 0.01);
    }
}

#[test]
#[ignore = "slow: 17,983 frames"]
fn slow_a_click_after_ten_minutes_at_29_97_is_on_time() {
    let studio = Studio::new(
        "camera.main = {}
        film = { fps = 29.97, duration = 600 }
        sky.color = [0, 0, 0]
        audio = [{ file = 'click.wav', start = 590 }]",
    );
    studio
        .write("click.wav", click())
        .render("--size 16x16 --draft --video long.mp4");
    assert_near(first_click(&sound(&studio, "long.mp4")), 590.0, 0.002);
    let picture = stream(&studio, "long.mp4", "v");
    assert_eq!(
        [&picture["nb_read_frames"], &picture["avg_frame_rate"]],
        ["17983", "30000/1001"]
    );
}

pub const AWKWARD: &str = "-a b'c\"d %05d $(touch x) `touch x` {{Param.X}} é:;";

#[test]
#[cfg(unix)]
fn awkward_names_stay_names() {
    let studio = Studio::new("camera.main = {}\nfilm.duration = 0.2");
    studio.write(&format!("{AWKWARD}.wav"), click());
    let audio = format!("--set=audio=[{{ file = '''{AWKWARD}.wav''' }}]");
    Run::of(studio.command("render film.toml").args([
        audio,
        format!("--output={AWKWARD}"),
        format!("--video={AWKWARD}.mp4"),
    ]))
    .ok();
    assert_eq!(stream(&studio, &format!("{AWKWARD}.mp4"), "v")["nb_read_frames"], "5");
    assert!(first_click(&sound(&studio, &format!("{AWKWARD}.mp4"))) < 0.01);
    assert!(!studio.path("x").exists());
}

#[test]
fn every_track_of_a_multichannel_wav_is_heard() {
    let studio = Studio::new("camera.main = {}\nfilm.duration = 0.25\naudio = [{ file = 'poly.wav' }]");
    for (channels, heard) in [(3, 2), (6, 3), (10, 0), (10, 9)] {
        let mut file = wav(48_000, channels, 0.25, |_| 0.6);
        let samples = file[44..].chunks_mut(2).zip((0..channels).cycle());
        samples
            .filter(|(_, channel)| *channel != heard)
            .for_each(|(sample, _)| sample.fill(0));
        studio.write("poly.wav", file).render("--video film.mov");
        assert_near(
            sound(&studio, "film.mov")[6000],
            0.6 / f64::from(channels).sqrt(),
            0.002,
        );
    }
}
