//! Images, legends, map marks, labels, values and burnt subtitles.

use glam::Vec2;

use crate::{
    scene::{composite::Composite, film::Film},
    snapshot::overlay::{Caption, Element},
    testing::*,
};

fn elements(film: &Film, frame: u32) -> Vec<Element> {
    let graphics = Composite::new(&film.viewing(), frame).unwrap().graphics();
    graphics.into_iter().flat_map(|graphic| graphic.elements).collect()
}

fn captions(film: &Film, frame: u32) -> Vec<Caption> {
    let caption = |element| {
        if let Element::Text(caption) = element {
            Some(caption)
        } else {
            None
        }
    };
    elements(film, frame).into_iter().filter_map(caption).collect()
}

fn texts(film: &Film, frame: u32) -> Vec<String> {
    captions(film, frame).into_iter().map(|caption| caption.text).collect()
}

#[test]
fn a_logo_keeps_its_bytes_over_any_grade() {
    let studio = Studio::new(
        "camera.main = {}\nsky.color = [3, 1, 2]\nrender = { tonemap = 'agx', bloom = 0.2 }\ngrade = { saturation = 0, grain = 0.2, vignette = 1 }
        overlay = [
            { image = 'logo.png', position = [1, 0], anchor = 'top-right', size = 0.25 },
            { image = 'logo.svg', position = [0, 1], anchor = 'bottom-left', size = 0.5 },
        ]",
    );
    let texel = |x: u32, y: u32| [(x * 8) as u8, (y * 16) as u8, (x * y) as u8, 255];
    studio.write("logo.png", fixtures::png(32, 16, texel));
    studio.write(
        "logo.svg",
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 1 2'><rect width='1' height='1' fill='#e4002b'/></svg>",
    );
    let picture = studio.load(&[]).png(0);
    let bytes = |x: u32, y: u32| (picture.at(x, y) * 255.0).round().to_array().map(|part| part as u8);
    assert!((0..512).all(|index| bytes(32 + index % 32, index / 32) == texel(index % 32, index / 32)));
    assert_eq!([bytes(0, 32), bytes(15, 47)], [[0xe4, 0, 0x2b, 255]; 2]);
    assert!([bytes(16, 47), bytes(15, 48)].iter().all(|pixel| pixel[0] == pixel[1]));
    studio
        .write("logo.svg", "<svg><g></svg>")
        .assert_refused(&[], &["logo.svg", "1:9"]);
}

#[test]
fn a_legend_has_round_numbers_at_their_places_on_its_scale() {
    let studio = Studio::new(
        "camera.main = {}\nobject.flow = { model = 'a.csv', color_by = { field = 'p', range = [-0.1, 0.5] } }\noverlay = [{ legend = 'flow' }]",
    );
    studio.write("a.csv", "x,y,z,p\n0,0,0,1\n1,1,1,2\n");
    assert_eq!(texts(&studio.load(&[]).film, 0), ["0", "0.2", "0.4"]);
    let logarithmic = captions(
        &studio
            .load(&["object.flow.color_by={scale='log',range=[1e-6,1e-3]}"])
            .film,
        0,
    );
    assert_eq!(
        logarithmic.iter().map(|caption| &*caption.text).collect::<Vec<_>>(),
        ["1e−6", "1e−5", "0.0001", "0.001"]
    );
    let rise = |index: usize| logarithmic[index].position.y - logarithmic[index + 1].position.y;
    assert_near(rise(0), rise(2).into(), 1e-5);
    studio.assert_refused(&["overlay.0.legend=main"], &["`main` has no `color_by`"]);
    studio.assert_refused(&["overlay.0.scale_bar=main"], &["an overlay has one of"]);
}

#[test]
fn a_scale_bar_is_as_long_as_it_says_on_the_ground_and_the_arrow_points_north() {
    let studio = Studio::on_land(
        33,
        |_, _| 2.0,
        "camera.main = { position = [0, 12, 0], rotation = [-90, 90, 0], focal_length = 56.25 }
        overlay = [{ scale_bar = 'land', size = 0.1 }, { north_arrow = 'land' }]",
    );
    let film = studio.load(&[]).film;
    let Element::Shape { polygons, .. } = &elements(&film, 0)[0] else {
        panic!("the bar comes first")
    };
    // The picture spans 6.4 m, and the bar's square ends add its width.
    assert_near(polygons[0][1].x - polygons[0][0].x - 0.004, 2.0 / 6.4, 1e-3);
    let [length, north] = &captions(&film, 0)[..] else {
        panic!("each has one")
    };
    assert_eq!([&*length.text, &*north.text], ["2 m", "N"]);
    // The camera's top is to the west.
    assert!(north.position.abs_diff_eq(Vec2::new(0.54, 0.5), 1e-4));
}

#[test]
fn values_take_the_place_of_their_names_and_all_other_braces_stay_text() {
    let studio = Studio::new(
        "film.duration = 100\ntime.speed = 2\ncamera.main = {}\nplanet = { body = 'earth', date = 1999-12-31T23:59:00Z }
        object.probe.position = [{ t = 0, v = [0, 0, 0], ease = 'linear' }, { t = 200, v = [0, 4000, 0] }]
        [[title]]
        text = '{time} {} {t} {d} {h} {v} {c} {n}'
        [title.values]
        t = { show = 'time', decimals = 1 }
        d = { show = 'date', format = '%Y {t} %H:%M' }
        h = { show = 'altitude', of = 'probe', thousands = ',' }
        v = { show = 'speed', of = 'probe', scale = 3.6 }
        c.show = 'timecode'
        n = { number = -0.001, decimals = 1 }",
    );
    assert_eq!(
        texts(&studio.load(&[]).film, 61 * 24 + 12),
        ["{time} {} 61.5 2000 {t} 00:01 2,460 72 00:01:01:12 0.0"]
    );
    studio.assert_refused(&["title.0.values.x.show=frame"], &["the text has no `{x}`"]);
    studio.assert_refused(&["title.0.values.h.show=height"], &["needs a terrain"]);
    studio.assert_refused(&["title.0.values.d.format='%'"], &["for example"]);
}

#[test]
fn a_label_follows_its_thing_and_hides_behind_a_wall_or_a_hill_or_out_of_frame() {
    let studio = Studio::on_land(
        33,
        |x, z| if x > 0.0 && z.abs() < 2.0 { 5.0 } else { -9.0 },
        &format!(
            "{FRONT_CAMERA}object.wall = {{ shape = 'box', size = [1, 9, 0.1], position = [-1, 0, 5] }}
        object.ball = {{ shape = 'sphere', size = 0.5, position = [0, 0, -10] }}
        title = [{{ text = 'ball', track = 'ball', size = 0.03, offset = [0, -0.1] }}]"
        ),
    );
    let label = |x: f64, more: &str| {
        captions(
            &studio.load(&[&format!("object.ball.position=[{x},0,-10]"), more]).film,
            9,
        )
        .pop()
    };
    let wall = "object.wall.visible=true";
    assert!(
        label(-1.6, wall)
            .unwrap()
            .position
            .abs_diff_eq(Vec2::new(0.375, 0.4), 1e-5)
    );
    assert!(label(-4.0, wall).is_none() && label(-4.0, "object.wall.visible=false").is_some());
    assert!(label(3.0, wall).is_none() && label(3.0, "terrain.land.visible=false").is_some());
    assert!(label(7.0, "terrain.land.visible=false").is_none());
}

#[test]
fn labels_that_cross_keep_clear_without_a_jump_and_whichever_frame_comes_first() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}film.duration = 8\nobject.a = {{}}
        object.b.position = [{{ t = 0, v = [-2.5, 0, 0], ease = 'linear' }}, {{ t = 8, v = [2, 0, 0] }}]
        title = [{{ text = 'Alpha', track = 'a', size = 0.04 }}, {{ text = 'Bravo', track = 'b', size = 0.04 }}]"
    ));
    let film = studio.load(&[]).film;
    let places: Vec<Vec<Vec2>> = (0..192)
        .map(|frame| captions(&film, frame).iter().map(|caption| caption.position).collect())
        .collect();
    let overlap = |pair: &&Vec<Vec2>| (pair[0] - pair[1]).abs().cmplt(Vec2::new(0.1, 0.04)).all();
    assert!(places.iter().filter(overlap).count() <= 4);
    assert!(
        places
            .windows(2)
            .all(|pair| pair[0][0] == pair[1][0] && pair[0][1].distance(pair[1][1]) < 0.05)
    );
    assert_eq!(captions(&studio.load(&[]).film, 110)[1].position, places[110][1]);
}

#[test]
fn a_title_on_a_dome_stands_with_its_top_toward_the_zenith() {
    let studio = Studio::new(
        "film.size = [128, 128]\ncamera.main.projection = 'fisheye'\ntitle = [{ text = 'TTT', size = 0.15, dome = [90, 45] }]",
    );
    let moments = studio.load(&[]).png(0).moments();
    // It is half way to the right edge, on its side, and its bars are nearer the middle than its stems.
    assert!(
        (91.0..95.5).contains(&moments.centroid) && moments.variance < 25.0,
        "{}",
        moments.centroid
    );
}

#[test]
fn a_cue_shows_on_the_frames_whose_rounded_times_it_holds_at_ntsc_rates() {
    let studio = Studio::new(
        "film = { fps = 29.97, duration = 4000 }\ncamera.main = {}\nsubtitles = [{ file = 'a.srt', burn = true }]",
    );
    // Frame 2 is at 66.73 ms and frame 5 at 166.83 ms. Frame 107,892 is 3.6 ms short of an hour.
    let srt =
        "1\n00:00:00,067 --> 00:00:00,167\n<i>x < y</i> {\\an8}&amp; {z}\n\n2\n01:00:00,000 --> 01:00:00,040\n1984\n";
    let vtt = "WEBVTT\n\nNOTE a remark\n\n00:00.067 --> 00:00.167 align:start\n<v Ann>x &lt; y &amp; {z}\n\nlast\n01:00:00.000 --> 01:00:00.040\n1984";
    for text in [
        srt.into(),
        format!("\u{feff}{}", srt.replace('\n', "\r\n")),
        srt.replace("\n\n", "\n"),
        vtt.into(),
    ] {
        let film = studio.write("a.srt", text).load(&[]).film;
        let shown = |frames: std::ops::Range<u32>, text: &str| {
            frames
                .filter(|&frame| texts(&film, frame) == [text])
                .collect::<Vec<_>>()
        };
        assert_eq!(shown(0..9, "x < y & {z}"), [2, 3, 4]);
        assert_eq!(shown(107_890..107_896, "1984"), [107_893]);
    }
    studio
        .write("a.srt", srt.replace("--> 01", "-> 01"))
        .assert_refused(&[], &["a.srt", "line 6", "-->"]);
    studio
        .write("a.srt", srt.replace("00,167", "0x,167"))
        .assert_refused(&[], &["line 2", "is not a time"]);
    studio
        .write("a.srt", srt.replace("1984", "مرحبا"))
        .assert_refused(&[], &["the font has no", "3600.000 s"]);
}
