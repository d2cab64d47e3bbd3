//! Several rasters as one land, flat or on a planet.

use glam::Vec3;

use crate::testing::{fixtures::*, *};

/// An ESRI grid with its south-west corner at `corner`. `height` takes a sample's own x and y.
fn grid(size: [u32; 2], corner: [f64; 2], cell: f64, height: impl Fn(f64, f64) -> f64) -> String {
    let mut text = format!(
        "ncols {}\nnrows {}\nxllcorner {}\nyllcorner {}\ncellsize {cell}\n",
        size[0], size[1], corner[0], corner[1]
    );
    for row in (0..size[1]).rev() {
        for column in 0..size[0] {
            let [x, y] = [
                corner[0] + (f64::from(column) + 0.5) * cell,
                corner[1] + (f64::from(row) + 0.5) * cell,
            ];
            text += &format!("{} ", height(x, y));
        }
        text += "\n";
    }
    text
}

const MARS_DEGREES: &str =
    r#"GEOGCS["Mars",DATUM["Mars",SPHEROID["Mars",3396190,0]],UNIT["Degree",0.0174532925199433]]"#;

fn on_mars(more: &str) -> Studio {
    Studio::new(&format!("film.duration = 100\nplanet.body = 'mars'\n{more}"))
}

/// The altitudes of the ground at even steps from one latitude and longitude to another.
fn profile(studio: &Studio, from: [f64; 2], to: [f64; 2], steps: u32) -> Vec<f64> {
    let place = |[lat, lon]: [f64; 2]| format!("{{ lat = {lat}, lon = {lon} }}");
    let keys = format!(
        "[{{ t = 0, v = {}, ease = 'linear' }}, {{ t = 1, v = {} }}]",
        place(from),
        place(to)
    );
    let walker = format!("object.walker={{ above = 'land', geo = {keys} }}");
    let states = studio.states(times(1.0, steps.into()), &[], &[&walker]);
    states
        .iter()
        .map(|state| number(&state["nodes"]["walker"]["geo"]["altitude"]))
        .collect()
}

fn largest_step(heights: &[f64]) -> f64 {
    heights
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).abs())
        .fold(0.0, f64::max)
}

#[test]
fn adjacent_tiles_have_the_heights_of_one_file() {
    let hill = |x: f64, y: f64| 100.0 * (x / 200.0).sin() * (y / 150.0).cos();
    let studio = Studio::new(
        "film.duration = 1\ncamera.main = {}\nterrain.land.heights = 'whole.asc'
        object.walker = { above = 'land', position = [{ t = 0, v = [-200, 0, 100] }, { t = 1, v = [200, 0, 40] }] }",
    );
    studio.write("whole.asc", grid([32, 16], [0.0, 0.0], 30.0, hill));
    studio.write("tile_a.asc", grid([16, 16], [0.0, 0.0], 30.0, hill));
    studio.write("TILE_B.ASC", grid([16, 16], [480.0, 0.0], 30.0, hill));
    let walk = |overrides: &[&str]| studio.states(times(1.0, 100.0), &[], overrides);
    for (whole, tiled) in walk(&[]).iter().zip(walk(&["terrain.land.heights=tile_*.asc"])) {
        assert_close(position(&tiled, "walker"), position(whole, "walker"), 1e-4);
    }
    let view = [
        "terrain.land.heights=tile_*.asc",
        "render.transparent=true",
        "camera.main={ position = [0, 900, 300], look_at = [0, 0, 0], fov = 10 }",
    ];
    assert!(studio.light(0, &view).pixels().all(|pixel| pixel.w == 1.0));
}

#[test]
fn an_inset_keeps_its_heights_and_meets_the_coarse_land_with_no_cliff() {
    let studio = on_mars("camera.main = {}\nterrain.land.heights = ['inset.asc', 'globe.asc']");
    studio.write("globe.asc", grid([360, 180], [-180.0, -90.0], 1.0, |_, _| -1000.0));
    studio.write(
        "inset.asc",
        grid([64, 64], [20.0, 10.0], 0.001, |x, _| -700.0 + 1000.0 * (x - 20.0)),
    );
    studio.write("globe.prj", MARS_DEGREES).write("inset.prj", MARS_DEGREES);
    // The default origin is the inset's middle.
    assert_near(number(&studio.probe(0.0, &[])["camera"]["geo"]["lon"]), 20.032, 1e-9);
    let inside = profile(&studio, [10.03, 20.001], [10.03, 20.063], 2);
    for (found, expected) in inside.into_iter().zip([-699.0, -668.0, -637.0]) {
        assert_near(found, expected, 1e-3);
    }
    // Each step is 58 m, and the inset rises 1 m in one.
    assert!(largest_step(&profile(&studio, [10.03, 19.7], [10.03, 20.3], 600)) < 1.5);
    assert_near(profile(&studio, [10.0, 25.0], [10.0, 26.0], 1)[0], -1000.0, 1e-6);
}

#[test]
fn a_globe_has_no_step_at_its_maps_seam_or_at_a_pole() {
    let studio = on_mars("camera.main = {}\nterrain.land = { heights = 'globe.asc', detail = 1 }");
    let rough = |x: f64, y: f64| 3000.0 * (x * 1.7 + y * y).sin() * (1.0 + x / 360.0);
    // Its cell is rounded, as a label's is.
    studio
        .write("globe.asc", grid([90, 45], [0.0, -90.0], 4.0002, rough))
        .write("globe.prj", MARS_DEGREES);
    // Each step is 6 cm.
    assert!(largest_step(&profile(&studio, [20.0, 0.0085], [20.0, 0.0095], 1000)) < 0.3);
    assert!(largest_step(&profile(&studio, [89.9999, 30.0], [89.9999, 210.0], 200)) < 0.3);
}

#[test]
fn radii_become_heights_and_the_earths_sea_is_level() {
    let studio = on_mars("camera.main = {}\nterrain.land.heights = 'globe.asc'");
    studio
        .write("globe.asc", grid([8, 4], [-180.0, -90.0], 45.0, |_, _| 3_396_000.0))
        .write("globe.prj", MARS_DEGREES);
    assert_near(profile(&studio, [5.0, 5.0], [6.0, 6.0], 1)[0], -190.0, 1e-6);

    let studio = Studio::new(
        "film.duration = 1\nplanet.body = 'earth'\ncamera.main = {}\nterrain.land = { heights = 'coast.asc', detail = 1 }",
    );
    studio.write("coast.asc", grid([50, 50], [0.0, 0.0], 0.001, |x, _| (x - 0.025) * 1e4));
    let heights = profile(&studio, [0.02, 0.005], [0.02, 0.045], 4);
    assert!(heights[..2].iter().all(|height| height.abs() < 1e-6), "{heights:?}");
    assert_near(heights[4], 200.0, 5.0);
}

#[test]
fn a_raster_is_decoded_only_when_seen_and_its_fault_then_names_it() {
    let studio = on_mars(
        "film.size = [32, 32]
        terrain.land.heights = ['near.asc', 'far.asc']
        camera.main = { geo = { lat = 0.01, lon = 0.01, altitude = 900 }, rotation = [-90, 0, 0] }",
    );
    studio
        .write("near.asc", grid([20, 20], [0.0, 0.0], 0.001, |_, _| 5.0))
        .write("near.prj", MARS_DEGREES);
    studio
        .write("far.asc", grid([20, 20], [9.0, 0.0], 0.001, |_, _| 5.0) + "oops")
        .write("far.prj", MARS_DEGREES);
    let fault = |overrides: &[&str]| {
        let film = studio.load(overrides);
        let terrain = film
            .film
            .graph
            .terrains()
            .next()
            .unwrap()
            .land(crate::anim::clock::Now::both(0.0));
        if overrides.is_empty() {
            film.light(0);
        } else {
            film.states([0.0], &[]);
        }
        terrain.fault().cloned()
    };
    assert!(fault(&[]).is_none());
    let Some(crate::terrain::mosaic::lazy::Fault::File(message)) =
        fault(&["object.a={ geo = { lat = 0.01, lon = 9.01 }, above = 'land' }"])
    else {
        panic!("it was not read");
    };
    assert_contains(&message, &["far.asc", "on line 26"]);
}

/// From straight above, a pixel is a sample of a level, unlit land of 64 by 64 samples of 10 m.
fn map_view(keys: &str) -> Studio {
    let studio = Studio::new(&format!(
        "film = {{ duration = 1, size = [64, 64] }}
        terrain.land = {{ heights = 'land.asc', material = {{ unlit = true, color = [1, 1, 1] }}, {keys} }}
        camera.main = {{ position = [0, 64000, 0], look_at = [0, 0, 0], focal_length = 3600 }}"
    ));
    studio.write(
        "land.asc",
        grid([64, 64], [500_000.0, 0.0], 10.0, |x, _| (x - 500_000.0) / 100.0),
    );
    studio.write("land.prj", "Projection UTM\nZone 31\nUnits METERS\n");
    studio
}

fn assert_color(picture: &Picture, [x, y]: [u32; 2], expected: [f32; 3]) {
    let found = picture.at(x, y).truncate();
    assert!(found.abs_diff_eq(Vec3::from(expected), 0.02), "{found} at {x}, {y}");
}

#[test]
fn a_picture_covers_only_the_ground_that_its_world_file_or_its_bounds_give() {
    let studio = map_view("image = 'red.png'");
    studio.write("red.png", png(8, 8, |_, _| [255, 0, 0, 255]));
    studio.write("red.PGW", "\u{feff}40,0\r\n0\r\n\r\n0\r\n-40\r\n500340\r\n620\r\n");
    // The zone's central meridian is 3° east, and 320 m are about 0.00288°.
    let by_bounds = "terrain.land.image={ file = 'red.png', bounds = [3.00288, 0.00289, 3.00576, 0.00579] }";
    for overrides in [&[][..], &[by_bounds]] {
        let picture = studio.light(0, overrides);
        assert_color(&picture, [34, 29], [1.0, 0.0, 0.0]);
        assert_color(&picture, [29, 10], [1.0; 3]);
        assert_color(&picture, [50, 34], [1.0; 3]);
    }
    studio.write("red.PGW", "40 3 3 -40 500340 620");
    studio.assert_refused(&[], &["red.PGW", "turned or flipped"]);
}

#[test]
fn a_finer_picture_wins_and_fades_in_and_a_grey_one_keeps_the_colours_beneath() {
    let studio = map_view("image = ['inset.png', 'base.png']");
    studio
        .write("base.png", png(4, 4, |_, _| [0, 0, 188, 255]))
        .write("base.pgw", "160 0 0 -160 500080 560");
    studio
        .write("inset.png", png(96, 96, |_, _| [0, 255, 0, 255]))
        .write("inset.pgw", "5 0 0 -5 500082.5 557.5");
    let picture = studio.light(0, &[]);
    assert_color(&picture, [32, 32], [0.0, 1.0, 0.0]);
    assert_color(&picture, [5, 32], [0.0, 0.0, 0.5]);
    assert!((0.05..0.6).contains(&picture.at(11, 32).y));

    studio.write(
        "inset.png",
        png(96, 96, |x, y| {
            if x / 8 == 6 && y / 8 == 6 {
                [0, 0, 0, 255]
            } else {
                [60, 60, 60, 255]
            }
        }),
    );
    let picture = studio.light(0, &[]);
    assert_color(&picture, [33, 33], [0.0; 3]);
    // The inset's mean takes the tone beneath, so what is not black is a little brighter than that.
    assert_color(&picture, [18, 18], [0.0, 0.0, 0.51]);
}

#[test]
fn color_by_maps_heights_slopes_and_other_rasters() {
    // Viridis runs from #440154 through #21918c to #fde725.
    let [first, middle, last] = [[0.058, 0.0, 0.089], [0.015, 0.283, 0.262], [0.982, 0.799, 0.019]];
    let studio = map_view("color_by = { range = [1, 5.5] }");
    let picture = studio.light(0, &[]);
    assert_color(&picture, [4, 9], first);
    assert_color(&picture, [32, 9], middle);
    assert_color(&picture, [60, 9], last);
    // One in a hundred is 0.573°.
    let by_slope = studio.light(0, &["terrain.land.color_by={ field = 'slope', range = [0, 1.146] }"]);
    assert_color(&by_slope, [9, 9], middle);
    studio.write("other.asc", grid([4, 4], [500_000.0, 0.0], 80.0, |_, _| 7.0));
    let by_file = studio.light(0, &["terrain.land.color_by={ file = 'other.asc', range = [0, 7] }"]);
    assert_color(&by_file, [9, 50], last);
    assert_color(&by_file, [50, 9], [1.0; 3]);
}

#[test]
fn a_polygon_tints_the_ground_within_it() {
    let studio = map_view("tint = { file = 'lake.kml', color = [0, 0, 1], opacity = 0.75 }");
    let ring = "<LinearRing><coordinates>3,0 3.00576,0 3, 0.00579 3,0</coordinates></LinearRing>";
    studio.write(
        "lake.kml",
        format!("<kml><Placemark><Polygon><outerBoundaryIs>{ring}</outerBoundaryIs></Polygon></Placemark></kml>"),
    );
    let picture = studio.light(0, &[]);
    assert_color(&picture, [29, 34], [0.25, 0.25, 1.0]);
    assert_color(&picture, [34, 29], [1.0; 3]);
}

#[test]
fn a_mosaic_names_each_file_that_it_cannot_place() {
    let studio = on_mars("camera.main = {}\nterrain.land.heights = 'land.asc'");
    studio
        .write("land.asc", grid([4, 4], [0.0, 0.0], 30.0, |_, _| 0.0))
        .write("plain.png", png(4, 2, |_, _| [9; 4]));
    studio.assert_refused(&[], &["land.asc", "does not name its projection"]);
    studio.assert_refused(
        &["terrain.land={ fractal = {}, image = 'plain.png' }"],
        &["plain.png", "does not say where it lies"],
    );
    studio.assert_refused(&["terrain.land.heights=*.hgt"], &["no file matches this pattern"]);
    studio.assert_refused(&["terrain.land.heights=[]"], &["is empty"]);
    studio.assert_refused(
        &["terrain.land.heights={ file = 'land.asc', bounds = [0, 9, 5, 1] }"],
        &["west, south, east and north"],
    );
}
