//! The built-in car: an off-roader 4.3 m long, with a wheelbase of 2.6 m. Lengths are metres in the car's space.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Affine3A, Vec2, Vec3, vec3};

use crate::{
    anim::{skeleton::Joint, transform::Transform},
    geometry::{loft::Loft, mesh::Triangles},
    import::model::{Model, NamedMaterial, Node, Part},
    snapshot::material::Material,
};

/// The names of the materials that glow.
pub const HEADLIGHTS: &str = "headlights";
pub const TAIL_LIGHTS: &str = "tail_lights";

const WHEEL_RADIUS: f32 = 0.42;
const HALF_TRACK_WIDTH: f32 = 0.87;
const HALF_WHEELBASE: f32 = 1.3;
const TREAD_BLOCKS: u32 = 32;
const SPOKES: u32 = 5;

/// From the windscreen to the back.
const PILLARS: [Pillar; 4] = [
    Pillar::new(0.78, 0.46),
    Pillar::new(-0.4, -0.4),
    Pillar::new(-1.22, -1.22),
    Pillar::new(-1.88, -1.84),
];

pub fn model() -> Model {
    let mut model = Model {
        materials: materials(),
        ..Model::default()
    };
    let body = body().into_parts(&model.materials);
    let wheel = wheel().into_parts(&model.materials);
    add_node(&mut model, "body", Vec3::ZERO, body);
    for z in [HALF_WHEELBASE, -HALF_WHEELBASE] {
        for x in [HALF_TRACK_WIDTH, -HALF_TRACK_WIDTH] {
            add_node(&mut model, "wheel", vec3(x, WHEEL_RADIUS, z), wheel.clone());
        }
    }
    model
}

fn add_node(model: &mut Model, name: &str, position: Vec3, parts: Vec<Part>) {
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

fn materials() -> Vec<NamedMaterial> {
    let mut paint = Material::plain([0.62, 0.2, 0.02], 0.45, 0.0);
    paint.layers.coat = 1.0;
    paint.layers.coat_roughness = 0.05;
    let mut glass = Material::plain([0.62, 0.74, 0.76], 0.0, 0.0);
    glass.layers.transmission = 1.0;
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

/// One for each material.
#[derive(Default)]
struct Meshes {
    paint: Triangles,
    trim: Triangles,
    metal: Triangles,
    tyres: Triangles,
    windows: Triangles,
    seats: Triangles,
    headlights: Triangles,
    tail_lights: Triangles,
}

impl Meshes {
    fn into_parts(self, materials: &[NamedMaterial]) -> Vec<Part> {
        // In the order of `materials()`.
        let meshes = [
            self.paint,
            self.trim,
            self.metal,
            self.tyres,
            self.windows,
            self.seats,
            self.headlights,
            self.tail_lights,
        ];
        let used = meshes
            .into_iter()
            .enumerate()
            .filter(|(_, mesh)| !mesh.indices.is_empty());
        used.map(|(material, mesh)| Part::new(mesh, material, materials))
            .collect()
    }
}

/// One of the posts that hold up the roof. Throughout, `side` is 1 for the left and -1 for the right.
struct Pillar {
    foot_z: f32,
    top_z: f32,
}

impl Pillar {
    const fn new(foot_z: f32, top_z: f32) -> Self {
        Self { foot_z, top_z }
    }

    fn foot(&self, side: f32) -> Vec3 {
        vec3(0.69 * side, 1.22, self.foot_z)
    }

    fn top(&self, side: f32) -> Vec3 {
        vec3(0.66 * side, 1.84, self.top_z)
    }
}

fn body() -> Meshes {
    let mut meshes = Meshes::default();
    add_middle(&mut meshes);
    add_windows(&mut meshes.windows);
    for side in [-1.0, 1.0] {
        add_side(&mut meshes, side);
        add_lights(&mut meshes, side);
        add_fenders(&mut meshes.trim, side);
    }
    meshes
}

/// All that is not mirrored from side to side.
fn add_middle(meshes: &mut Meshes) {
    let Meshes {
        paint,
        trim,
        metal,
        seats,
        ..
    } = meshes;
    // The bonnet, the tailgate and the roof.
    paint.add_box([-0.7, 0.62, 0.72], [0.7, 1.24, 1.98], 0.1);
    paint.add_box([-0.72, 0.62, -1.95], [0.72, 1.24, -1.78], 0.06);
    paint.add_box([-0.72, 1.82, -1.9], [0.72, 1.9, 0.52], 0.04);
    // The floor and the bumpers.
    trim.add_box([-0.6, 0.44, -1.9], [0.6, 0.72, 1.9], 0.05);
    trim.add_box([-0.85, 0.55, 1.96], [0.85, 0.74, 2.16], 0.06);
    trim.add_box([-0.85, 0.55, -2.1], [0.85, 0.72, -1.92], 0.06);
    // The grille.
    trim.add_box([-0.33, 0.82, 1.95], [0.33, 1.13, 1.995], 0.015);
    for bar in 0..5 {
        let x = bar as f32 * 0.12 - 0.24;
        metal.add_box([x - 0.02, 0.85, 1.99], [x + 0.02, 1.1, 2.01], 0.008);
    }
    // The dashboard, the steering wheel and the back seat.
    trim.add_box([-0.62, 1.05, 0.5], [0.62, 1.27, 0.76], 0.05);
    trim.add_rod(vec3(0.33, 1.24, 0.34), vec3(0.33, 1.23, 0.37), 0.17, 20);
    seats.add_box([-0.6, 0.72, -1.2], [0.6, 0.95, -0.75], 0.08);
    seats.add_box([-0.6, 0.8, -1.36], [0.6, 1.4, -1.2], 0.07);
    // The roof rack's crossbars, and the axles.
    for z in [-1.6, -1.0, -0.4, 0.2] {
        trim.add_rod(vec3(-0.6, 2.0, z), vec3(0.6, 2.0, z), 0.018, 8);
    }
    for z in [-HALF_WHEELBASE, HALF_WHEELBASE] {
        trim.add_rod(vec3(-0.74, 0.44, z), vec3(0.74, 0.44, z), 0.07, 10);
    }
}

fn add_windows(windows: &mut Triangles) {
    let mut add_quad = |corners: [Vec3; 4]| {
        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]).normalize();
        windows.add_sheet([2, 2], |column, row| {
            (corners[(2 * row + column) as usize], normal, Vec2::ZERO)
        });
    };
    let [front, .., back] = &PILLARS;
    for pillar in [front, back] {
        add_quad([pillar.foot(-1.0), pillar.foot(1.0), pillar.top(-1.0), pillar.top(1.0)]);
    }
    for side in [-1.0, 1.0] {
        add_quad([front.foot(side), back.foot(side), front.top(side), back.top(side)]);
    }
}

fn add_side(meshes: &mut Meshes, side: f32) {
    let Meshes {
        paint,
        trim,
        metal,
        seats,
        ..
    } = meshes;
    for pillar in &PILLARS {
        paint.add_rod(pillar.foot(side), pillar.top(side), 0.042, 12);
    }
    // The door panel, the running board, the mirror and the door handle.
    paint.add_box([0.61 * side, 0.62, -1.92], [0.735 * side, 1.245, 0.85], 0.05);
    trim.add_box([0.6 * side, 0.52, -0.68], [0.9 * side, 0.58, 0.68], 0.025);
    trim.add_box([0.74 * side, 1.27, 0.62], [0.93 * side, 1.4, 0.67], 0.02);
    metal.add_box([0.73 * side, 1.1, -0.3], [0.755 * side, 1.13, -0.14], 0.01);
    // The roof rack's rail and its feet.
    trim.add_rod(vec3(0.6 * side, 2.0, -1.7), vec3(0.6 * side, 2.0, 0.3), 0.022, 8);
    for z in [-1.6, 0.2] {
        trim.add_rod(vec3(0.6 * side, 1.88, z), vec3(0.6 * side, 2.0, z), 0.02, 8);
    }
    // A front seat.
    seats.add_box([0.08 * side, 0.72, -0.25], [0.58 * side, 0.95, 0.25], 0.08);
    seats.add_box([0.1 * side, 0.8, -0.4], [0.56 * side, 1.55, -0.24], 0.07);
}

fn add_lights(meshes: &mut Meshes, side: f32) {
    let on_axis = |z: f32| vec3(0.5 * side, 1.0, z);
    meshes.metal.add_rod(on_axis(1.95), on_axis(2.0), 0.125, 24);
    meshes.headlights.add_rod(on_axis(1.97), on_axis(2.012), 0.1, 24);
    let tail_lights = &mut meshes.tail_lights;
    tail_lights.add_box([0.5 * side, 0.86, -1.975], [0.65 * side, 1.12, -1.93], 0.02);
}

/// Three plates around the top of each wheel.
fn add_fenders(trim: &mut Triangles, side: f32) {
    for axle in [-HALF_WHEELBASE, HALF_WHEELBASE] {
        let to_hub = Affine3A::from_translation(vec3(0.0, WHEEL_RADIUS, axle));
        for (angle, half_length) in [(0.0, 0.33), (0.9, 0.24), (-0.9, 0.24)] {
            let mut plate = Triangles::default();
            plate.add_box(
                [0.66 * side, 0.6, -half_length],
                [1.03 * side, 0.65, half_length],
                0.022,
            );
            trim.append(plate.transformed(to_hub * Affine3A::from_rotation_x(angle)));
        }
    }
}

/// About the X axis.
fn wheel() -> Meshes {
    let mut meshes = Meshes::default();
    let Meshes { trim, metal, tyres, .. } = &mut meshes;
    let profile = [(-0.13, 0.36), (-0.09, 0.4), (0.09, 0.4), (0.13, 0.36)];
    let carcass = Loft {
        sections: &profile.map(|(y, radius)| [0.0, y, 0.0, radius, radius]),
        domes: [0.005; 2],
        squareness: 2.0,
    };
    tyres.append(carcass.triangles().transformed(Affine3A::from_rotation_z(FRAC_PI_2)));
    for block in 0..TREAD_BLOCKS {
        let side = if block % 2 == 0 { 1.0 } else { -1.0 };
        let outer_corner = [0.135 * side, WHEEL_RADIUS, 0.045];
        tyres.append(box_around_hub(block, TREAD_BLOCKS, [0.0, 0.35, -0.045], outer_corner));
    }
    // The rim, the hub and the spokes.
    trim.add_rod(Vec3::NEG_X * 0.137, Vec3::X * 0.137, 0.24, 28);
    metal.add_rod(Vec3::NEG_X * 0.16, Vec3::X * 0.16, 0.075, 16);
    for spoke in 0..SPOKES {
        metal.append(box_around_hub(
            spoke,
            SPOKES,
            [-0.148, 0.0, -0.035],
            [0.148, 0.235, 0.035],
        ));
    }
    meshes
}

/// One of `count` boxes that are spaced evenly around the X axis. The corners are the first one's.
fn box_around_hub(index: u32, count: u32, corner: [f32; 3], opposite: [f32; 3]) -> Triangles {
    let mut block = Triangles::default();
    block.add_box(corner, opposite, 0.01);
    block.transformed(Affine3A::from_rotation_x(TAU * index as f32 / count as f32))
}
