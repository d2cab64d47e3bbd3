//! Frame files, titles, and the small commands.

use crate::studio::*;

#[test]
fn every_format_holds_the_same_colour_at_any_size() {
    let studio = Studio::new("camera.main = {}\nsky.color = '#c08040'");
    for (format, extension, tolerance) in [("png", "png", 1e-4), ("png16", "png", 0.005), ("jpg", "jpg", 2.0)] {
        studio.render(&format!("--frames 0 --size 67x3 --format {format} -o out"));
        let picture = studio.picture(&format!("out/frame_00000.{extension}"));
        assert_eq!(picture.0.dimensions(), (67, 3));
        let expected = glam::vec4(192.0, 128.0, 64.0, 255.0);
        for pixel in picture.pixels() {
            assert!((pixel * 255.0).abs_diff_eq(expected, tolerance), "{format}");
        }
    }
    // 0x80 in sRGB is 0.215861 in linear light. EXR frames take the exposure, and not the tone map.
    let exposed = studio.light(0, "--size 1x1 --set render.exposure=3 --set render.tonemap=agx");
    assert_near(exposed.centre().y, 8.0 * 0.215_861, 1e-4);
}

#[test]
fn dither_keeps_a_level_between_two_steps() {
    let level = ((100.3_f64 / 255.0 + 0.055) / 1.055).powf(2.4);
    let studio = Studio::new(&format!("camera.main = {{}}\nsky.color = [{level}, {level}, {level}]"));
    studio.render("--frames 0,1 -o out");
    let [first, second] = [0, 1].map(|frame| studio.picture(&format!("out/frame_0000{frame}.png")));
    assert_near(first.moments().total * 255.0 / 4096.0, 100.3, 0.02);
    assert!(first == second);
}

#[test]
fn exr_alpha_is_premultiplied_and_png_alpha_is_straight() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}render.transparent = true\nsky.color = [1, 1, 1]
        object.card = {{ shape = 'plane', size = 2.1, rotation = [90, 0, 0], \
            material = {{ color = '#808080', specular = 0 }} }}"
    ));
    let light = studio.light(0, "");
    studio.render("--frames 0 -o out");
    let shown = studio.picture("out/frame_00000.png");
    assert_eq!([light.at(0, 0), shown.at(0, 0)], [glam::Vec4::ZERO; 2]);
    assert_near(light.at(21, 32).w, 0.5, 0.01);
    assert_near(light.at(21, 32).y, 0.5 * 0.215_861, 0.002);
    assert_near(shown.at(21, 32).y * 255.0, 128.0, 0.01);
}

#[test]
fn a_title_keeps_its_time_place_size_and_colour() {
    let studio = Studio::new(
        "camera.main = {}
        film = { fps = 10, size = [400, 200] }
        render = { samples = 1, exposure = -3, tonemap = 'agx' }
        title = [{ text = 'HIH', start = 0.2, end = 0.8, fade_in = 0.2, size = 0.5, position = [0.25, 0.6], \
            color = '#00c800' }]",
    );
    studio.render("-o out");
    let frame = |number: u32| studio.picture(&format!("out/frame_{number:05}.png"));
    let brightest = |number: u32| {
        frame(number)
            .pixels()
            .map(|pixel| pixel.y * 255.0)
            .fold(0.0, f32::max)
            .round()
    };
    assert_eq!([1, 2, 3, 4, 7, 8].map(brightest), [0.0, 0.0, 100.0, 200.0, 200.0, 0.0]);
    assert_near(frame(5).moments().centroid, 100.0, 1.0);
    // Ubuntu's capitals are 0.693 of its size.
    let title = frame(5);
    let inked: Vec<u32> = (0..200)
        .filter(|&y| title.row(y).iter().any(|&value| value > 0.4))
        .collect();
    assert_near(inked.len() as f64, 69.3, 1.5);
    assert_near(f64::from(inked[0] + inked[inked.len() - 1] + 1) / 2.0, 120.0, 1.0);

    studio.write("mono.ttf", epaint_default_fonts::HACK_REGULAR);
    let ink = frame(5).moments().total;
    assert_eq!(studio.render("-o out --set title.0.font=mono.ttf"), [2, 3, 4, 5, 6, 7]);
    assert!(frame(5).moments().total > ink * 1.2);
}

#[test]
fn a_new_film_checks_and_makes_a_sheet_and_is_never_replaced() {
    let studio = Studio::empty();
    studio.run("new 'my film'").ok();
    assert_eq!(studio.run("check 'my film/film.toml'").ok().err, "");
    studio
        .run("sheet 'my film/film.toml' -o sheet.png --count 6 --columns 3 --width 100 --draft")
        .ok();
    assert_eq!(studio.picture("sheet.png").0.dimensions(), (316, 156));
    studio
        .write("my film/film.toml", "mine")
        .run("new 'my film'")
        .ends(2, &["already there"]);
    assert_eq!(studio.read("my film/film.toml"), b"mine");
    assert!(studio.run("completions bash").ok().out.contains("--chunk"));
    assert!(!studio.run("adapters").ok().out.is_empty());
}

#[test]
fn another_program_can_render_through_the_library() {
    let studio = Studio::new("camera.main = {}");
    let mut options = rushes::RenderOptions::new(studio.path("film.toml"));
    options.output = Some(studio.path("out"));
    rushes::render(options.set("film.duration=0.01").set("sky.color=#ffffff")).unwrap();
    assert_eq!(studio.picture("out/frame_00000.png").centre(), glam::Vec4::ONE);
    assert_eq!(rushes::render(options.set("film.fsp=1")).unwrap_err().exit_status(), 2);
}

#[test]
fn a_profile_names_passes_and_stages_and_changes_no_pixel() {
    let studio = Studio::new(&format!("{FRONT_CAMERA}object.ball.shape = 'sphere'"));
    studio.run("render film.toml --frames 0-1 -o timed --profile").ends(
        0,
        &[
            "  gbuffer",
            "  indirect light",
            "  disk",
            "  draws",
            "  submissions",
            "  bytes uploaded",
            "  blocking waits",
        ],
    );
    studio.render("--frames 0-1 -o plain");
    assert!(studio.files("timed") == studio.files("plain"));
}

#[test]
#[ignore = "Mesa 22 takes minutes to compile the path tracer; `make test-hardware` runs it on a recent one"]
fn traced_paths_leave_a_frame_one_wait_and_reuse_their_buffers() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}render.samples = 4
        object.ball = {{ shape = 'sphere', material.roughness = 0, position = [{{ t = 0, v = [0, 0, 0] }}, {{ t = 1, v = [3, 0, 0] }}] }}"
    ));
    let run = studio
        .run("render film.toml --frames 0-9 --tracer compute --profile")
        .ends(0, &["tracing by compute shaders"]);
    let later_count = |name: &str| {
        let line = run.err.lines().find(|line| line.trim_start().starts_with(name));
        line.unwrap().split_whitespace().last().unwrap().to_owned()
    };
    assert_eq!(later_count("blocking waits"), "1");
    // The count is a mean, rounded down. The second frame still makes a few, and a leak would make one in every frame.
    assert_eq!(later_count("buffers made"), "0");
}

#[test]
#[cfg(target_os = "linux")]
fn a_tracer_that_the_adapter_cannot_run_is_refused_at_the_start() {
    let studio = Studio::new(FRONT_CAMERA);
    let mut command = studio.command("render film.toml --adapter OpenGL --tracer ray-queries");
    Run::of(command.env("MESA_EXTENSION_OVERRIDE", "+GL_ARB_color_buffer_float"))
        .ends(3, &["--tracer ray-queries needs"]);
    assert!(!studio.path("output").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn opengl_tells_a_metre_apart_at_five_kilometres() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}object.card = {{ shape = 'box', size = [500, 500, 2], position = [0, 0, -4991] }}
        object.wall = {{ shape = 'box', size = [9000, 9000, 2], position = [0, 0, -4992] }}"
    ));
    let mut render = studio.command("render film.toml --frames 12 -o out --draft --passes depth --adapter opengl");
    Run::of(render.env("MESA_EXTENSION_OVERRIDE", "+GL_ARB_color_buffer_float")).ok();
    let layers = Layers::decode(&studio.read("out/frame_00012.exr"));
    assert_near(layers.at("Z", 32, 32), 5000.0, 0.05);
    assert_near(layers.at("Z", 2, 2), 5001.0, 0.05);
}

#[test]
fn the_flags_for_passes_samples_and_debug_views_reach_the_frames() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}object.card = {{ shape = 'box', size = 2, material.color = [1, 0, 0] }}"
    ));
    studio.render("--frames 0 --draft -o layers --passes id,motion,normal,depth");
    let layers = Layers::decode(&studio.read("layers/frame_00000.exr"));
    for channel in ["Z", "normal.Z", "motion.X", "CryptoObject00.R"] {
        assert!(layers.channels.contains_key(channel), "{channel}");
    }
    let shown = |views: &str| studio.light(0, &format!("--draft {views}"));
    let plain = shown("");
    for views in ["normals", "clay", "wireframe"] {
        assert!(shown(&format!("--debug {views}")) != plain, "{views}");
    }
    assert!(studio.light(0, "--samples 4") != studio.light(0, "--samples 1"));
    assert_eq!(studio.render("--frames 0 --draft -o guides --debug bounds,axes"), [0]);
}

#[test]
fn stats_count_what_was_drawn_culled_and_reflected() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}object.ball.shape = 'sphere'
        object.aside = {{ shape = 'sphere', position = [90, 0, 0] }}
        mirror.wall.position = [2, 0, 0]"
    ));
    studio.render("--frames 0 --draft");
    let counts = &studio.json("stats.json")["frames"][0];
    assert!(number(&counts["drawn"]) >= 1.0, "{counts}");
    assert_eq!(counts["culled"], 1);
    assert_eq!(counts["reflections"], 1);
}
