//! Frames are whole and never stale, and other people's files are safe.

use std::{fs, process::Stdio, time::Duration};

use crate::{fixtures, studio::*};

/// Ten frames in two shots, with motion, shadows, a texture, and something out of view.
pub fn busy() -> Studio {
    let studio = Studio::new(BUSY);
    studio.write(
        "tile.png",
        fixtures::png(4, 4, |x, y| [60 * x as u8, 60 * y as u8, 200, 255]),
    );
    studio
}

const BUSY: &str = "film.fps = 10
render = { samples = 4, bounce = false }
sky.color = '#446688'
light.sun = { kind = 'sun', azimuth = 90, elevation = 20, diameter = 9 }
camera.a = { position = [0, 3, 6], look_at = 'ball', lag = 0.2, shake = {} }
camera.b = { position = [2, 1, 4], look_at = 'ball', fstop = 0.5 }
shot = [{ camera = 'a' }, { camera = 'b', start = 0.6 }]
object.floor = { shape = 'plane', size = 40, material = { texture = 'tile.png', texture_repeat = [9, 9] } }
object.ball = { shape = 'sphere', position = [{ t = 0, v = [-1, 0.5, 0] }, { t = 1, v = [1, 1, 0] }] }
object.offstage = { shape = 'box', size = [1, 9, 1], position = [14, 0, 0] }
";

const ALL: [u64; 10] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

#[test]
fn only_what_can_change_a_pixel_renders_again() {
    let studio = busy();
    assert_eq!(studio.render("-o out"), ALL);
    studio
        .write("beep.wav", fixtures::wav(8000, 1, 0.1, f64::sin))
        .write("tile.png", studio.read("tile.png"));
    let before = studio.read("out/frame_00003.png");
    studio.film(&format!("# A note.\n{BUSY}audio = [{{ file = 'beep.wav' }}]"));
    assert_eq!(studio.render("-o out"), [0; 0]);
    assert_eq!(studio.read("out/frame_00003.png"), before);

    assert_eq!(studio.render("-o out --set camera.b.fov=30"), [6, 7, 8, 9]);
    studio.render("-o fresh --set camera.b.fov=30");
    assert!(studio.files("out") == studio.files("fresh"));
    assert_eq!(studio.render("-o out --set camera.b.fov=30 --force --frames 2"), [2]);
    for flags in [
        "--samples 2",
        "--size 32x32",
        "--format png16",
        "--set render.tonemap=aces",
        "--set render.bloom=0.1",
        "--set render.transparent=true",
    ] {
        studio.render("-o out --frames 0");
        assert_eq!(studio.render(&format!("-o out --frames 0 {flags}")), [0], "{flags}");
    }
}

#[test]
fn a_resume_on_many_threads_keeps_the_frames_before_an_edit() {
    let film =
        "film.duration = 1\ncamera.main.position = [0, 5, 20]\nrain.storm = { position = [0, 3, 0], rate = 20000 }";
    let studio = Studio::new(&format!("terrain.land.fractal = {{ size = 50, height = 1 }}\n{film}"));
    let render = |flags: &str| {
        let mut command = studio.command(&format!("render film.toml --draft --stats s.json {flags}"));
        Run::of(command.env("RAYON_NUM_THREADS", "8")).ok()
    };
    render("");
    render("--set 'title=[{text=\"End\",start=0.9}]'");
    assert_eq!(studio.rendered_frames("s.json").len(), 2);
}

#[test]
fn an_assets_bytes_decide_and_its_date_does_not() {
    let studio = busy();
    studio.render("-o out");
    let date = fs::metadata(studio.path("tile.png")).unwrap().modified().unwrap();
    studio.write("tile.png", fixtures::png(4, 4, |_, _| [9, 9, 9, 255]));
    let tile = fs::File::options().write(true).open(studio.path("tile.png")).unwrap();
    tile.set_modified(date).unwrap();
    assert_eq!(studio.render("-o out --frames 0-3"), [0, 1, 2, 3]);
    studio
        .run("encode out -o film.mp4")
        .ends(2, &["frame_00004.png is stale", "4-9"]);
}

#[test]
fn a_damaged_frame_is_named_by_encode_and_alone_made_again() {
    let studio = busy();
    for format in ["png", "jpg", "exr"] {
        let flags = format!("-o {format} --format {format}");
        let name = format!("frame_00006.{format}");
        studio.render(&flags);
        let good = studio.files(format);
        let path = format!("{format}/{name}");
        let whole = &good[&name];
        let mut flipped = whole.clone();
        flipped[whole.len() - 40] ^= 1;
        for damage in [
            None,
            Some(&[][..]),
            Some(&whole[..5]),
            Some(&whole[..whole.len() / 2]),
            Some(&whole[..whole.len() - 1]),
            Some(&flipped),
        ] {
            match damage {
                Some(bytes) => _ = studio.write(&path, bytes),
                None => fs::remove_file(studio.path(&path)).unwrap(),
            }
            studio.run(&format!("encode {format} -o film.mp4")).ends(2, &[&name]);
            assert!(!studio.path("film.mp4").exists());
            assert_eq!(studio.render(&flags), [6]);
            assert!(studio.files(format) == good);
        }
    }
}

#[test]
fn files_that_rushes_did_not_make_are_left_alone() {
    let studio = busy();
    let theirs = fixtures::png(8, 8, |_, _| [1, 2, 3, 255]);
    for (name, line) in [
        ("a/frame_00003.png", "render film.toml -o a --force"),
        ("b/rushes.json", "render film.toml -o b"),
        ("holiday.mp4", "render film.toml --video holiday.mp4"),
        ("notes.json", "render film.toml --stats notes.json"),
        ("photo.png", "sheet film.toml -o photo.png"),
    ] {
        studio.write(name, &theirs).run(line).ends(2, &[name, "did not make"]);
        assert_eq!(studio.read(name), theirs);
    }
    assert_eq!(studio.files("a").len(), 1);
    studio
        .write("c/frame_00099.png", &theirs)
        .write("c/.hidden", "mine")
        .render("-o c");
    assert_eq!(studio.files("c").len(), 13);
    let newer = studio.text("c/rushes.json").replace("\"version\": 1", "\"version\": 2");
    studio.write("c/rushes.json", newer);
    studio.run("render film.toml -o c").ends(2, &["newer rushes"]);
    studio.run("encode c -o c.mp4").ends(2, &["newer rushes"]);
}

#[test]
fn chunks_at_once_make_every_frame_once_and_equal_a_plain_run() {
    let studio = &busy();
    studio.render("-o plain");
    for count in [3, 4, 16] {
        let stats = |index: u32| format!("{count}-{index}.json");
        std::thread::scope(|scope| {
            for index in 0..count {
                let line = format!(
                    "render film.toml -o in{count} --chunk {index}/{count} --stats {}",
                    stats(index)
                );
                scope.spawn(move || studio.run(&line).ok());
            }
        });
        let rendered: Vec<u64> = (0..count)
            .flat_map(|index| studio.rendered_frames(&stats(index)))
            .collect();
        assert_eq!(rendered, ALL);
        assert!(studio.files(&format!("in{count}")) == studio.files("plain"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn frames_from_two_drivers_get_a_warning() {
    let studio = busy();
    studio.render("-o out --chunk 0/2 --adapter lavapipe");
    // Lavapipe names its vector width, so this makes it another adapter. Its shader cache would mix the two up.
    let mut narrow = studio.command("render film.toml -o out --chunk 1/2 --adapter lavapipe");
    let width = if studio.run("adapters").out.contains("128 bits") {
        "256"
    } else {
        "128"
    };
    narrow
        .env("LP_NATIVE_VECTOR_WIDTH", width)
        .env("MESA_SHADER_CACHE_DISABLE", "true");
    Run::of(&mut narrow).ends(0, &["warning: these frames come from different drivers"]);
    studio
        .run("encode out -o film.mp4")
        .ends(0, &["different drivers", "0-4: ", "5-9: "]);
}

#[test]
#[cfg(unix)]
fn a_render_goes_on_after_any_interruption() {
    let studio = busy();
    // Enough frames that no run finishes before its signal, even on a busy machine.
    let flags = "--set film.fps=400";
    studio.render(&format!("-o plain {flags}"));
    let written = || fs::read_dir(studio.path("out")).map_or(0, Iterator::count);
    // Signals a run soon after it starts to write, and gives its exit status.
    let interrupt = |signal: &str, delay: Duration| {
        let before = written();
        let mut render = studio.command(&format!("render film.toml -o out {flags}"));
        let mut child = render.stderr(Stdio::null()).spawn().unwrap();
        while written() < before + 2 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        std::thread::sleep(delay);
        let kill = format!("kill -{signal} {}", child.id());
        Run::of(studio.program("sh").args(["-c", &kill])).ok();
        child.wait().unwrap().code()
    };
    assert_eq!(interrupt("INT", Duration::ZERO), Some(130));
    assert_eq!(interrupt("TERM", Duration::ZERO), Some(143));
    for round in 0..10 {
        // The delays vary, to catch different stages of writing a frame.
        assert_eq!(interrupt("KILL", Duration::from_micros(round * 1700 % 7000)), None);
    }
    assert!(studio.render(&format!("-o out {flags}")).len() < 790);
    assert!(studio.files("out") == studio.files("plain"));
}

#[test]
#[cfg(unix)]
fn a_disk_that_fills_is_status_3_and_leaves_no_part_of_a_file() {
    let studio = busy();
    let limited = |line: &str| {
        let mut shell = studio.program("sh");
        shell.args(["-c", &format!("ulimit -f 2; exec \"$0\" {line}"), PROGRAM]);
        Run::of(shell.env("MESA_SHADER_CACHE_DISABLE", "true"))
    };
    limited("render film.toml -o out").ends(3, &["cannot write out/frame_00000.png"]);
    assert_eq!(studio.files("out").keys().collect::<Vec<_>>(), ["rushes.json"]);
    assert_eq!(studio.render("-o out"), ALL);
    limited("encode out -o video/film.mov").ends(3, &["ffmpeg failed"]);
    assert!(studio.files("video").is_empty());
}
