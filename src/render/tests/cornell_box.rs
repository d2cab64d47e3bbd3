//! A Cornell box, against the radiosity method that it was built to test (Goral and others, 1984).

use std::f64::consts::PI;

use glam::DVec3;

use crate::testing::*;

/// Along each side of a wall.
const PATCHES: usize = 10;

/// Two metres square, and a metre from the origin.
struct Wall {
    /// Into the box.
    normal: DVec3,
    rotation: [i32; 3],
    albedo: [f64; 3],
    emission: f64,
}

/// The ceiling glows, and the side toward the camera is open.
const WALLS: [Wall; 5] = [
    Wall {
        normal: DVec3::Z,
        rotation: [90, 0, 0],
        albedo: [0.75; 3],
        emission: 0.0,
    },
    Wall {
        normal: DVec3::Y,
        rotation: [0, 0, 0],
        albedo: [0.75; 3],
        emission: 0.0,
    },
    Wall {
        normal: DVec3::NEG_Y,
        rotation: [180, 0, 0],
        albedo: [0.75; 3],
        emission: 1.0,
    },
    Wall {
        normal: DVec3::X,
        rotation: [0, 0, -90],
        albedo: [0.7, 0.1, 0.1],
        emission: 0.0,
    },
    Wall {
        normal: DVec3::NEG_X,
        rotation: [0, 0, 90],
        albedo: [0.1, 0.7, 0.1],
        emission: 0.0,
    },
];

struct Patch {
    wall: &'static Wall,
    centre: DVec3,
    corners: [DVec3; 4],
}

fn patches() -> Vec<Patch> {
    let side = 2.0 / PATCHES as f64;
    let along = |index: usize| (index as f64 + 0.5) * side - 1.0;
    let mut patches = Vec::new();
    for wall in &WALLS {
        let across = DVec3::AXES[(wall.normal.abs().max_position() + 1) % 3];
        let up = wall.normal.cross(across);
        for index in 0..PATCHES * PATCHES {
            let centre = across * along(index % PATCHES) + up * along(index / PATCHES) - wall.normal;
            let corners = [across + up, across - up, -across - up, up - across].map(|way| centre + way * side / 2.0);
            patches.push(Patch { wall, centre, corners });
        }
    }
    patches
}

/// From one patch's centre to the whole of another, by Lambert's sum over its edges.
fn form_factor(from: &Patch, to: &Patch) -> f64 {
    if from.wall.normal == to.wall.normal {
        return 0.0;
    }
    let rays = to.corners.map(|corner| (corner - from.centre).normalize());
    let edge = |index: usize| {
        let [a, b] = [rays[index], rays[(index + 1) % 4]];
        a.angle_between(b) * a.cross(b).normalize().dot(from.wall.normal)
    };
    (0..4).map(edge).sum::<f64>().abs() / (2.0 * PI)
}

fn radiances(patches: &[Patch]) -> Vec<DVec3> {
    let row = |from: &Patch| patches.iter().map(|to| form_factor(from, to)).collect();
    let factors: Vec<Vec<f64>> = patches.iter().map(row).collect();
    let mut radiances = vec![DVec3::ZERO; patches.len()];
    for _ in 0..30 {
        for (index, patch) in patches.iter().enumerate() {
            let arriving: DVec3 = radiances
                .iter()
                .zip(&factors[index])
                .map(|(light, factor)| *light * *factor)
                .sum();
            radiances[index] = patch.wall.emission + DVec3::from(patch.wall.albedo) * arriving;
        }
    }
    radiances
}

#[test]
fn the_back_wall_has_the_light_and_the_colours_that_radiosity_gives() {
    // The back wall just fills the picture.
    let mut film = String::from(
        "film.size = [100, 100]\nsky.color = [0, 0, 0]\ncamera.main = { position = [0, 0, 99], focal_length = 1800 }\n",
    );
    for (
        index,
        Wall {
            normal,
            rotation,
            albedo,
            emission,
        },
    ) in WALLS.iter().enumerate()
    {
        film += &format!(
            "object.wall{index} = {{ shape = 'plane', size = 2, position = {}, rotation = {rotation:?}, \
                material = {{ color = {albedo:?}, specular = 0, emission = {:?} }} }}\n",
            -*normal, [emission; 3],
        );
    }
    let picture = Studio::new(&film).light(0, &[]);
    let patches = patches();
    let inner = |(patch, _): &(&Patch, DVec3)| {
        patch.wall.normal == DVec3::Z && patch.centre.truncate().abs().max_element() < 0.8
    };
    for (patch, expected) in patches.iter().zip(radiances(&patches)).filter(inner) {
        let found = picture.at(
            (50.5 + 50.0 * patch.centre.x) as u32,
            (50.5 - 50.0 * patch.centre.y) as u32,
        );
        assert_close(found.truncate().as_dvec3() / expected, DVec3::ONE, 0.07);
    }
}
