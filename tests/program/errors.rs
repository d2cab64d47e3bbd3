//! Wrong input gets status 2 and a message that names the file, the place and the cause.

use crate::studio::*;

#[test]
fn one_run_reports_every_problem_where_it_is() {
    let studio = Studio::new(
        "[camera.main]
fvo = 30
look_at = 'herro'
[object.hero]
shape = 'spere'
position = [0, nan, 0]
[object.prop]
model = 'absent.glb'
[object.hat]
parent = 'prop/Head'",
    );
    let run = studio.run("check film.toml --set render.samples=0").ends(
        2,
        &[
            "film.toml:3:1",
            "3 | fvo = 30\n  | ^^^",
            "did you mean `fov`?",
            "did you mean `hero`?",
            "did you mean `sphere`?",
            "film.toml:7:16",
            "absent.glb",
            "--set:1:16",
        ],
    );
    assert_eq!(
        run.err.lines().filter(|line| line.starts_with("error")).count(),
        6,
        "{}",
        run.err
    );
}

#[test]
fn each_kind_of_mistake_is_named() {
    let studio = Studio::new("");
    for (film, cause) in [
        ("version = 2", "newer rushes"),
        ("film.size = [100000, 10]", "outside the range 1 to 16384"),
        ("film.size = [16000, 16000]", "pixels a frame"),
        ("film = { duration = 1e6, fps = 1000 }", "limit of 10000000 frames"),
        ("film.fps = '30/0'", "a fraction such as"),
        ("film.duration = inf", "not a finite number"),
        ("render.samples = 1.5", "whole number"),
        ("time.speed = -1", "outside the range"),
        ("marker.a = 1\ntime.speed = [{ t = 'a', v = 1 }]", "plain seconds"),
        (
            "render.exposure = [{ t = 1, v = 0 }, { t = 1, v = 2 }]",
            "two keys at 1 s",
        ),
        (
            "render.exposure = [{ t = 'smash + 1', v = 0 }]",
            "no marker is named `smash`",
        ),
        ("render.exposure = [{ t = 1 }]", "`v` is missing"),
        ("sky.color = '#12345'", "is not a colour"),
        (
            "sky = { color = '#123456', hdri = 'a.hdr' }",
            "cannot be given together",
        ),
        ("sky.intensity = 2", "needs one of `hdri`"),
        ("light.sun = { kind = 'sun', from_sky = true }", "needs a `[sky]`"),
        ("light.kind = 'sun'", "expected a named table"),
        ("object.a.parent = 'b'\nobject.b.parent = 'a'", "a → b → a"),
        (
            "object.a.parent = 'main'\ncamera.main.look_at = 'a'",
            "depends on itself",
        ),
        ("object.main = {}", "two things are named `main`"),
        ("object.'a/b' = {}", "cannot be empty or hold `/`"),
        ("object.a.material.color = '#ffffff'", "means nothing without"),
        ("object.a = { shape = 'plane', size = [1, 1, 1] }", "[x, z]"),
        (
            "object.a.visible = [{ t = 0, v = true, ease = 'linear' }]",
            "can only step",
        ),
        ("camera.main.fstop = 2", "`focus` or `look_at`"),
        ("camera.main.lag = 1", "without `look_at`"),
        ("camera.other = {}", "[[shot]]"),
        ("shot = [{ start = 0.5 }]", "must start at 0"),
        ("shot = [{}, {}]", "two shots start"),
        ("shot = [{ camera = 'mian' }]", "did you mean `main`?"),
        ("title = [{ text = '火星' }]", "U+706B"),
        ("title = [{ text = 'a', font = 'film.toml' }]", "TrueType"),
        ("audio = [{ file = 'film.toml' }]", "no sound"),
        ("render.samples = ", "invalid TOML"),
        ("sky.hdri = \"C:\\skies\\dawn.hdr\"", "single quotes"),
    ] {
        studio
            .film(&format!("camera.main.roll = 0\n{film}"))
            .run("check film.toml")
            .ends(2, &["film.toml:", cause]);
    }
}

#[test]
fn absurd_nesting_is_refused() {
    let studio = Studio::new("");
    studio
        .write("defaults.toml", "include = ['film.toml']")
        .run("check film.toml")
        .ends(2, &["cycle"]);
    studio
        .write("film.toml", format!("a = {}", "[".repeat(100_000)))
        .run("check film.toml")
        .ends(2, &["invalid TOML"]);
    let chain: String = (0..5000)
        .map(|link| format!("object.o{}.parent = 'o{link}'\n", link + 1))
        .collect();
    studio
        .write(
            "film.toml",
            format!("film.duration = 1\ncamera.main = {{}}\nobject.o0 = {{}}\n{chain}"),
        )
        .run("check film.toml")
        .ends(2, &["limit of 256"]);
    (0..30).for_each(|level| {
        _ = studio.write(
            &format!("{level}.toml"),
            format!("include = ['{0}.toml', '{0}.toml']", level + 1),
        )
    });
    studio
        .write("30.toml", "")
        .run("check 0.toml")
        .ends(2, &["4096 includes"]);
    studio
        .write("film.toml", b"# caf\xe9")
        .run("check film.toml")
        .ends(2, &["line 1 is not UTF-8"]);
}

#[test]
fn wrong_flags_are_named() {
    let studio = Studio::new("camera.main = {}");
    for (flags, cause) in [
        ("--frames 24", "0 to 23"),
        ("--frames 5-2", "backward"),
        ("--frames 0-9:0", "not a frame"),
        ("--chunk 3/3", "I from 0"),
        ("--size 0x4", "each side"),
        ("--shot mian", "did you mean `main`?"),
        ("--set fov", "KEY=VALUE"),
        ("--set film.size.5=1", "no item `5`"),
        ("--video a.avi", ".mp4"),
        ("--video a.mp4 --codec prores", "cannot hold"),
        ("--quality 50", "--video"),
        ("--passes depth --format png", "exr"),
        ("--adapter abacus", "no adapter matches"),
    ] {
        studio.run(&format!("render film.toml {flags}")).ends(2, &[cause]);
    }
    assert!(!studio.path("output").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_machine_that_lacks_something_is_told_what_to_install_before_any_work() {
    let studio = Studio::new("camera.main = {}");
    Run::of(studio.command("render film.toml --video a.mp4").env("PATH", "")).ends(3, &["apt-get install ffmpeg"]);
    let lists_of_drivers = ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"];
    let with_no_driver = |line: &str| Run::of(studio.command(line).envs(lists_of_drivers.map(|name| (name, "none"))));
    with_no_driver("render film.toml").ends(3, &["mesa-vulkan-drivers"]);
    with_no_driver("check film.toml").ok();
    with_no_driver("probe film.toml").ok();
    assert!(!studio.path("output").exists());
}

#[test]
fn characters_from_a_web_page_are_named() {
    for (line, cause) in [
        ("film.duration\u{a0}= 1", "a no-break or wide space"),
        ("sky.preset = “earth”", "a curly quote"),
        ("render.exposure = −1", "a long dash"),
    ] {
        Studio::empty()
            .write("film.toml", line)
            .run("check film.toml")
            .ends(2, &[cause]);
    }
}
