//! Grades, cuts, subtitles, sound and deliverables, as files. Ffmpeg and ffprobe are the oracles.

use crate::{
    fixtures::{png, wav},
    studio::*,
    video::{decode, sound, stream},
};

const CARD: &str = "film = { fps = 4, size = [64, 32] }\nrender.samples = 1\nsky.color = [0.2, 0.4, 0.6]
    camera.main.position = [{ t = 0, v = [0, 0, 5] }, { t = 1, v = [1, 0, 5] }]
    object.card = { shape = 'box', material = { unlit = true, color = [0.9, 0.1, 0] } }\n";

/// A warped cube of 5 entries a side.
fn cube() -> String {
    let entry = |index: u32| {
        let [red, green, blue] = [1, 5, 25].map(|stride| f64::from(index / stride % 5) / 4.0);
        format!("{} {} {}\n", red * green, green.sqrt(), (blue + red * red) / 2.0)
    };
    format!(
        "# made for a test\r\nTITLE \"warp\"\nLUT_3D_SIZE 5\n\n{}",
        (0..125).map(entry).collect::<String>()
    )
}

/// Grades a picture of many colours, as ffmpeg's `filter` does with the same file.
pub fn assert_lut_is_like_ffmpegs(lut: &[u8], filter: &str) {
    let studio = Studio::new("camera.main.plate = 'colours.png'\ngrade.lut = 'look.cube'");
    studio.write("look.cube", lut).write(
        "colours.png",
        png(64, 64, |x, y| [4 * x as u8, 4 * y as u8, (x * y * 7) as u8, 255]),
    );
    studio.render("-o graded --frames 0 --format png16");
    let expected = decode(
        &studio,
        "colours.png",
        "",
        &format!("-vf {filter}=look.cube -pix_fmt rgb24 -f rawvideo"),
    );
    for (pixel, expected) in studio
        .picture("graded/frame_00000.png")
        .pixels()
        .zip(expected.chunks(3))
    {
        (0..3).for_each(|channel| assert_near(pixel[channel] * 255.0, expected[channel].into(), 1.05));
    }
}

#[test]
fn a_lut_gives_what_ffmpeg_does_and_a_bad_one_is_named() {
    assert_lut_is_like_ffmpegs(cube().as_bytes(), "lut3d");
    assert_lut_is_like_ffmpegs(b"LUT_1D_SIZE 3\n0 1 0\n0.2 0.7 0.9\n1 0 1\n", "lut1d");
    let studio = Studio::new("camera.main = {}\ngrade.lut = 'a.cube'");
    for (text, cause) in [
        ("LUT_3D_SIZE 2\n0 0 0\n", "8 rows"),
        ("LUT_3D_SIZE 9999", "2 to 256"),
        ("LUT_1D_SIZE 2\n0 0 0\n1 1", "line 3"),
    ] {
        studio
            .write("a.cube", text)
            .run("check film.toml")
            .ends(2, &["a.cube", cause]);
    }
}

#[test]
fn exr_frames_take_another_grade_and_title_with_no_rendering_and_end_as_fresh_ones() {
    let studio = Studio::new(CARD);
    studio.write("look.cube", cube());
    let changes = "--set 'grade={lut=\"look.cube\",grain=0.1,vignette=0.5}' --set 'title=[{text=\"Hi\",size=0.5}]' --set render.tonemap=agx";
    for format in ["--format exr", "--format exr16 --primaries acescg --passes depth"] {
        assert_eq!(studio.render(&format!("-o kept {format}")).len(), 4);
        assert!(studio.render(&format!("-o kept {format} {changes}")).is_empty());
        studio.render(&format!("-o fresh {format} {changes}"));
        assert!(studio.files("kept") == studio.files("fresh"));

        std::fs::remove_dir_all(studio.path("kept/grade")).unwrap();
        studio
            .run("encode kept -o a.mov")
            .ends(2, &["grade", "`rushes render` writes it again"]);
        assert!(
            studio
                .render(&format!("-o kept {format} {changes} --video a.mov"))
                .is_empty()
        );
        studio.render(&format!("-o shown --format png16 {changes}"));
        let difference = studio.run("diff kept/frame_00003.exr shown/frame_00003.png").ok();
        assert_contains(&difference.out, &["FLIP mean 0.00"]);
    }
}

#[test]
fn acescg_frames_hold_the_published_values_of_red_and_state_their_primaries() {
    let studio = Studio::new("camera.main = {}\nsky.color = [1, 0, 0]");
    studio.render("-o out --frames 0 --primaries acescg");
    let metadata = exr::meta::MetaData::read_from_file(studio.path("out/frame_00000.exr"), false).unwrap();
    assert_eq!(
        metadata.headers[0].shared_attributes.chromaticities.unwrap().red,
        (0.713, 0.293).into()
    );
    assert_close(
        studio.picture("out/frame_00000.exr").centre().truncate().as_dvec3(),
        [0.6131, 0.0702, 0.0206],
        1e-4,
    );
    studio
        .run("render film.toml --primaries acescg --format png")
        .ends(2, &["--primaries needs"]);
}

#[test]
fn moving_a_cut_between_timelines_renders_only_the_frames_that_change_hands() {
    let studio = Studio::new(
        "film = { fps = 4, duration = 3 }\nshot = [{ film = 'a.toml' }, { film = 'b.toml', start = 1, from = 1 }]",
    );
    studio.write("a.toml", CARD.replace("fps = 4", "duration = 3"));
    studio.write("b.toml", studio.text("a.toml").replace("0.9, 0.1", "0.1, 0.9"));
    for chunk in 0..2 {
        assert_eq!(studio.render(&format!("-o out --chunk {chunk}/2")).len(), 6);
    }
    assert_eq!(
        studio.render("-o out --set shot.1.start=1.5 --set shot.1.from=1.5"),
        [4, 5]
    );
    assert_eq!(
        studio.render("-o out --set shot.1.start=1.5 --set shot.1.from=1.5 --set shot.1.dissolve=0.5"),
        [6, 7]
    );
    studio.write("b.toml", studio.text("b.toml").replace("0.1, 0.9", "0.2, 0.9"));
    assert_eq!(
        studio.render("-o out --set shot.1.start=1.5 --set shot.1.from=1.5 --set shot.1.dissolve=0.5"),
        [7, 8, 9, 10, 11]
    );
    studio.run("sheet film.toml -o sheet.png --width 32").ok();
}

#[test]
fn two_scenes_sounds_cross_at_even_power() {
    let studio = Studio::new(
        "film = { fps = 4, duration = 3 }\nshot = [{ film = 'a.toml' }, { film = 'b.toml', start = 1, from = 2, dissolve = 1 }]",
    );
    studio
        .write("a.wav", wav(48_000, 1, 5.0, |_| 0.5))
        .write("b.wav", wav(48_000, 1, 5.0, |time| -0.1 * time));
    for name in ["a", "b"] {
        studio.write(
            &format!("{name}.toml"),
            format!("film.duration = 5\ncamera.main = {{}}\naudio = [{{ file = '{name}.wav' }}]"),
        );
    }
    studio.render("--draft --video a.mov");
    let samples = sound(&studio, "a.mov");
    for (time, level) in [(0.9, 0.5), (1.5, (0.5 - 0.25) * 0.5_f64.sqrt()), (2.5, -0.35)] {
        assert_near(samples[(time * 48_000.0) as usize], level, 1e-3);
    }
}

#[test]
fn loudness_brings_a_tone_to_the_level_that_the_standard_gives_it() {
    let studio =
        Studio::new("film = { fps = 1, duration = 3, loudness = -23 }\ncamera.main = {}\naudio = [{ file = 'a.wav' }]");
    studio.write(
        "a.wav",
        wav(48_000, 2, 3.0, |time| {
            0.6 * (time * 997.0 * std::f64::consts::TAU).sin()
        }),
    );
    studio.render("--draft --video a.mov");
    // By EBU Tech 3341, a stereo sine of 1 kHz that peaks at -23 dBFS is at -23 LUFS.
    assert_near(
        20.0 * sound(&studio, "a.mov").into_iter().fold(0.0, f32::max).log10(),
        -23.0,
        0.1,
    );
    studio
        .run("render film.toml --draft --video a.mov --set film.loudness=0")
        .ends(0, &["only -1.0 LUFS"]);
}

#[test]
fn subtitle_tracks_keep_their_text_and_follow_the_selected_frames() {
    let studio = Studio::new(
        "film = { fps = 2, duration = 4 }\ncamera.main = {}\nsubtitles = [{ file = 'a.srt', language = 'ara' }]",
    );
    studio.write("a.srt", "1\n00:00:02,000 --> 00:00:03,500\nمرحبا a<b {x} C:\\new\n");
    for video in ["a.mp4", "a.mov", "a.webm"] {
        studio.render(&format!("--draft --frames 2-7 --video {video}"));
        assert_eq!(stream(&studio, video, "s")["tags"]["language"], "ara");
        let timing = String::from_utf8(decode(&studio, video, "", "-f srt")).unwrap();
        assert_contains(&timing, &["00:00:01,000 --> 00:00:02,500"]);
        let packets = decode(&studio, video, "", "-map 0:s -c copy -f data");
        let text = String::from_utf8_lossy(&packets).replace("&lt;", "<");
        assert_contains(&text, &["مرحبا a<b {x} C:\\new"]);
    }
}

#[test]
fn a_360_video_tells_players_so_and_still_plays_with_its_sound() {
    let studio = Studio::new(
        "film.fps = 2\nsky.color = '#ff0000'\ncamera.main = { projection = 'equirectangular', stereo = 0.06 }\naudio = [{ file = 'a.wav' }]",
    );
    studio.write("a.wav", wav(48_000, 1, 1.0, |time| 0.5 * (time * 2000.0).sin()));
    for video in ["a.mp4", "a.mov"] {
        studio.render(&format!("--draft --video {video}"));
        let picture = stream(&studio, video, "v");
        assert_contains(
            &picture["side_data_list"].to_string(),
            &["equirectangular", "top and bottom"],
        );
        assert_eq!(picture["nb_read_frames"], "2");
        assert!(decode(&studio, video, "", "-pix_fmt rgb24 -f rawvideo")[0] > 250);
        assert_near(sound(&studio, video).into_iter().fold(0.0, f32::max), 0.5, 0.08);
    }
    studio.render("--draft --video a.webm");
    assert_contains(
        &stream(&studio, "a.webm", "v").to_string(),
        &["equirectangular", "top_bottom"],
    );
}

fn versions() -> Studio {
    Studio::new(&format!(
        "{CARD}[deliver]
        wide.video = 'wide.mp4'
        tall = {{ video = 'tall.webm', set = ['film.size=[32, 64]'], frames = '0-1' }}
        titled = {{ video = 'titled.mov', codec = 'h264', set = ['title=[{{ text = \"End\", start = 0.75 }}]'] }}"
    ))
}

#[test]
fn deliverables_share_the_frames_on_which_they_agree() {
    let studio = versions();
    assert_eq!(studio.render("--deliver all"), [0, 1, 2, 3, 0, 1, 3]);
    assert_eq!(stream(&studio, "tall.webm", "v")["height"], 64);
    assert_eq!(stream(&studio, "titled.mov", "v")["codec_name"], "h264");
    assert!(studio.render("--deliver titled,wide").is_empty());
    studio.render("-o alone --deliver titled");
    assert!(studio.read("alone/titled/frame_00001.png") == studio.read("output/film/titled/frame_00001.png"));

    assert_contains(
        &studio.run("check film.toml").ok().out,
        &["deliverable tall: 2 frames of 32x64"],
    );
    studio.run("render film.toml --deliver tal").ends(2, &["`tall`"]);
    studio
        .run("check film.toml --set deliver.tall.video=wide.mp4")
        .ends(2, &["same video"]);
    studio
        .run("render film.toml -o none --deliver all --set 'deliver.titled.set=[\"film.sise=1\"]'")
        .ends(2, &["`size`"]);
    assert!(!studio.path("none").exists());
}

#[cfg(unix)]
#[test]
fn a_farm_makes_every_deliverable() {
    let studio = versions();
    studio.write(
        "job.sh",
        studio
            .run("farm film.toml --for slurm --chunks 2 --deliver all")
            .ok()
            .out,
    );
    for task in ["1", "0"] {
        Run::of(studio.program("sh").arg("job.sh").env("SLURM_ARRAY_TASK_ID", task)).ok();
    }
    for (video, frames) in [("wide.mp4", "4"), ("tall.webm", "2"), ("titled.mov", "4")] {
        assert_eq!(stream(&studio, video, "v")["nb_read_frames"], frames);
    }
    assert_eq!(
        studio.run("farm film.toml --for openjd --deliver all").json()["steps"][3]["name"],
        "Encode3"
    );
}
