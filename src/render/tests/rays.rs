//! Reflections, refractions and the shadows of glass, against physics.

use std::f64::consts::PI;

use crate::testing::{fixtures::panorama, *};

const CLEAR: &str = "color = [1, 1, 1], roughness = 0, transmission = 1";
const CHROME: &str = "material = { color = [1, 1, 1], roughness = 0, metallic = 1 }";

#[test]
fn white_things_vanish_in_a_furnace_however_they_shade_and_reflect_one_another() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}sky.color = [1, 1, 1]
        object.wall = {{ shape = 'box', size = [9, 9, 1], position = [0, 0, -2.1], {MATT} }}
        object.chrome = {{ shape = 'sphere', size = 3, position = [-1.5, 1.5, 0], {CHROME} }}
        object.glass = {{ shape = 'sphere', size = 3, position = [1.5, 1.5, 0], material = {{ {CLEAR} }} }}
        object.brushed = {{ shape = 'sphere', size = 3, position = [-1.5, -1.5, 0], \
            material = {{ color = [1, 1, 1], roughness = 0.4, metallic = 1 }} }}
        object.painted = {{ shape = 'sphere', size = 3, position = [1.5, -1.5, 0], \
            material = {{ color = [1, 1, 1], clearcoat = 1 }} }}"
    ));
    let picture = studio.light(0, &[]);
    for [x, y] in [[17, 17], [47, 17], [17, 47], [47, 47], [32, 32]] {
        assert_near(picture.at(x, y).y, 1.0, 0.12);
    }
    assert_near(picture.mean().y, 1.0, 0.04);
}

#[test]
fn a_periscope_of_two_meshes_shows_what_is_out_of_view() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}sky.color = [0, 0, 0]
        object.lower = {{ shape = 'plane', size = 2, rotation = [45, 0, 0], {CHROME} }}
        object.upper = {{ shape = 'plane', size = 4, position = [0, 8, 0], rotation = [45, 0, 0], {CHROME} }}
        object.sign = {{ shape = 'box', size = [0.5, 5, 0.1], position = [1, 8, -2], \
            material = {{ color = [0.2, 0.5, 0.8], unlit = true }} }}"
    ));
    // The sign is 20 m away by that path, so a pixel spans 0.2 m of it.
    let picture = studio.light(0, &[]);
    assert_near(picture.row(32).iter().sum::<f64>(), 0.5 * 0.5 / 0.2, 0.08);
    assert_near(picture.moments().centroid, 32.0 + 1.0 / 0.2, 0.2);
}

#[test]
fn two_slabs_each_shift_what_is_behind_them_by_snells_law() {
    let slab = format!("shape = 'box', size = [12, 9, 1], rotation = [0, 45, 0], material = {{ {CLEAR} }}");
    let studio = Studio::new(&format!(
        "camera.main = {{ position = [0, 0, 100], focal_length = 562.5 }}
        sky.color = [0, 0, 0]
        object.near = {{ {slab} }}\nobject.far = {{ {slab}, position = [0, 0, -4] }}
        object.stripe = {{ shape = 'box', size = [0.4, 3, 0.01], position = [0, 0, -12], \
            material = {{ color = [1, 1, 1], unlit = true }} }}"
    ));
    let incident = PI / 4.0;
    let refracted = (incident.sin() / 1.5).asin();
    let metres = 2.0 * (incident - refracted).sin() / refracted.cos();
    // Reflections between the faces add faint ghosts, farther out.
    let row = studio.light(0, &[]).row(32);
    let moment: f64 = (32..44).map(|column| row[column] * (column as f64 + 0.5 - 32.0)).sum();
    assert_near(moment / row[32..44].iter().sum::<f64>(), metres / 0.112, 0.3);
}

#[test]
fn coloured_glass_tints_the_light_of_a_sun_and_of_a_lamp() {
    let sun = format!(
        "light.sun = {{ kind = 'sun', azimuth = 90, elevation = 45, intensity = {} }}",
        PI * 2f64.sqrt()
    );
    let lamp = format!(
        "light.lamp = {{ kind = 'point', position = [50, 50, 0], intensity = {} }}",
        5000.0 * PI * 2f64.sqrt()
    );
    for light in [sun, lamp] {
        let studio = Studio::new(&format!(
            "{TOP_CAMERA}sky.color = [0, 0, 0]\n{light}
            object.floor = {{ shape = 'plane', size = 20, {MATT} }}
            object.gel = {{ shape = 'plane', size = 2, position = [12, 12, 0], \
                material = {{ color = [1, 0.5, 0], roughness = 0, transmission = 1 }} }}"
        ));
        let picture = studio.light(0, &[]);
        assert_near(picture.at(32, 4).z, 1.0, 0.02);
        // Its two faces reflect 4% each.
        for (found, color) in picture.centre().to_array().into_iter().zip([1.0, 0.5, 0.0]) {
            assert_near(found, 0.92 * color, 0.02);
        }
    }
}

#[test]
fn a_panoramas_sun_casts_a_crisp_shadow_with_no_light_named() {
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}sky.hdri = 'sky.hdr'
        object.floor = {{ shape = 'plane', size = 20, {MATT} }}
        object.roof = {{ shape = 'plane', size = [4, 40], position = [-2, 3, 0], camera_visible = false, \
            material = {{ color = [0, 0, 0], specular = 0 }} }}"
    ));
    let sky = panorama(image::ImageFormat::Hdr, |toward| {
        [if toward.y > 0.9995 { 1000.0 } else { 0.01 }; 3]
    });
    for bounce in ["render.bounce=true", "render.bounce=false"] {
        let picture = studio.write("sky.hdr", &sky).light(0, &[bounce]);
        assert!(picture.at(36, 32).y > 20.0 * picture.at(27, 32).y, "{bounce}");
    }
}

#[test]
fn the_order_of_lamps_and_objects_changes_nothing() {
    let mut lines = vec![
        format!("object.floor = {{ shape = 'plane', size = 20, {MATT} }}"),
        "object.wall = { shape = 'box', size = [0.1, 4, 9], position = [-2.03, 0, 0] }".into(),
        format!("object.ball = {{ shape = 'sphere', size = 2, position = [0, 1, 0], {CHROME} }}"),
    ];
    for index in 0..8 {
        lines.push(format!(
            "light.lamp{index} = {{ kind = 'point', position = [{}, 3, {index}] }}",
            index - 4
        ));
    }
    let render =
        |lines: &[String]| Studio::new(&format!("{TOP_CAMERA}{}", lines.join("\n"))).light(0, &["render.samples=2"]);
    let forward = render(&lines);
    lines.reverse();
    assert_near(forward.mean_difference(&render(&lines)), 0.0, 1e-5);
}

#[test]
fn more_samples_come_closer_to_the_truth_and_a_draft_is_near_it() {
    // Under a black sheet that hides half of the sky from each point straight below its edge.
    let studio = Studio::new(&format!(
        "{TOP_CAMERA}film.size = [192, 192]\nsky.color = [1, 1, 1]
        object.floor = {{ shape = 'plane', size = 900, {MATT} }}
        object.sheet = {{ shape = 'plane', size = 900, position = [-450, 0.2, 0], camera_visible = false, \
            material = {{ color = [0, 0, 0], specular = 0 }} }}"
    ));
    let error = |picture: Picture| {
        let truth = |column: usize| {
            let x = (column as f64 + 0.5 - 96.0) / 30.0;
            (1.0 + x / x.hypot(0.2)) / 2.0
        };
        let rows = (0..192).flat_map(|row| picture.row(row).into_iter().enumerate());
        rows.map(|(column, found)| (found - truth(column)).abs()).sum::<f64>() / (192.0 * 192.0)
    };
    let draft = error(studio.load(&[]).draft().light(0));
    let [few, many] = ["render.samples=16", "render.samples=128"].map(|samples| error(studio.light(0, &[samples])));
    assert!(draft < 0.02 && few < draft && many < 0.8 * few, "{draft} {few} {many}");
}

#[test]
fn terrain_bounces_the_colour_of_the_ground_that_is_there() {
    let film = format!(
        "camera.main = {{ position = [-20, 0.5, 0], rotation = [90, 0, 0], fov = 20 }}
        sky.color = [0, 0, 0]\nlight.sun = {{ kind = 'sun', elevation = 45, intensity = {} }}
        terrain.land.image = 'halves.png'\nterrain.land.material.specular = 0
        object.card = {{ shape = 'plane', position = [-20, 2, 0], casts_shadow = false, {MATT} }}",
        PI * 2f64.sqrt()
    );
    let studio = Studio::on_land(129, |_, _| 0.0, &film);
    let halves = fixtures::png(64, 64, |x, _| if x < 32 { [255, 0, 0, 255] } else { [0, 255, 0, 255] });
    let underside = studio.write("halves.png", halves).light(0, &[]).centre();
    assert_near(underside.x, 1.0, 0.05);
    assert_near(underside.y, 0.0, 0.03);
}

#[test]
fn two_layers_of_opacity_accumulate() {
    let sheet = "shape = 'box', size = [9, 9, 0.01], material = { color = [1, 1, 1], unlit = true, opacity = 0.3 }";
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}sky.color = [0, 0, 0]\nrender.bounce = false
        object.near = {{ {sheet} }}\nobject.far = {{ {sheet}, position = [0, 0, -1] }}"
    ));
    studio
        .light(0, &["object.far.visible=false"])
        .assert_uniform(0.3, 1.0 / 32.0);
    studio
        .light(0, &["render.samples=64"])
        .assert_uniform(1.0 - 0.7 * 0.7, 0.025);
    assert_near(studio.light(0, &["render.samples=2"]).mean().y, 1.0 - 0.7 * 0.7, 0.02);
}

#[test]
fn a_metal_brightens_toward_grazing_as_gltf_says() {
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}sky.color = [1, 1, 1]
        object.sheet = {{ shape = 'plane', size = 4, material = {{ color = [0.1, 0.1, 0.1], roughness = 0, metallic = 1 }} }}"
    ));
    for degrees in [0f64, 45.0, 60.0, 75.0] {
        let turned = format!("object.sheet.rotation=[{},0,0]", 90.0 - degrees);
        let schlick = 0.1 + 0.9 * (1.0 - degrees.to_radians().cos()).powi(5);
        assert_near(studio.light(0, &[&turned]).centre().y / schlick as f32, 1.0, 0.04);
    }
}

#[test]
fn loose_shards_cast_shadows() {
    let studio = Studio::new(&format!(
        "camera.main = {{ position = [0, 3, 0], look_at = [0, 0, 0], fov = 30 }}
        film.duration = 2\nsky.color = [0, 0, 0]
        light.sun = {{ kind = 'sun', elevation = 90, intensity = {PI} }}
        object.floor = {{ shape = 'plane', size = 20, {MATT} }}
        glass.roof = {{ size = [3, 3], position = [0, 12, 0], rotation = [90, 0, 0], \
            shatter = {{ t = 0.1, velocity = [0, -1, 0], shards = 40 }} }}"
    ));
    assert_near(studio.light(0, &[]).mean().y, 1.0, 0.005);
    let shaded = studio.light(20, &[]).mean().y;
    assert!(shaded > 0.6 && shaded < 0.97, "{shaded}");
}

#[test]
fn a_skylight_lights_the_floor_by_its_form_factor_and_without_blotches() {
    let mut film = format!(
        "camera.main = {{ position = [0, 2, 0], look_at = [0, 0, 0], fov = 5 }}\nsky.color = [1, 1, 1]
        object.floor = {{ shape = 'plane', size = 200, {MATT} }}\n"
    );
    // Four black sheets, turned about an opening of half a metre.
    for (index, [x, z]) in [[50.25, 49.75], [-49.75, 50.25], [-50.25, -49.75], [49.75, -50.25]]
        .iter()
        .enumerate()
    {
        film += &format!(
            "object.roof{index} = {{ shape = 'plane', size = 100, position = [{x}, 3, {z}], \
                material = {{ color = [0, 0, 0], specular = 0 }} }}\n"
        );
    }
    // From a point to a square that faces it, with a side of 2 at a distance of 12.
    let sine = 145f64.sqrt().recip();
    let form_factor = 4.0 / PI * sine * sine.atan();
    // The rest is the sky along the horizon.
    let horizon = 0.9 * (3.0f64 / 100.0).powi(2);
    Studio::new(&film)
        .light(0, &[])
        .assert_uniform(form_factor + horizon, 0.1 * form_factor);
}
