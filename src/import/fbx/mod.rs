//! FBX, through ufbx, which turns it to metres with Y up and resolves its pivots.

mod animation;
mod fixtures;
mod material;
mod mesh;

use std::{collections::HashMap, path::Path};

use glam::{DAffine3, DQuat, DVec3};
use material::Materials;
use ufbx::{CoordinateAxes, CoordinateAxis, ErrorType, Exporter, LoadOpts, Scene, SceneRoot, SpaceConversion};

use super::{
    AssetReader, ModelFormat, Result,
    model::{Model, Node, Part},
};
use crate::{
    anim::{skeleton::Joint, transform::Transform},
    base::files,
};

pub const FORMAT: ModelFormat = ModelFormat {
    extensions: &["fbx"],
    is_motion_capture: false,
    load: |path, _, reader| load(path, reader),
};

const MAX_DEPTH: u32 = 1000;

/// Cameras and lights then face down -Z, as in glTF.
const Y_UP: CoordinateAxes = CoordinateAxes {
    right: CoordinateAxis::PositiveX,
    up: CoordinateAxis::PositiveY,
    front: CoordinateAxis::PositiveZ,
};

fn load(path: &Path, reader: &AssetReader) -> Result<Model> {
    let scene = parse(&reader.read(path)?, reader)?;
    let mut model = Model::default();
    let mut materials = Materials::new(files::folder_of(path), reader);
    let mut meshes: HashMap<(u32, Vec<u32>), Vec<Part>> = HashMap::new();
    for source in scene.nodes.iter().filter(|node| !node.is_root) {
        let mut node = Node {
            lens: source.camera.as_ref().and_then(|camera| fixtures::lens(camera)),
            light: source
                .light
                .as_ref()
                .and_then(|light| fixtures::light(light, &scene, reader)),
            // FBX hides a node without its children, so one that has any stays.
            is_hidden: !source.visible && source.children.is_empty(),
            ..Node::default()
        };
        if let Some(mesh) = source.mesh.as_ref().filter(|_| source.visible || node.is_hidden) {
            let key = (
                mesh.element.typed_id,
                source.materials.iter().map(|each| each.element.typed_id).collect(),
            );
            if !meshes.contains_key(&key) {
                let parts = mesh::parts(mesh, source, &mut materials, &mut model, reader);
                meshes.insert(
                    key.clone(),
                    parts.map_err(|cause| format!("in `{}`, {cause}", name_of(source)))?,
                );
            }
            node.parts = meshes[&key].clone();
            node.morphs = mesh::morph_targets(mesh);
            node.skin = mesh::skin(mesh, source).map(|skin| {
                model.skins.push(skin);
                model.skins.len() - 1
            });
        }
        let joint = Joint {
            name: name_of(source),
            parent: source.parent.as_ref().and_then(|parent| index_of(parent)),
            rest: transform(&source.local_transform),
        };
        if !joint.rest.matrix().is_finite() {
            return Err(format!("the transform of `{}` is not finite", joint.name));
        }
        model.add_node(joint, node)?;
    }
    if model.nodes.is_empty() {
        return Err("it has no nodes".into());
    }
    model.clips = animation::clips(&scene, reader)?;
    warn_of_what_is_left_out(&scene, reader);
    Ok(model)
}

fn parse(bytes: &[u8], reader: &AssetReader) -> Result<SceneRoot> {
    let options = || LoadOpts {
        file_format: ufbx::FileFormat::Fbx,
        node_depth_limit: MAX_DEPTH,
        temp_allocator: allocator(reader),
        result_allocator: allocator(reader),
        ..LoadOpts::default()
    };
    let outline = LoadOpts {
        ignore_all_content: true,
        ..options()
    };
    let is_from_blender = is_from_blender(&*ufbx::load_memory(bytes, outline).map_err(explain)?);
    let whole = LoadOpts {
        target_axes: Y_UP,
        target_camera_axes: Y_UP,
        target_light_axes: Y_UP,
        target_unit_meters: 1.0,
        // Blender writes metres under a scale of 100, and the others centimetres. Either way no node is left scaled.
        space_conversion: if is_from_blender {
            SpaceConversion::AdjustTransforms
        } else {
            SpaceConversion::ModifyGeometry
        },
        geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
        inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
        generate_missing_normals: true,
        clean_skin_weights: true,
        use_blender_pbr_material: true,
        ..options()
    };
    ufbx::load_memory(bytes, whole).map_err(explain)
}

fn allocator(reader: &AssetReader) -> ufbx::AllocatorOpts {
    ufbx::AllocatorOpts {
        memory_limit: reader.budget() as usize,
        ..Default::default()
    }
}

fn explain(error: ufbx::Error) -> String {
    match error.type_ {
        ErrorType::TruncatedFile | ErrorType::EmptyFile => "it ends early, as if it were cut short".into(),
        ErrorType::MemoryLimit => "it unpacks to more than the limit for a file of its size".into(),
        ErrorType::NodeDepthLimit => format!("its nodes are nested deeper than the limit of {MAX_DEPTH}"),
        _ => format!("it is not a whole FBX file: {} {}", error.description, error.info())
            .trim_end()
            .into(),
    }
}

fn is_from_blender(scene: &Scene) -> bool {
    matches!(
        scene.metadata.exporter,
        Exporter::BlenderBinary | Exporter::BlenderAscii
    )
}

/// In the model, which leaves out the root. ufbx numbers nodes from the root on, each after its parent.
fn index_of(node: &ufbx::Node) -> Option<usize> {
    (node.element.typed_id as usize).checked_sub(1)
}

fn name_of(node: &ufbx::Node) -> String {
    match &*node.element.name {
        "" => format!("node{}", node.element.typed_id),
        name => name.into(),
    }
}

fn property(element: &ufbx::Element, name: &str) -> Option<f64> {
    element.props.find_prop(name).map(|found| found.value_vec4.x)
}

fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> DVec3 {
    DVec3::new(x, y, z)
}

fn quaternion(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(x, y, z, w)
}

fn transform(source: &ufbx::Transform) -> Transform {
    Transform {
        position: vector(source.translation),
        rotation: quaternion(source.rotation),
        scale: vector(source.scale),
    }
}

fn matrix(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}

fn warn_of_what_is_left_out(scene: &Scene, reader: &AssetReader) {
    let kinds = [
        (scene.nurbs_surfaces.len(), "NURBS surfaces"),
        (scene.nurbs_curves.len() + scene.line_curves.len(), "curves"),
        (scene.cache_deformers.len(), "geometry caches"),
        (scene.constraints.len(), "constraints"),
    ];
    for (_, kind) in kinds.into_iter().filter(|(count, _)| *count > 0) {
        reader.warn(format!("its {kind} are left out"));
    }
}
