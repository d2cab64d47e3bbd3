//! The window, used as a person would use it.

use std::fs;

use image::RgbImage;

use crate::{fixtures, screen::*, studio::*};

const FILM: &str = "# A test card.
film.size = [96, 54]
render.samples = 4
sky.color = '#4070c0'

[camera.main] # the only one
position = [0, 1, 5] # at eye level
look_at = [0, 0, 0]

[object.ball]
shape = 'sphere'
position = [{ t = 0, v = [0, 0, 0] }, { t = 1, v = [2, 0, 0] }]
material.color = '#ff0000'
";

/// On the bar of shots, half way through the film.
const MID_FILM: &str = "698 712";
const IN_PICTURE: &str = "560 340";

fn open(studio: &Studio, flags: &str) -> Screen {
    let screen = Screen::open(&mut studio.command(&format!("preview film.toml {flags}")));
    screen.wait_for("frame 0, final");
    screen.xdotool("key 1");
    screen
}

fn rendered(studio: &Studio, frame: u32) -> RgbImage {
    studio.render(&format!("-o frames --frames {frame}"));
    image::open(studio.path(&format!("frames/frame_{frame:05}.png")))
        .unwrap()
        .into_rgb8()
}

/// To the last bit, anywhere on the screen.
fn shows(screen: &Screen, picture: &RgbImage) -> bool {
    let all = screen.grab();
    let is_at = |left: u32, top: u32| {
        picture
            .enumerate_pixels()
            .all(|(x, y, pixel)| all.get_pixel(left + x, top + y) == pixel)
    };
    (0..all.height() - picture.height()).any(|top| (0..all.width() - picture.width()).any(|left| is_at(left, top)))
}

#[track_caller]
fn wait_to_show(screen: &Screen, picture: &RgbImage) {
    until("the rendered frame", || shows(screen, picture));
}

fn drag(screen: &Screen, from: &str, by: &str) {
    screen.xdotool(&format!(
        "mousemove {from} sleep 0.3 mousedown 1 sleep 0.3 mousemove_relative -- {by} sleep 0.3 mouseup 1"
    ));
}

#[test]
fn it_scrubs_reloads_survives_mistakes_and_saves_a_camera_key() {
    let studio = Studio::new(FILM);
    let sky = include_str!("../../shaders/sky.wgsl");
    studio.write("wgsl/sky.wgsl", sky);
    let mut screen = open(&studio, "--shaders wgsl");
    wait_to_show(&screen, &rendered(&studio, 0));

    drag(&screen, "1100 712", "-402 0");
    screen.wait_for("frame 12, final");
    screen.xdotool("key Right key Right key Left");
    wait_to_show(&screen, &rendered(&studio, 13));
    screen.xdotool(&format!("mousemove {MID_FILM} click 1"));

    let green = FILM.replace("#ff0000", "#00ff00");
    studio.film(&green);
    let good = rendered(&studio, 12);
    wait_to_show(&screen, &good);
    for (name, whole) in [("film.toml", studio.text("film.toml")), ("wgsl/sky.wgsl", sky.into())] {
        studio.write(name, format!("{whole}\n= half a thought"));
        screen.wait_for("frame 12, error");
        assert!(shows(&screen, &good));
        studio.write("swap", whole);
        fs::rename(studio.path("swap"), studio.path(name)).unwrap();
        screen.wait_for("frame 12, final");
    }

    drag(&screen, IN_PICTURE, "20 0");
    screen.xdotool("sleep 0.5 key k");
    screen.wait_for("film.toml*");
    screen.xdotool("key Escape key ctrl+s");
    screen.wait_for("film.toml: ");
    let saved = studio.text("film.toml");
    let key = saved.lines().find(|line| line.ends_with("# at eye level")).unwrap();
    assert!(
        key.starts_with("position = [{ t = 0, v = [0, 1, 5] }, { t = 0.5, v = ["),
        "{saved}"
    );
    assert!(
        saved
            .replace(key, "position = [0, 1, 5] # at eye level")
            .ends_with(&green),
        "{saved}"
    );
    // A drag of 20 in a picture 54 high is 20/54 of a half turn, about the point looked at.
    let turn = std::f64::consts::PI * 20.0 / 54.0;
    assert_close(
        vector(&studio.probe(0.5, &[])["camera"]["position"]),
        [-5.0 * turn.sin(), 1.0, 5.0 * turn.cos()],
        0.002,
    );

    screen.xdotool("key ctrl+z");
    screen.wait_for("film.toml*");
    screen.xdotool("key ctrl+q sleep 1");
    assert!(screen.program.try_wait().unwrap().is_none() && studio.text("film.toml") == saved);
    screen.xdotool("key Return");
    until("it to quit", || screen.program.try_wait().unwrap().is_some());
    assert!(screen.program.wait().unwrap().success() && studio.text("film.toml").ends_with(&green));
}

#[test]
fn a_changed_asset_or_shader_shows_at_once() {
    let studio = Studio::on_land(
        9,
        |_, _| 0.0,
        "light.sun.kind = 'sun'\ncamera.main = { position = [0, 4, 9], look_at = [0, 0, 0] }",
    );
    fs::create_dir(studio.path("wgsl")).unwrap();
    let screen = open(&studio, "--shaders wgsl");
    studio.write("land.img", fixtures::elevation_model(9, |x, _| 0.3 * x));
    let sloping = rendered(&studio, 0);
    wait_to_show(&screen, &sloping);

    let common = include_str!("../../shaders/common.wgsl");
    assert!(common.contains("3.14159"));
    studio.write("wgsl/common.wgsl", common.replace("3.14159", "9.14159"));
    until("another picture", || {
        screen.title().contains("final") && !shows(&screen, &sloping)
    });
}

#[test]
fn a_take_is_saved_as_keys_that_drive_the_car() {
    let studio = Studio::on_land(
        201,
        |_, _| 0.0,
        "camera.main = { position = [9, 4, 9], look_at = 'car' }\n[vehicle.car]\n",
    );
    let screen = open(&studio, "--set render.bounce=false --set render.samples=1");
    screen.xdotool("key t");
    screen.wait_for("recording");
    screen.xdotool("keydown w keydown d sleep 2 keyup w keyup d sleep 0.5 key t key ctrl+s");
    until("the keys", || studio.text("film.toml").contains("throttle"));
    // It began facing north, and was steered to the right.
    let place = studio.locate("car", 30.0, &[]);
    assert!(place.x > 1.0, "{place}\n{}", studio.text("film.toml"));
}

#[test]
fn sound_plays_from_the_present_frame_and_no_device_is_no_error() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}film.duration = 60\naudio = [{{ file = 'tone.wav', start = 20 }}]"
    ));
    let tone = "-loglevel error -f lavfi -i sine=duration=40 tone.wav";
    Run::of(studio.program("ffmpeg").args(tone.split(' '))).ok();
    // ALSA's `file` device records what is played. Its pipe takes the sound at about the pace of a sound card.
    let recorder = "|ffmpeg -loglevel error -re -f f32le -ar 48000 -ac 2 -i - -c copy -f f32le -flush_packets 1 heard";
    let recording = format!("pcm.!default {{ type file; format raw; slave.pcm {{ type null }}; file \"{recorder}\" }}");
    for devices in [&recording, ""] {
        studio.write("alsa.conf", devices);
        let mut preview = studio.command("preview film.toml");
        let screen = Screen::open(
            preview
                .env("PULSE_SERVER", studio.path("no-server"))
                .env("ALSA_CONFIG_PATH", studio.path("alsa.conf")),
        );
        screen.wait_for("final");
        screen.xdotool(&format!("mousemove {MID_FILM} click 1"));
        screen.wait_for("frame 72");
        screen.xdotool("key space");
        until("a second of play", || {
            screen
                .title()
                .split([' ', ','])
                .nth(2)
                .and_then(|frame| frame.parse::<u32>().ok())
                > Some(750)
        });
    }
    // The film is silent for its first 20 s, which would be 3.8 MB.
    assert!(studio.read("heard").iter().position(|&byte| byte != 0).unwrap() < 1_000_000);
}

#[test]
fn with_no_display_it_suggests_a_contact_sheet() {
    let studio = Studio::new(FILM);
    Run::of(
        studio
            .command("preview film.toml")
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY"),
    )
    .ends(3, &["no display", "rushes sheet film.toml"]);
    studio.run("preview absent.toml").ends(2, &["absent.toml"]);
}

#[test]
fn a_click_selects_glass_and_a_handle_moves_it_under_a_graded_dissolve() {
    let studio = Studio::new(
        "film.size = [400, 400]\nrender.samples = 1\nsky.color = '#4070c0'\ngrade.vignette = 0.5
        shot = [{}, { film = 'other.toml', start = 0.25, dissolve = 0.5 }]
        camera.main = { position = [0, 0, 10], focal_length = 90 }\n[glass.pane]\nsize = [2, 2]\n",
    );
    studio.write(
        "other.toml",
        "film.duration = 1\ncamera.main = {}\nsky.color = '#ff0000'\ntitle = [{ text = 'Other' }]",
    );
    let screen = open(&studio, "");
    // The picture is 400 pixels and 4 m high.
    screen.xdotool(&format!("mousemove {IN_PICTURE} sleep 0.3 click 1"));
    let has_arrow = |picture: &RgbImage| {
        picture
            .enumerate_pixels()
            .filter(|(.., pixel)| pixel.0 == [255, 80, 80])
            .map(|(x, y, _)| (x, y))
            .max()
    };
    until("the handles", || has_arrow(&screen.grab()).is_some());
    let (x, y) = has_arrow(&screen.grab()).unwrap();
    drag(&screen, &format!("{} {y}", x - 6), "50 20");
    screen.wait_for("film.toml*");
    screen.xdotool("key ctrl+s");
    screen.wait_for("film.toml: ");
    assert_close(studio.locate("pane", 0.0, &[]), [0.5, 0.0, 0.0], 0.011);

    screen.xdotool(&format!(
        "mousemove 300 100 click 1 sleep 0.5 mousemove {MID_FILM} click 1"
    ));
    screen.wait_for("frame 12, final");
    wait_to_show(&screen, &rendered(&studio, 12));
}
