//! `rushes test` and `rushes diff`, and this project's own suite.

use crate::{fixtures::png, resume::busy, studio::*};

fn assert_passes(command: &str) {
    let run = Run::of(Studio::empty().command(command).current_dir(env!("CARGO_MANIFEST_DIR"))).ok();
    assert!(run.out.ends_with(" 0 failed\n"));
}

#[test]
fn our_own_goldens_hold() {
    assert_passes("test");
}

#[test]
#[ignore = "slow"]
fn slow_the_example_films_goldens_hold() {
    assert_passes("test tests/golden/films.toml");
}

fn pattern(x: u32, y: u32) -> [u8; 4] {
    [
        (x * 2) as u8,
        (40 + y) as u8,
        if (x / 16 + y / 16).is_multiple_of(2) { 200 } else { 30 },
        255,
    ]
}

fn mean_of(run: &Run) -> f64 {
    run.out.split("mean ").nth(1).unwrap()[..6].parse().unwrap()
}

#[test]
fn flip_agrees_with_nvidias_evaluator() {
    let studio = Studio::empty();
    studio.write("a.png", png(120, 90, pattern));
    // From flip-evaluator 1.7, on these same pictures.
    type Pattern = fn(u32, u32) -> [u8; 4];
    let cases: [(Pattern, f64); 4] = [
        (|x, y| pattern(x + 1, y), 0.1107),
        (|x, y| pattern(x, y).map(|channel| channel.saturating_add(12)), 0.2280),
        (|x, y| if (x + y) % 7 == 0 { [255; 4] } else { pattern(x, y) }, 0.4434),
        (|_, _| [0, 0, 0, 255], 0.9258),
    ];
    for (other, expected) in cases {
        studio.write("b.png", png(120, 90, other));
        let run = studio.run("diff a.png b.png").ends(1, &[]);
        assert_near(mean_of(&run), expected, 0.0005);
    }
}

#[test]
fn rounding_noise_passes_and_one_small_missing_object_fails() {
    let studio = Studio::empty();
    let smooth = |x: u32, y: u32| [20 + (x / 3) as u8, 20 + (y / 2) as u8, 90, 255];
    studio.write("a/one.png", png(640, 360, smooth));
    let noisy = |x: u32, y: u32| {
        std::array::from_fn(|c| {
            if c == 3 {
                255
            } else {
                smooth(x, y)[c] + ((x * 7919 + y * y * 31 + c as u32 * x) % 3) as u8 - 1
            }
        })
    };
    studio.write("b/one.png", png(640, 360, noisy)).run("diff a b").ok();
    let speck = |x: u32, y: u32| {
        if (300..304).contains(&x) && (100..104).contains(&y) {
            [220, 200, 60, 255]
        } else {
            smooth(x, y)
        }
    };
    let run = studio
        .write("b/one.png", png(640, 360, speck))
        .run("diff a b")
        .ends(1, &[]);
    assert!(mean_of(&run) < 0.001 && run.out.contains("at 298,98"), "{}", run.out);
    studio.run("diff a b --region 1").ok();
    studio.write("a/two.png", png(4, 4, smooth));
    let run = studio.run("diff a b --region 1").ends(1, &[]);
    assert_contains(&run.out, &["b/two.png is missing"]);
    let run = studio.run("diff a/one.png a/two.png").ends(1, &[]);
    assert_contains(&run.out, &["sizes differ"]);
    studio
        .write("clear.png", png(4, 4, |_, _| [0; 4]))
        .write("black.png", png(4, 4, |_, _| [0, 0, 0, 255]))
        .run("diff clear.png black.png")
        .ends(1, &[]);
    studio.run("diff a absent").ends(2, &["absent"]);
}

#[test]
fn only_update_writes_a_golden_and_the_reports_say_what_failed() {
    let studio = busy();
    studio.write(
        "suite.toml",
        "size = [96, 54]
        [[test]]
        name = '<b>&\"'
        timeline = 'film.toml'
        frames = [0, 7]
        set = ['render.exposure=1']",
    );
    assert!(studio.run("test").ends(1, &[]).out.contains("is missing"));
    assert!(!studio.path("goldens").exists());
    studio.run("test --update").ok();
    let goldens = studio.files("goldens");
    let adapter = studio.run("adapters").out.lines().next().unwrap().to_owned();
    assert!(
        goldens.len() == 2
            && goldens
                .values()
                .all(|bytes| String::from_utf8_lossy(bytes).contains(&adapter))
    );
    studio.run("test").ok();

    studio
        .run("test --set camera.b.fov=38 -o report")
        .ends(1, &["1 frame failed", "report/report.html"]);
    assert!(studio.files("goldens") == goldens);
    let junit = studio.text("report/junit.xml");
    let html = studio.text("report/report.html");
    assert!(
        junit.contains("tests=\"2\" failures=\"1\"") && junit.contains("name=\"&lt;b&gt;&amp;&quot;_00007\"><failure"),
        "{junit}"
    );
    assert!(html.matches("data:image/png").count() == 6 && !html.contains("<b>&"));
    studio.run("test --set film.duration=0.5").ends(2, &["wants frame 7"]);
    studio
        .write("suite.toml", "[[test]]\ntimeline = 'film.toml'\nframe = 3")
        .run("test")
        .ends(2, &["suite.toml:3", "did you mean `frames`?"]);
}

#[test]
fn an_interior_is_close_to_the_picture_that_cycles_makes() {
    let studio = Studio::empty();
    Run::of(studio.command("render --size 640x360 --frames 24 -o out").arg(INTERIOR)).ok();
    let reference = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reference/interior.png");
    let mut diff = studio.command("diff --mean 0.125 --region 1");
    Run::of(diff.args([reference, "out/frame_00024.png"])).ok();
}
