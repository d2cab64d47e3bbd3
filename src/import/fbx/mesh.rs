//! Meshes, with their skins and blend shapes.

use glam::{DAffine3, Vec2, Vec3};
use ufbx::{BlendChannel, Mesh, SkinDeformer};

use super::{index_of, material::Materials, matrix, vector};
use crate::{
    geometry::{
        deform::Influence,
        mesh::{Vertex, VertexAttributes},
        polygon_mesh::PolygonMesh,
    },
    import::{
        AssetReader, Result,
        model::{Model, MorphTarget, Part, Skin, SkinJoint},
    },
};

/// `node` says which material each of the mesh's slots has.
pub fn parts(
    mesh: &Mesh,
    node: &ufbx::Node,
    materials: &mut Materials<'_>,
    model: &mut Model,
    reader: &AssetReader,
) -> Result<Vec<Part>> {
    let mut polygons = PolygonMesh {
        positions: mesh
            .vertices
            .iter()
            .map(|&position| vector(position).as_vec3())
            .collect(),
        influences: mesh
            .skin_deformers
            .first()
            .map(|skin| influences(skin, mesh.num_vertices))
            .unwrap_or_default(),
        ..PolygonMesh::default()
    };
    for shape in channels(mesh).flat_map(|channel| &channel.keyframes) {
        reader.reserve(mesh.num_vertices, 2 * size_of::<Vertex>())?;
        polygons.morphs.push(offsets(&shape.shape, mesh.num_vertices));
    }
    if !polygons
        .positions
        .iter()
        .chain(polygons.morphs.iter().flatten())
        .all(|each| each.is_finite())
    {
        return Err("a vertex is not finite".into());
    }
    for (number, face) in mesh.faces.iter().enumerate() {
        if face.num_indices < 3 || mesh.face_hole.get(number) == Some(&true) {
            continue;
        }
        let corners = face.index_begin as usize..(face.index_begin + face.num_indices) as usize;
        polygons
            .faces
            .push(corners.clone().map(|corner| mesh.vertex_indices[corner]));
        polygons
            .materials
            .push(mesh.face_material.get(number).copied().unwrap_or(0));
        for corner in corners {
            polygons.normals.extend(
                mesh.vertex_normal
                    .exists
                    .then(|| vector(mesh.vertex_normal[corner]).as_vec3()),
            );
            // Rigs and games keep masks in a mesh's colours, which its materials do not show.
            polygons
                .attributes
                .push(attributes(mesh, corner, node.materials.is_empty()));
        }
    }
    let mut parts = Vec::new();
    for (slot, triangles) in polygons.triangulate() {
        let material = materials.index(node.materials.get(slot as usize).map(AsRef::as_ref), mesh, model)?;
        parts.push(Part::new(triangles, material, &model.materials));
    }
    Ok(parts)
}

fn attributes(mesh: &Mesh, corner: usize, shows_colors: bool) -> VertexAttributes {
    let uv = |set: usize| {
        let set = mesh.uv_sets.get(set).filter(|set| set.vertex_uv.exists)?;
        let ufbx::Vec2 { x, y } = set.vertex_uv[corner];
        // Its v runs up the picture, and ours down.
        Some(Vec2::new(x as f32, 1.0 - y as f32)).filter(|uv| uv.is_finite())
    };
    let mut attributes = VertexAttributes::white(uv(0).unwrap_or_default());
    attributes.second_uv = uv(1).unwrap_or_default();
    if shows_colors && mesh.vertex_color.exists {
        let ufbx::Vec4 { x, y, z, .. } = mesh.vertex_color[corner];
        let [red, green, blue] = [x, y, z]
            .map(|part| crate::base::color::linear_from_srgb(if part > 0.0 { part.min(1.0) as f32 } else { 0.0 }));
        attributes.color = [red, green, blue, 1.0];
    }
    attributes
}

/// A vertex with no weights follows the joint after the skin's own, which is the mesh's node.
fn influences(skin: &SkinDeformer, vertex_count: usize) -> Vec<Influence> {
    let influence = |index: usize| match skin.vertices.get(index).filter(|vertex| vertex.num_weights > 0) {
        Some(vertex) => {
            let weights = skin
                .weights
                .iter()
                .skip(vertex.weight_begin as usize)
                .take(vertex.num_weights as usize);
            Influence::new(weights.map(|each| (each.cluster_index, each.weight as f32)))
                .with_dual_quaternions(vertex.dq_weight as f32)
        }
        None => Influence::new([(skin.clusters.len() as u32, 1.0)]),
    };
    (0..vertex_count).map(influence).collect()
}

pub fn skin(mesh: &Mesh, node: &ufbx::Node) -> Option<Skin> {
    let skin = mesh.skin_deformers.first()?;
    let own_node = index_of(node)?;
    let joint = |cluster: &ufbx::Ref<ufbx::SkinCluster>| SkinJoint {
        node: cluster
            .bone_node
            .as_ref()
            .and_then(|bone| index_of(bone))
            .unwrap_or(own_node),
        inverse_bind: matrix(&cluster.geometry_to_bone),
    };
    let mut joints: Vec<SkinJoint> = skin.clusters.iter().map(joint).collect();
    if skin.vertices.len() < mesh.num_vertices || skin.vertices.iter().any(|vertex| vertex.num_weights == 0) {
        joints.push(SkinJoint {
            node: own_node,
            inverse_bind: DAffine3::IDENTITY,
        });
    }
    Some(Skin { joints })
}

/// Each has a morph target for each of its shapes, in this order.
pub fn channels(mesh: &Mesh) -> impl Iterator<Item = &BlendChannel> {
    mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels)
}

pub fn morph_targets(mesh: &Mesh) -> Vec<MorphTarget> {
    let targets = |channel: &BlendChannel| {
        let stops: Vec<f32> = channel
            .keyframes
            .iter()
            .map(|shape| shape.target_weight as f32)
            .collect();
        MorphTarget::with_shapes(&channel.element.name, channel.weight as f32, &stops)
    };
    channels(mesh).flat_map(targets).collect()
}

fn offsets(shape: &ufbx::BlendShape, vertex_count: usize) -> Vec<Vec3> {
    let mut offsets = vec![Vec3::ZERO; vertex_count];
    for (index, (&vertex, &offset)) in shape.offset_vertices.iter().zip(&shape.position_offsets).enumerate() {
        if let Some(own) = offsets.get_mut(vertex as usize) {
            *own = (vector(offset) * shape.offset_weights.get(index).unwrap_or(&1.0)).as_vec3();
        }
    }
    offsets
}
