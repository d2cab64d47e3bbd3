//! Terrain: where it is, how it is drawn and lit, and what stands on it.

use std::f64::consts::PI;

use crate::{fixtures::*, studio::*};

const WHITE: &str = "material = { color = [1, 1, 1], specular = 0 }";

/// From so far above that a pixel is a metre at any height.
const MAP_VIEW: &str = "camera.main = { position = [0, 10000, 0], look_at = [0, 0, 0], focal_length = 5625 }\n";

fn land(side: u32, height: impl Fn(f32, f32) -> f32, keys: &str, more: &str) -> Studio {
    let studio = Studio::new(&format!("terrain.land = {{ heights = 'land.img', {keys} }}\n{more}"));
    studio.write("land.img", elevation_model(side, height));
    studio
}

#[test]
fn above_counts_from_the_surface_or_the_nearest_real_sample() {
    let ramp = |x: f32, z: f32| {
        if x > 4.5 && z > 0.5 {
            f32::NAN
        } else {
            100.0 + x + 2.0 * z
        }
    };
    let studio = land(
        21,
        ramp,
        "",
        "camera.main = { above = 'land', position = [1.5, 2, -3.25] }\nobject.a.above = 'land'\nobject.b.parent = 'a'",
    );
    let y_at = |place: &str, flags: &str| {
        vector(&studio.probe(0.0, &format!("--set object.a.position={place} {flags}"))["nodes"]["b"]["position"]).y
    };
    assert_at(&studio.probe(0.0, "")["camera"]["position"], [1.5, 97.0, -3.25]);
    assert_eq!(
        [y_at("[0,1,0]", ""), y_at("[6,0,8.2]", ""), y_at("[-500,0,-3]", "")],
        [101.0, 120.0, 84.0]
    );
    // The lowest sample is 70, and stays where it is.
    assert_eq!(
        [0, 3].map(|times| y_at("[0,0,0]", &format!("--set terrain.land.exaggeration={times}"))),
        [70.0, 160.0]
    );
    assert_eq!(y_at("[0,0,0]", "--set terrain.land.position=[2,1000,0]"), 1098.0);
    studio
        .run("check film.toml --set object.a.above=b")
        .ends(2, &["not a terrain"]);
}

#[test]
fn a_camera_keeps_its_clearance_and_its_aim() {
    let studio = land(
        21,
        |x, _| x,
        "",
        "camera.main = { look_at = [0, 0, 0], orbit = { radius = 8, azimuth = 90 }, clearance = 2 }",
    );
    let camera = &studio.probe(0.0, "")["camera"];
    assert_at(&camera["position"], [8.0, 10.0, 0.0]);
    assert_at(
        &camera["forward"],
        (-glam::DVec3::new(8.0, 10.0, 0.0).normalize()).into(),
    );
    assert_at(
        &studio.probe(0.0, "--set camera.main.orbit.azimuth=270")["camera"]["position"],
        [-8.0, 0.0, 0.0],
    );
}

#[test]
fn the_drawn_outline_is_within_a_pixel_of_the_heights_near_and_far() {
    // One sample in each column is the highest, and a single spike stands alone.
    let crest = |x: f32| 20.0 + 6.0 * (x / 9.0).sin() + 1.5 * (x * 0.9).sin() + if x == 37.0 { 25.0 } else { 0.0 };
    let studio = land(
        1025,
        |x, z| crest(x) - (z - 3.0).abs().min(20.0),
        "",
        "render.transparent = true\ncamera.main.position = [37, 25, 1e5]",
    );
    for (metres_a_pixel, exaggeration) in [(0.2_f32, 1.0), (2.0, 1.0), (2.0, 5.0)] {
        let lowest = (-512..=512).map(|x| crest(x as f32)).fold(f32::MAX, f32::min) - 20.0;
        let flags = format!(
            "--size 256x256 --set camera.main.focal_length={} --set terrain.land.exaggeration={exaggeration}",
            36.0 * 99_997.0 / 256.0 / metres_a_pixel
        );
        let picture = studio.light(0, &flags);
        let drawn = |column: u32| {
            25.0 + ((0..256)
                .map(|y| picture.at(column, y).w)
                .take_while(|alpha| *alpha < 0.5)
                .count() as f32
                - 128.0)
                * -metres_a_pixel
        };
        for column in 2..254 {
            let near =
                (-15..=15).map(|tenths| 37.0 + (column as f32 + 0.5 - 128.0 + tenths as f32 / 10.0) * metres_a_pixel);
            let heights: Vec<f32> = near
                .map(|x| {
                    lowest
                        + (crest(x.floor()) * (1.0 - x + x.floor()) + crest(x.floor() + 1.0) * (x - x.floor()) - lowest)
                            * exaggeration
                })
                .collect();
            let (low, high) = (
                heights.iter().copied().fold(f32::MAX, f32::min),
                heights.iter().copied().fold(f32::MIN, f32::max),
            );
            assert!(
                (low - metres_a_pixel..=high + metres_a_pixel).contains(&drawn(column)),
                "column {column}: {} for {low} to {high}",
                drawn(column)
            );
        }
        // The spike is narrower than a far pixel, and shows only in part.
        let half_way_up = 128.0 - (lowest + (crest(37.0) - 12.5 - lowest) * exaggeration - 25.0) / metres_a_pixel;
        assert!(picture.at(127, half_way_up.max(0.0) as u32).w + picture.at(128, half_way_up.max(0.0) as u32).w > 0.1);
    }
}

#[test]
fn no_sky_shows_through_cracks_from_orbit_down_to_the_ground() {
    let studio = Studio::new(
        "film.size = [192, 108]\nrender = { transparent = true, samples = 4 }\nterrain.land = { fractal.seed = 3, surround = true }
        camera.main = { above = 'land', rotation = [-50, 20, 0] }",
    );
    for height in [20_000, 900, 40, 2] {
        assert!(
            studio
                .light(0, &format!("--set camera.main.position=[30,{height},50]"))
                .pixels()
                .all(|pixel| pixel.w == 1.0),
            "from {height} m"
        );
    }
}

#[test]
fn slopes_obey_the_cosine_law_and_ridges_and_objects_shadow_each_other() {
    let sun = format!("light.sun = {{ kind = 'sun', azimuth = 270, elevation = 30, intensity = {PI} }}");
    let ramp = land(129, |x, _| x * 0.5, WHITE, &format!("{MAP_VIEW}{sun}"));
    for exaggeration in [0.0, 1.0, 4.0] {
        let facing = (30f64.to_radians() + f64::atan(0.5 * exaggeration)).sin();
        ramp.light(0, &format!("--set terrain.land.exaggeration={exaggeration}"))
            .pixels()
            .for_each(|pixel| assert_near(pixel.y, facing, 0.003));
    }
    // A ridge 300 m high and far out of view casts 519.6 m of shadow, to x = 9.6.
    let things = format!(
        "object.slab = {{ shape = 'plane', size = 8, position = [-10, 1, -20], {WHITE} }}\nobject.roof = {{ shape = 'plane', size = [2, 20], position = [10, 8, 20] }}"
    );
    let ridge = land(
        1025,
        |x, _| (300.0 - (x + 510.0).abs() * 150.0).max(0.0),
        WHITE,
        &format!("{MAP_VIEW}{sun}\n{things}"),
    );
    let picture = ridge.light(0, "--set render.bounce=false");
    assert_near(
        picture.row(32).iter().map(|value| 1.0 - value / 0.5).sum::<f64>(),
        32.0 + 9.6,
        1.5,
    );
    assert!(
        (2..=14).contains(
            &picture
                .row(32)
                .iter()
                .filter(|&&value| value > 0.02 && value < 0.48)
                .count()
        )
    );
    assert_eq!(picture.at(22, 12).y, 0.0);
    assert!(picture.at(55, 52).y < 0.25 && picture.at(55, 32).y > 0.49);
    // And land with an edge shadows what lies beneath it.
    let raised = land(
        17,
        |_, _| 10.0,
        WHITE,
        &format!("{MAP_VIEW}{sun}\nobject.floor = {{ shape = 'plane', size = 99, {WHITE} }}"),
    )
    .light(0, "--size 256x256");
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
    assert_near(studio.light(0, "--size 255x255").centre().x, 0.5f64.sqrt(), 0.06);
    assert_near(
        studio.light(0, "--set terrain.land.exaggeration=0").centre().x,
        1.0,
        0.001,
    );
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
    let picture = studio.light(0, "--size 256x256");
    assert_near(
        picture.pixels().map(|pixel| f64::from(pixel.w)).sum::<f64>() / 16.0,
        48.0 * 48.0 - 20.0 * 20.0,
        60.0,
    );
    picture
        .pixels()
        .for_each(|pixel| assert_near(pixel.y, f64::from(pixel.w) * 0.5, 0.003));
    assert!(
        studio
            .light(0, "--set terrain.land.surround=true")
            .pixels()
            .all(|pixel| pixel.w == 1.0 && pixel.y > 0.3)
    );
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
    let close = |place: &str| {
        studio.light(
            0,
            &format!(
                "--set camera.main.position=[{}] --set camera.main.look_at=[{}] --set camera.main.focal_length=90000",
                place.replace(',', ",10000,"),
                place.replace(',', ",0,")
            ),
        )
    };
    let (area, middle, _) = close("5,-9").moments();
    assert_near(middle, 32.0, 0.2);
    assert_near(area.sqrt(), 13.0 * 4.0, 2.5);
    let stripes = close("0,10").row(32);
    assert!(stripes.iter().any(|&value| value > 0.6) && stripes.iter().any(|&value| value < 0.1));
    studio
        .write("image.img", image([9000.0, 0.0]))
        .run("check film.toml")
        .ends(2, &["wholly outside"]);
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
    for (flags, grey, blend) in [
        ("", 0.5, 0.5),
        ("--set terrain.land.image=grey.png", 0.8, 0.2),
        ("--set terrain.land.slope_weight=0", 0.5, 0.0),
    ] {
        let expected = glam::Vec3::new(1.0 - blend, 0.5, blend) * grey;
        assert!(
            studio.light(0, flags).centre().truncate().abs_diff_eq(expected, 0.006),
            "{flags}"
        );
    }
}

#[test]
fn a_seed_gives_one_land_of_the_size_asked_for_with_detail_below_its_grid() {
    let points: String = (0..400)
        .map(|i| {
            format!(
                "object.p{i} = {{ above = 'land', position = [{}, 0, {}] }}\n",
                i % 20 * 50 - 475,
                i / 20 * 50 - 475
            )
        })
        .collect();
    let studio = Studio::new(&format!(
        "camera.main = {{}}\nterrain.land.fractal = {{ seed = 7, size = 1000, height = 120 }}\n{points}"
    ));
    let heights = |flags: &str| {
        let state = studio.probe(0.0, flags);
        (0..400)
            .map(|i| vector(&state["nodes"][format!("p{i}")]["position"]).y)
            .collect::<Vec<f64>>()
    };
    let land = heights("");
    assert!(
        land.iter().all(|y| (-1.0..121.0).contains(y))
            && land.iter().any(|&y| y > 70.0)
            && land.iter().any(|&y| y < 15.0)
    );
    assert!(land == heights("") && land != heights("--set terrain.land.fractal.seed=8"));
    let relief: Vec<f64> = land
        .iter()
        .zip(heights("--set terrain.land.detail=0"))
        .map(|(a, b)| (a - b).abs())
        .collect();
    assert!(relief.iter().all(|&gap| gap < 1.0) && relief.iter().any(|&gap| gap > 0.01));
}

#[test]
fn a_frame_does_not_depend_on_those_before_it_or_on_the_cache() {
    let film = "film.fps = 4\nrender.samples = 4\nsky.preset = 'mars'\nobject.rock = { shape = 'box', size = 9, above = 'land' }
        light.sun = { kind = 'sun', elevation = [{ t = 0, v = 30 }, { t = 1, v = 9 }] }
        camera.main = { look_at = [0, 0, 0], position = [{ t = 0, v = [0, 300, 300] }, { t = 1, v = [9, 12, 30] }] }";
    let studio = land(
        129,
        |x, z| 5.0 * (x / 9.0).sin() * (z / 7.0).cos(),
        "image = 'image.img', palette = 'mars', detail = 1",
        film,
    );
    let image: Vec<u8> = (0..1100 * 1100_u32)
        .map(|index| (index % 1100 / 5 + index / 40_000) as u8)
        .collect();
    studio
        .write(
            "image.img",
            pds3([1100; 2], "SAMPLE_TYPE = UNSIGNED_INTEGER SAMPLE_BITS = 8", "", &image),
        )
        .render("-o all --format exr");
    let expected = Picture::open(&studio.path("all/frame_00003.exr"));
    let (name, kept) = studio.files("cache").pop_first().unwrap();
    let flipped: Vec<u8> = kept
        .iter()
        .enumerate()
        .map(|(at, byte)| byte ^ if at % 9999 == 5 { 128 } else { 0 })
        .collect();
    for (cache, flags) in [
        (&kept[..], "--set render.culling=false"),
        (&flipped, ""),
        (&kept[..kept.len() / 2], ""),
        (&[], ""),
    ] {
        assert!(
            studio
                .write(&format!("cache/{name}"), cache)
                .light(3, &format!("--force {flags}"))
                == expected
        );
        assert!(studio.files("cache")[&name] == kept);
    }
    assert_eq!(
        studio
            .write("land.img", elevation_model(129, |_, _| 0.0))
            .render("-o all --format exr --frames 3"),
        [3]
    );
}

#[test]
fn terrain_is_in_the_passes() {
    let studio = land(129, |x, _| 100.0 + x * 0.75, "", MAP_VIEW);
    let layers = crate::passes::Layers::render(&studio, "--passes depth,normal,motion,id");
    assert_near(layers.at("Z", 31, 32), 9900.37, 0.05);
    assert_near(layers.at("normal.X", 32, 32), -0.6, 0.001);
    assert_near(layers.at("motion.X", 32, 32), 0.0, 0.01);
    assert!(layers.manifest["land"].is_string());
}
