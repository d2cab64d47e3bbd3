//! The built-in car: an off-roader 4.3 m long, with a wheelbase of 2.6 m.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Affine3A, Vec2, Vec3};

use crate::{
    anim::{skeleton::Joint, transform::Transform},
    geometry::{loft::Loft, mesh::Triangles},
    import::model::{Model, NamedMaterial, Node, Part},
    snapshot::material::{Layers, Material},
};

pub const HEADLIGHTS: &str = "headlights";
pub const TAIL_LIGHTS: &str = "tail_lights";
const WHEEL_RADIUS: f32 = 0.42;

fn materials() -> Vec<NamedMaterial> {
    let paint = Material {
        layers: Layers {
            coat: 1.0,
            coat_roughness: 0.05,
            ..Layers::default()
        },
        ..Material::plain([0.62, 0.2, 0.02], 0.45, 0.0)
    };
    let glass = Material {
        layers: Layers {
            transmission: 1.0,
            ..Layers::default()
        },
        ..Material::plain([0.62, 0.74, 0.76], 0.0, 0.0)
    };
    let all = [
        ("paint", paint),
        ("trim", Material::plain([0.025, 0.026, 0.03], 0.6, 0.0)),
        ("metal", Material::plain([0.62, 0.62, 0.64], 0.35, 1.0)),
        ("tyres", Material::plain([0.018, 0.017, 0.016], 0.85, 0.0)),
        ("windows", glass),
        ("seats", Material::plain([0.2, 0.11, 0.055], 0.7, 0.0)),
        (HEADLIGHTS, Material::plain([0.8, 0.8, 0.75], 0.15, 0.0)),
        (TAIL_LIGHTS, Material::plain([0.35, 0.01, 0.01], 0.2, 0.0)),
    ];
    all.map(|(name, material)| NamedMaterial::new(name, material)).into()
}

/// One mesh for each material.
fn body() -> [Triangles; 8] {
    let [
        mut paint,
        mut trim,
        mut metal,
        tyres,
        mut windows,
        mut seats,
        mut heads,
        mut tails,
    ]: [Triangles; 8] = Default::default();
    paint.add_box([-0.7, 0.62, 0.72], [0.7, 1.24, 1.98], 0.1);
    paint.add_box([-0.72, 0.62, -1.95], [0.72, 1.24, -1.78], 0.06);
    paint.add_box([-0.72, 1.82, -1.9], [0.72, 1.9, 0.52], 0.04);
    trim.add_box([-0.6, 0.44, -1.9], [0.6, 0.72, 1.9], 0.05);
    trim.add_box([-0.85, 0.55, 1.96], [0.85, 0.74, 2.16], 0.06);
    trim.add_box([-0.85, 0.55, -2.1], [0.85, 0.72, -1.92], 0.06);
    trim.add_box([-0.33, 0.82, 1.95], [0.33, 1.13, 1.995], 0.015);
    trim.add_box([-0.62, 1.05, 0.5], [0.62, 1.27, 0.76], 0.05);
    trim.add_rod(Vec3::new(0.33, 1.24, 0.34), Vec3::new(0.33, 1.23, 0.37), 0.17, 20);
    seats.add_box([-0.6, 0.72, -1.2], [0.6, 0.95, -0.75], 0.08);
    seats.add_box([-0.6, 0.8, -1.36], [0.6, 1.4, -1.2], 0.07);
    (0..5)
        .map(|bar| bar as f32 * 0.12 - 0.24)
        .for_each(|x| metal.add_box([x - 0.02, 0.85, 1.99], [x + 0.02, 1.1, 2.01], 0.008));
    [-1.6, -1.0, -0.4, 0.2]
        .into_iter()
        .for_each(|z| trim.add_rod(Vec3::new(-0.6, 2.0, z), Vec3::new(0.6, 2.0, z), 0.018, 8));
    [-1.3, 1.3]
        .into_iter()
        .for_each(|z| trim.add_rod(Vec3::new(-0.74, 0.44, z), Vec3::new(0.74, 0.44, z), 0.07, 10));

    let mut pane = |corners: [Vec3; 4]| {
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize();
        windows.add_sheet([2, 2], |column, row| {
            (corners[(2 * row + column) as usize], normal, Vec2::ZERO)
        });
    };
    let post =
        |side: f32, [low, high]: [f32; 2]| [Vec3::new(0.69 * side, 1.22, low), Vec3::new(0.66 * side, 1.84, high)];
    let posts = [[0.78, 0.46], [-0.4, -0.4], [-1.22, -1.22], [-1.88, -1.84]];
    for ends in [posts[0], posts[3]] {
        let ([a, c], [b, d]) = (post(-1.0, ends), post(1.0, ends));
        pane([a, b, c, d]);
    }
    for side in [-1.0, 1.0] {
        let ([a, c], [b, d]) = (post(side, posts[0]), post(side, posts[3]));
        pane([a, b, c, d]);
        posts
            .map(|ends| post(side, ends))
            .into_iter()
            .for_each(|[low, high]| paint.add_rod(low, high, 0.042, 12));
        paint.add_box([0.61 * side, 0.62, -1.92], [0.735 * side, 1.245, 0.85], 0.05);
        trim.add_box([0.6 * side, 0.52, -0.68], [0.9 * side, 0.58, 0.68], 0.025);
        trim.add_box([0.74 * side, 1.27, 0.62], [0.93 * side, 1.4, 0.67], 0.02);
        metal.add_box([0.73 * side, 1.1, -0.3], [0.755 * side, 1.13, -0.14], 0.01);
        trim.add_rod(
            Vec3::new(0.6 * side, 2.0, -1.7),
            Vec3::new(0.6 * side, 2.0, 0.3),
            0.022,
            8,
        );
        [-1.6, 0.2]
            .into_iter()
            .for_each(|z| trim.add_rod(Vec3::new(0.6 * side, 1.88, z), Vec3::new(0.6 * side, 2.0, z), 0.02, 8));
        seats.add_box([0.08 * side, 0.72, -0.25], [0.58 * side, 0.95, 0.25], 0.08);
        seats.add_box([0.1 * side, 0.8, -0.4], [0.56 * side, 1.55, -0.24], 0.07);
        metal.add_rod(
            Vec3::new(0.5 * side, 1.0, 1.95),
            Vec3::new(0.5 * side, 1.0, 2.0),
            0.125,
            24,
        );
        heads.add_rod(
            Vec3::new(0.5 * side, 1.0, 1.97),
            Vec3::new(0.5 * side, 1.0, 2.012),
            0.1,
            24,
        );
        tails.add_box([0.5 * side, 0.86, -1.975], [0.65 * side, 1.12, -1.93], 0.02);
        for axle in [-1.3, 1.3] {
            for (turn, half) in [(0.0, 0.33), (0.9, 0.24), (-0.9, 0.24)] {
                let mut fender = Triangles::default();
                fender.add_box([0.66 * side, 0.6, -half], [1.03 * side, 0.65, half], 0.022);
                let placing = Affine3A::from_translation(Vec3::new(0.0, 0.42, axle)) * Affine3A::from_rotation_x(turn);
                trim.append(fender.transformed(placing));
            }
        }
    }
    [paint, trim, metal, tyres, windows, seats, heads, tails]
}

/// About the X axis.
fn wheel() -> [Triangles; 8] {
    let [_, mut trim, mut metal, mut tyres]: [Triangles; 4] = Default::default();
    let sections =
        [(-0.13, 0.36), (-0.09, 0.4), (0.09, 0.4), (0.13, 0.36)].map(|(y, radius)| [0.0, y, 0.0, radius, radius]);
    tyres.append(
        Loft {
            sections: &sections,
            domes: [0.005; 2],
            squareness: 2.0,
        }
        .triangles()
        .transformed(Affine3A::from_rotation_z(FRAC_PI_2)),
    );
    let around = |count: u32, index: u32, min: [f32; 3], max: [f32; 3]| {
        let mut block = Triangles::default();
        block.add_box(min, max, 0.01);
        block.transformed(Affine3A::from_rotation_x(TAU * index as f32 / count as f32))
    };
    for lug in 0..32 {
        let side = if lug % 2 == 0 { 1.0 } else { -1.0 };
        tyres.append(around(
            32,
            lug,
            [0.0, 0.35, -0.045],
            [0.135 * side, WHEEL_RADIUS, 0.045],
        ));
    }
    trim.add_rod(Vec3::NEG_X * 0.137, Vec3::X * 0.137, 0.24, 28);
    metal.add_rod(Vec3::NEG_X * 0.16, Vec3::X * 0.16, 0.075, 16);
    (0..5).for_each(|spoke| metal.append(around(5, spoke, [-0.148, 0.0, -0.035], [0.148, 0.235, 0.035])));
    let mut all: [Triangles; 8] = Default::default();
    (all[1], all[2], all[3]) = (trim, metal, tyres);
    all
}

pub fn model() -> Model {
    let mut model = Model {
        materials: materials(),
        ..Model::default()
    };
    let parts = |meshes: [Triangles; 8]| {
        let filled = meshes
            .into_iter()
            .enumerate()
            .filter(|(_, mesh)| !mesh.indices.is_empty());
        filled
            .map(|(material, mesh)| Part::new(mesh, material, &model.materials))
            .collect::<Vec<Part>>()
    };
    let (body, wheel) = (parts(body()), parts(wheel()));
    let hubs = [(0.87, 1.3), (-0.87, 1.3), (0.87, -1.3), (-0.87, -1.3)]
        .map(|(x, z)| ("wheel", Vec3::new(x, WHEEL_RADIUS, z), wheel.clone()));
    for (name, position, parts) in [("body", Vec3::ZERO, body)].into_iter().chain(hubs) {
        model.skeleton.push(Joint {
            name: name.into(),
            parent: None,
            rest: Transform::at(position.as_dvec3()),
        });
        model.nodes.push(Node {
            parts,
            ..Node::default()
        });
    }
    model
}
