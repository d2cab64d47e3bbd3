//! Routes: reading them, following them and drawing them.

use glam::DVec3;

use crate::testing::*;

/// On this sphere, a thousandth of a degree is 100 m.
const PLANET: &str = "film.duration = 100
    planet = { radius = 5729577.951308232, origin = { lat = 0, lon = 0 } }
    camera.main = {}
    object.rider.follow.path = 'route'\n";

const GPX: &str = r#"<?xml version="1.0"?><gpx xmlns="http://www.topografix.com/GPX/1/1"><trk><name>Out</name><trkseg>
<trkpt lat="0" lon="0"><ele>5</ele><time>2020-01-01T00:00:00Z</time></trkpt>
<trkpt lat="0" lon="0.001"><ele>5</ele><time>2020-01-01T00:00:10Z</time></trkpt>
<trkpt lat="0" lon="0.003"><ele>5</ele><time>2020-01-01T01:00:50+01:00</time></trkpt>
</trkseg></trk></gpx>"#;

const KML: &str = r#"<kml xmlns:gx="x"><Placemark><name>Out</name><gx:Track><altitudeMode>absolute</altitudeMode>
<when>2020-01-01T00:00:00Z</when><when>2020-01-01T00:00:10Z</when><when>2020-01-01T00:00:50Z</when>
<gx:coord>0 0 5</gx:coord><gx:coord>0.001 0 5</gx:coord><gx:coord>0.003 0 5</gx:coord></gx:Track></Placemark></kml>"#;

const GEOJSON: &str = r#"{"type": "FeatureCollection", "features": [
{"type": "Feature", "properties": {"name": "Back"}, "geometry": {"type": "LineString", "coordinates": [[1, 1], [2, 2]]}},
{"type": "Feature", "properties": {"name": "Out", "coordTimes": [100, 110, 150]},
 "geometry": {"type": "LineString", "coordinates": [[0, 0, 5], [0.001, 0, 5], [0.003, 0, 5]]}}]}"#;

const CSV: &str = "name,lat,lon,ele,time\nOut,0,0,5,0\nOut,0,0.001,5,10\nBack,1,1,1,20\nOut,0,0.003,5,50\n";

fn riding(name: &str, text: &str) -> Studio {
    let studio = Studio::new(&format!(
        "{PLANET}path.route = {{ file = '{name}', where = {{ Name = 'out' }} }}"
    ));
    studio.write(name, text);
    studio
}

#[test]
fn every_format_and_every_spreadsheets_form_gives_the_same_ride() {
    let continental = format!(
        "\u{feff}My walk\r\n\r\n{}",
        CSV.replace(',', ";").replace('.', ",").replace('\n', "\r\n;;;;\r\n")
    );
    let in_feet = CSV
        .replace("lat,lon,ele", "Latitude\tLONGITUDE\tAltitude (ft)")
        .replace(",5,", ",16.404199,")
        .replace(',', "\t");
    for (name, text) in [
        ("a.gpx", GPX),
        ("a.KML", KML),
        ("a.geojson", GEOJSON),
        ("a.csv", CSV),
        ("b.csv", &continental),
        ("a.tsv", &in_feet),
    ] {
        let studio = riding(name, text);
        for (time, east) in [(0.0, 0.0), (5.0, 50.0), (10.0, 100.0), (30.0, 200.0), (99.0, 300.0)] {
            assert_close(studio.locate("rider", time, &[]), [east, 5.0, 0.0], 0.02);
        }
    }
}

#[test]
fn a_speed_or_a_time_scale_sets_the_pace() {
    let studio = riding("a.gpx", GPX);
    assert_near(
        studio.locate("rider", 3.0, &["object.rider.follow.speed=7"]).x,
        21.0,
        1e-3,
    );
    let faster = ["object.rider.follow.time_scale=5", "object.rider.follow.start=1"];
    assert_near(studio.locate("rider", 3.0, &faster).x, 100.0, 1e-3);
}

#[test]
fn info_gives_the_length_on_the_earth() {
    let info = riding("a.gpx", GPX).info("a.gpx").json;
    assert_eq!([&info["points"], &info["duration"]].map(number), [3.0, 50.0]);
    assert_near(number(&info["length"]), 6_378_137.0 * 0.003_f64.to_radians(), 1e-6);
}

#[test]
fn a_long_leg_follows_the_globe_and_a_route_with_no_heights_lies_on_the_ground() {
    let studio = Studio::new(&format!(
        "{PLANET}path.route.file = 'a.csv'\nobject.rider.follow.speed = 1e6\nterrain.land.fractal = {{}}"
    ));
    studio.write("a.csv", "lat,lon\n0,0\n0,90\n");
    let geo = &studio.probe(4.5, &[])["nodes"]["rider"]["geo"];
    assert_near(number(&geo["lon"]), 45.0, 0.5);
    let on_ground = &studio.probe(4.5, &["object.rider.above=land"])["nodes"]["rider"]["geo"];
    assert_near(number(&geo["altitude"]), number(&on_ground["altitude"]), 1000.0);
    let start = |overrides: &[&str]| studio.locate("rider", 0.0, overrides);
    assert_close(
        start(&["object.rider.above=land", "object.rider.position=[0,2,0]"]),
        start(&[]) + DVec3::Y * 2.0,
        1e-4,
    );
}

#[test]
fn smoothing_takes_out_a_zigzag_and_keeps_the_ends() {
    let row = |index: i32| format!("{index},0,{}\n", if index % 100 == 0 { 0 } else { index % 2 * 2 - 1 });
    let studio = Studio::new(
        "film.duration = 9\ncamera.main = {}\npath.route.file = 'a.csv'\nobject.rider.follow = { path = 'route', speed = 20 }",
    );
    studio.write("a.csv", format!("x,y,z\n{}", (0..=100).map(row).collect::<String>()));
    let smoothed = |time: f64| studio.locate("rider", time, &["path.route.smooth=10"]);
    assert!([1.0, 2.3, 3.7].iter().all(|&time| smoothed(time).z.abs() < 0.02));
    assert_close(smoothed(9.0), [100.0, 0.0, 0.0], 1e-9);
}

#[test]
fn a_bad_route_is_refused_with_its_line_and_its_cause() {
    for (name, text, words) in [
        (
            "a.gpx",
            GPX.replace("lat=\"0\" lon=\"0.001\"", "lon=\"0.001\""),
            "on line 3, a point has no `lat`",
        ),
        (
            "a.gpx",
            GPX.replace("00:00:10Z", "ten"),
            "on line 3, `2020-01-01Tten` is not a date",
        ),
        (
            "a.gpx",
            GPX.replace(":10Z", ":00Z").replace(":50+", ":00+"),
            "times do not run forward",
        ),
        ("a.gpx", GPX[..150].into(), "not whole XML"),
        (
            "a.kml",
            KML.replace("0.003 0 5", "0.003"),
            "on line 3, `0.003` is not a longitude",
        ),
        (
            "a.geojson",
            GEOJSON.replace("[2, 2]", "[500000, 4100000]"),
            "in feature 1, longitude 500000",
        ),
        (
            "a.geojson",
            GEOJSON.replace("\"Out\"", "\"Oat\""),
            "no feature's `Name` is `out`",
        ),
        (
            "a.csv",
            CSV.replace("Back,1,1", "\n\nBack,1,x"),
            "on line 6, expected a number, found `x`",
        ),
        (
            "a.csv",
            CSV.replace("0.001", "0,001"),
            "on line 3, there are more cells than headings",
        ),
        ("a.csv", CSV.replace("lat", "north"), "no row of headings"),
        ("a.kmz", String::new(), "unzip it"),
    ] {
        riding(name, &text).assert_refused(&[], &[words]);
    }
    let flat = Studio::new("film.duration = 1\ncamera.main = {}\npath.route.file = 'a.gpx'");
    flat.write("a.gpx", GPX).assert_refused(&[], &["need a `[planet]`"]);
}

#[test]
fn a_line_has_its_width_in_pixels_or_in_metres_and_draws_itself_on() {
    // A metre is two pixels.
    let studio = Studio::new(
        "film = { duration = 1, size = [128, 64] }
        render.transparent = true
        sky.color = [0, 0, 0]
        path.route.points = [[-20, 0, 0], [20, 0, 0]]
        line.drawn = { path = 'route', color = [0, 1, 0], pixels = 5 }
        camera.main = { position = [0, 0, 64], focal_length = 36 }",
    );
    let area = |overrides: &[&str]| f64::from(studio.light(0, overrides).mean().y) * 128.0 * 64.0;
    assert_near(area(&[]), 80.0 * 5.0, 12.0);
    assert_near(area(&["camera.main.position=[0,0,128]"]), 40.0 * 5.0, 6.0);
    assert_near(area(&["line.drawn.width=4"]), 80.0 * 8.0, 16.0);
    assert_near(area(&["line.drawn.start=0.25", "line.drawn.end=0.5"]), 20.0 * 5.0, 4.0);
    assert_eq!(area(&["line.drawn.end=0"]), 0.0);
}

#[test]
fn a_draped_line_shows_all_along_rough_ground() {
    let studio = Studio::on_land(
        129,
        |x, z| 30.0 + 8.0 * (x / 5.0).sin() * (z / 7.0).cos(),
        "film.size = [96, 96]
        terrain.land.material = { unlit = true, color = [0, 0, 0] }
        path.route.points = [[-70, 0, 0], [70, 0, 0]]
        line.drawn = { path = 'route', on = 'land', pixels = 6 }
        camera.main = { position = [0, 300, 0], look_at = [0, 0, 0], fov = 20 }",
    );
    assert!(studio.light(0, &[]).row(48).iter().all(|&light| light > 0.95));
}
