//! How terrain is drawn and lit.

use std::f64::consts::PI;

use super::land;
use crate::testing::{fixtures::*, *};

/// From so far above that a pixel is a metre at any height.
const MAP_VIEW: &str = "camera.main = { position = [0, 10000, 0], look_at = [0, 0, 0], focal_length = 5625 }\n";

#[test]
fn the_drawn_outline_is_within_a_pixel_of_the_heights_near_and_far() {
    // One sample in each column is the highest, and a single spike stands alone.
    let crest = |x: f32| 20.0 + 6.0 * (x / 9.0).sin() + 1.5 * (x * 0.9).sin() + if x == 37.0 { 25.0 } else { 0.0 };
    let interpolated = |x: f32| crest(x.floor()) * (1.0 - x + x.floor()) + crest(x.floor() + 1.0) * (x - x.floor());
    let lowest = (-512..=512).map(|x| crest(x as f32)).fold(f32::MAX, f32::min) - 20.0;
    let studio = land(
        1025,
        |x, z| crest(x) - (z - 3.0).abs().min(20.0),
        "",
        "render.transparent = true\ncamera.main.position = [37, 25, 1e5]",
    );
    for (metres_a_pixel, exaggeration) in [(0.2_f32, 1.0), (2.0, 1.0), (2.0, 5.0)] {
        let exaggerated = |height: f32| lowest + (height - lowest) * exaggeration;
        let lens = format!("camera.main.focal_length={}", 36.0 * 99_997.0 / 256.0 / metres_a_pixel);
        let scale = format!("terrain.land.exaggeration={exaggeration}");
        let picture = studio.light(0, &["film.size=[256,256]", &lens, &scale]);
        for column in 2..254 {
            let sky_rows = (0..256).take_while(|&y| picture.at(column, y).w < 0.5).count();
            let drawn = 25.0 + (128.0 - sky_rows as f32) * metres_a_pixel;
            // The range of heights within the pixel filter's radius.
            let mut low = f32::MAX;
            let mut high = f32::MIN;
            for tenths in -15..=15 {
                let x = 37.0 + (column as f32 + 0.5 - 128.0 + tenths as f32 / 10.0) * metres_a_pixel;
                let height = exaggerated(interpolated(x));
                low = low.min(height);
                high = high.max(height);
            }
            let allowed = low - metres_a_pixel..=high + metres_a_pixel;
            assert!(allowed.contains(&drawn), "column {column}: {drawn} for {low} to {high}");
        }
        // The spike is narrower than a far pixel, and shows only in part.
        let half_way_up = 128.0 - (exaggerated(crest(37.0) - 12.5) - 25.0) / metres_a_pixel;
        let row = half_way_up.max(0.0) as u32;
        assert!(picture.at(127, row).w + picture.at(128, row).w > 0.1);
    }
}

#[test]
fn no_sky_shows_through_cracks_from_orbit_down_to_the_ground() {
    let studio = Studio::new(
        "film.size = [192, 108]
        render = { transparent = true, samples = 4 }
        terrain.land = { fractal.seed = 3, surround = true }
        camera.main = { above = 'land', rotation = [-50, 20, 0] }",
    );
    for height in [20_000, 900, 40, 2] {
        let picture = studio.light(0, &[&format!("camera.main.position=[30,{height},50]")]);
        assert!(picture.pixels().all(|pixel| pixel.w == 1.0), "from {height} m");
    }
}

#[test]
fn slopes_obey_the_cosine_law_and_ridges_and_objects_shadow_each_other() {
    let sun = format!("light.sun = {{ kind = 'sun', azimuth = 270, elevation = 30, intensity = {PI} }}");
    let ramp = land(129, |x, _| x * 0.5, MATT, &format!("{MAP_VIEW}{sun}"));
    for exaggeration in [0.0, 1.0, 4.0] {
        let facing = (30f64.to_radians() + f64::atan(0.5 * exaggeration)).sin();
        ramp.light(0, &[&format!("terrain.land.exaggeration={exaggeration}")])
            .assert_uniform(facing, 0.003);
    }
    // A ridge 300 m high and far out of view casts 519.6 m of shadow, to x = 9.6.
    let things = format!(
        "object.slab = {{ shape = 'plane', size = 8, position = [-10, 1, -20], {MATT} }}
        object.roof = {{ shape = 'plane', size = [2, 20], position = [10, 8, 20] }}"
    );
    let ridge = land(
        1025,
        |x, _| (300.0 - (x + 510.0).abs() * 150.0).max(0.0),
        MATT,
        &format!("{MAP_VIEW}{sun}\n{things}"),
    );
    let picture = ridge.light(0, &["render.bounce=false"]);
    let row = picture.row(32);
    let shadow_length: f64 = row.iter().map(|value| 1.0 - value / 0.5).sum();
    assert_near(shadow_length, 32.0 + 9.6, 1.5);
    let penumbra = row.iter().filter(|&&value| value > 0.02 && value < 0.48).count();
    assert!((2..=14).contains(&penumbra));
    assert_eq!(picture.at(22, 12).y, 0.0);
    assert!(picture.at(55, 52).y < 0.25 && picture.at(55, 32).y > 0.49);
    // And land with an edge shadows what lies beneath it.
    let raised = land(
        17,
        |_, _| 10.0,
        MATT,
        &format!("{MAP_VIEW}{sun}\nobject.floor = {{ shape = 'plane', size = 99, {MATT} }}"),
    )
    .light(0, &["film.size=[256,256]", "render.bounce=false"]);
    assert!(raised.at(196, 128).y == 0.0 && raised.at(128, 128).y > 0.49 && raised.at(40, 128).y > 0.49);
}

#[test]
fn a_valley_sees_the_share_of_the_sky_that_its_walls_leave() {
    // A V of 45° walls leaves cos 45° of the cosine-weighted sky.
    let studio = land(
        257,
        |x, _| x.abs().min(100.0),
        "material = { color = [1, 0, 1], specular = 0 }",
        &format!("{MAP_VIEW}sky.color = [1, 1, 1]"),
    );
    let floor = |setting: &str| {
        let picture = studio.light(0, &["film.size=[255,255]", setting]);
        (96..160).map(|y| picture.at(127, y).x).sum::<f32>() / 64.0
    };
    assert_near(floor("render.bounce=false"), 0.5f64.sqrt(), 0.06);
    assert_near(
        floor("terrain.land.material.color=[0.01,0,0]") / 0.01,
        0.5f64.sqrt(),
        0.06,
    );
    // White walls give back all that they hide.
    assert_near(floor("render.bounce=true"), 1.0, 0.02);
}

#[test]
fn holes_have_clean_edges_with_no_fringe_and_a_surround_fills_them() {
    let holed = |x: f32, z: f32| {
        if x.abs() < 10.0 && z.abs() < 10.0 {
            f32::NAN
        } else {
            -4000.0
        }
    };
    let lit = format!(
        "{MAP_VIEW}render.transparent = true\nlight.sun = {{ kind = 'sun', elevation = 30, intensity = {PI} }}"
    );
    let studio = land(49, holed, "position = [0, 4000, 0], image = 'image.img'", &lit);
    let image: Vec<u8> = (0..49 * 49)
        .map(|index| if (12..37).contains(&(index % 49)) { 0 } else { 255 })
        .collect();
    studio.write(
        "image.img",
        pds3(
            [49; 2],
            "SAMPLE_TYPE = UNSIGNED_INTEGER SAMPLE_BITS = 8 CORE_NULL = 0",
            "",
            &image,
        ),
    );
    let picture = studio.light(0, &["film.size=[256,256]"]);
    let area = picture.pixels().map(|pixel| f64::from(pixel.w)).sum::<f64>() / 16.0;
    assert_near(area, 48.0 * 48.0 - 20.0 * 20.0, 60.0);
    for pixel in picture.pixels() {
        assert_near(pixel.y, f64::from(pixel.w) * 0.5, 0.003);
    }
    let filled = studio.light(0, &["terrain.land.surround=true"]);
    assert!(filled.pixels().all(|pixel| pixel.w == 1.0 && pixel.y > 0.3));
}

#[test]
fn an_image_lands_by_its_map_coordinates_at_its_full_resolution() {
    let studio = land(65, |_, _| 0.0, "image = 'image.img', material.unlit = true", MAP_VIEW);
    // Quarter-metre pixels from x = -20, z = -24 on, with a bright block centred on x = 5, z = -9.
    let block = |index: u32| {
        if (index % 160).abs_diff(100) <= 6 && (index / 160).abs_diff(60) <= 6 {
            255
        } else {
            u8::from(index.is_multiple_of(2) && index / 160 > 100) * 255
        }
    };
    let image = |corner: [f64; 2]| {
        pds3(
            [160; 2],
            "SAMPLE_TYPE = UNSIGNED_INTEGER SAMPLE_BITS = 8",
            &projection(0.25, corner),
            &(0..160 * 160).map(block).collect::<Vec<u8>>(),
        )
    };
    studio.write("image.img", image([5012.0, 8992.0]));
    let close_up = |x: i32, z: i32| {
        let camera =
            format!("camera.main={{ position = [{x}, 10000, {z}], look_at = [{x}, 0, {z}], focal_length = 90000 }}");
        studio.light(0, &[&camera])
    };
    let bright = close_up(5, -9).moments();
    assert_near(bright.centroid, 32.0, 0.2);
    assert_near(bright.total.sqrt(), 13.0 * 4.0, 2.5);
    let stripes = close_up(0, 10).row(32);
    assert!(stripes.iter().any(|&value| value > 0.6) && stripes.iter().any(|&value| value < 0.1));
    studio
        .write("image.img", image([9000.0, 0.0]))
        .assert_refused(&[], &["wholly outside"]);
}

#[test]
fn the_mars_palette_follows_its_formula() {
    let colors = "palette = 'mars', dust_color = [1, 0.5, 0], rock_color = [0, 0.5, 1], exaggeration = 0";
    let studio = land(
        129,
        |x, _| x * 0.64,
        colors,
        &format!("{MAP_VIEW}sky.color = [1, 1, 1]"),
    );
    studio.write("grey.png", png(4, 4, |_, _| [204, 204, 204, 255]));
    let assert_color = |overrides: &[&str], grey: f32, blend: f32| {
        let expected = glam::Vec3::new(1.0 - blend, 0.5, blend) * grey;
        let found = studio.light(0, overrides).centre().truncate();
        assert!(found.abs_diff_eq(expected, 0.006), "{overrides:?}");
    };
    assert_color(&[], 0.5, 0.5);
    assert_color(&["terrain.land.image=grey.png"], 0.8, 0.2);
    assert_color(&["terrain.land.slope_weight=0"], 0.5, 0.0);
}

#[test]
fn terrain_is_in_the_passes() {
    let studio = land(129, |x, _| 100.0 + x * 0.75, "", MAP_VIEW);
    let layers = studio
        .load(&[])
        .layers(12, &[Aov::Depth, Aov::Normal, Aov::Motion, Aov::Id]);
    assert_near(layers.at("Z", 31, 32), 9900.37, 0.05);
    assert_near(layers.at("normal.X", 32, 32), -0.6, 0.001);
    assert_near(layers.at("motion.X", 32, 32), 0.0, 0.01);
    assert!(layers.manifest["land"].is_string());
}
