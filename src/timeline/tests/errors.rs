//! A wrong timeline gets a message that names the file, the place and the cause.

use crate::testing::*;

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
            .assert_refused(&[], &["film.toml:", cause]);
    }
}

#[test]
fn absurd_nesting_is_refused() {
    let studio = Studio::new("");
    studio
        .write("defaults.toml", "include = ['film.toml']")
        .assert_refused(&[], &["cycle"]);
    studio
        .write("film.toml", format!("a = {}", "[".repeat(100_000)))
        .assert_refused(&[], &["invalid TOML"]);
    let chain: String = (0..5000)
        .map(|link| format!("object.o{}.parent = 'o{link}'\n", link + 1))
        .collect();
    studio
        .write(
            "film.toml",
            format!("film.duration = 1\ncamera.main = {{}}\nobject.o0 = {{}}\n{chain}"),
        )
        .assert_refused(&[], &["limit of 256"]);
    // Each level includes the next twice, which makes 2³⁰ includes in all.
    for level in 0..30 {
        let includes = format!("include = ['{0}.toml', '{0}.toml']", level + 1);
        studio.write(&format!("{level}.toml"), includes);
    }
    studio
        .write("30.toml", "")
        .write("film.toml", "include = ['0.toml']")
        .assert_refused(&[], &["4096 includes"]);
    studio
        .write("film.toml", b"# caf\xe9")
        .assert_refused(&[], &["line 1 is not UTF-8"]);
}

#[test]
fn characters_from_a_web_page_are_named() {
    for (line, cause) in [
        ("film.duration\u{a0}= 1", "a no-break or wide space"),
        ("sky.preset = “earth”", "a curly quote"),
        ("render.exposure = −1", "a long dash"),
    ] {
        Studio::empty().write("film.toml", line).assert_refused(&[], &[cause]);
    }
}
