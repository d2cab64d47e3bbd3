//! Geometry, and the skins that hold it.

use std::collections::HashMap;

use glam::{DAffine3, DVec3, Vec2};

use super::{
    document::{
        Document, Element, Table, children, fault, input, matrix, names, numbers, offset_of, required, text, within,
    },
    material::Materials,
};
use crate::{
    anim::{skeleton::Joint, transform::Transform},
    geometry::{deform::Influence, mesh::VertexAttributes},
    import::{
        AssetReader, Result,
        model::{Model, Node, Part, Skin, SkinJoint},
        polygons::{Corner, Polygons},
    },
};

pub struct Meshes<'a, 'b> {
    pub document: &'b Document<'a>,
    /// One for each of the scene's nodes.
    pub elements: &'b [Element<'a>],
    pub materials: Materials<'a>,
    pub reads: &'a AssetReader,
    /// By primitive, skin and material.
    pub known: HashMap<(roxmltree::NodeId, Option<roxmltree::NodeId>, usize), Option<Part>>,
}

impl<'a> Meshes<'a, '_> {
    pub fn attach(&mut self, node: usize, model: &mut Model) -> Result<()> {
        let (document, element) = (self.document, self.elements[node]);
        for instance in children(element, "instance_geometry") {
            let parts = self.parts(instance, document.follow(instance, "url", "geometry")?, None, model)?;
            model.nodes[node].parts.extend(parts);
        }
        for instance in children(element, "instance_controller") {
            let controller = document.follow(instance, "url", "controller")?;
            let skin = within(controller, "skin");
            let mut owner = skin.map_or_else(|| required(controller, "morph"), Ok)?;
            if let Some(inner) = owner.attribute("source").and_then(|id| document.find("controller", id)) {
                owner = required(inner, "morph")?;
            }
            if owner.has_tag_name("morph") {
                model.warn("morph targets are ignored; they are read from glTF");
            }
            let parts = self.parts(instance, document.follow(owner, "source", "geometry")?, skin, model)?;
            let joints = skin.map(|skin| self.skin(skin, instance, model)).transpose()?;
            if joints
                .as_ref()
                .is_some_and(|skin| parts.iter().any(|part| part.mesh.joint_count() > skin.joints.len()))
            {
                return Err(fault(controller, "the weights use more joints than it lists"));
            }
            let held = Node {
                parts,
                skin: joints.as_ref().map(|_| model.skins.len()),
                ..Node::default()
            };
            model.skins.extend(joints);
            // A node has one skin.
            if model.nodes[node].parts.is_empty() {
                (model.nodes[node].parts, model.nodes[node].skin) = (held.parts, held.skin);
            } else {
                let name = format!("{}_{}", model.skeleton.joints[node].name, model.skins.len());
                model.add_node(
                    Joint {
                        name,
                        parent: Some(node),
                        rest: Transform::IDENTITY,
                    },
                    held,
                )?;
            }
        }
        Ok(())
    }

    fn skin(&self, skin: Element<'a>, instance: Element<'a>, model: &Model) -> Result<Skin> {
        let (document, joints) = (self.document, required(skin, "joints")?);
        let binds = document.table(document.source(joints, "INV_BIND_MATRIX")?, 16)?;
        let shape = within(skin, "bind_shape_matrix")
            .map(numbers)
            .transpose()?
            .and_then(|numbers| matrix(&numbers));
        let roots: Vec<&str> = children(instance, "skeleton")
            .map(|root| text(root).trim_start_matches('#'))
            .collect();
        let is_root = |node: usize| {
            self.elements[node]
                .attribute("id")
                .is_some_and(|id| roots.contains(&id))
        };
        let joint = |(index, name): (usize, &str)| {
            let called = |key: &'static str| {
                (0..self.elements.len()).filter(move |&node| self.elements[node].attribute(key) == Some(name))
            };
            let mut in_skeleton = called("sid").filter(|&node| model.skeleton.lineage(node).any(is_root));
            let node = in_skeleton
                .next()
                .or_else(|| ["sid", "id", "name"].into_iter().flat_map(called).next());
            let node = node.ok_or_else(|| fault(skin, format_args!("the joint `{name}` is not in the scene")))?;
            Ok(SkinJoint {
                node,
                inverse_bind: matrix(&binds.row(index as f64)?[..16]).unwrap_or_default()
                    * shape.unwrap_or(DAffine3::IDENTITY),
            })
        };
        names(document.source(joints, "JOINT")?)
            .into_iter()
            .enumerate()
            .map(joint)
            .collect::<Result<_>>()
            .map(|joints| Skin { joints })
    }

    fn influences(&self, skin: Element<'a>) -> Result<Vec<Influence>> {
        let list = required(skin, "vertex_weights")?;
        let weights = self.document.table(self.document.source(list, "WEIGHT")?, 1)?;
        let [joint, weight] = ["JOINT", "WEIGHT"].map(|semantic| input(list, semantic).map_or(0, offset_of));
        let indices = numbers(required(list, "v")?)?;
        let mut pairs = indices.chunks_exact(joint.max(weight) + 1);
        let influence = |count: f64| {
            let held = pairs.by_ref().take(count as usize).filter(|pair| pair[joint] >= 0.0);
            let shares = held.map(|pair| Ok((u32::from(pair[joint] as u16), weights.row(pair[weight])?[0] as f32)));
            shares.collect::<Result<Vec<_>>>().map(Influence::new)
        };
        numbers(required(list, "vcount")?)?.into_iter().map(influence).collect()
    }

    fn parts(
        &mut self,
        instance: Element<'a>,
        geometry: Element<'a>,
        skin: Option<Element<'a>>,
        model: &mut Model,
    ) -> Result<Vec<Part>> {
        let Some(mesh) = within(geometry, "mesh") else {
            model.warn("splines and solids that are not meshes are ignored");
            return Ok(Vec::new());
        };
        let (mut parts, mut influences) = (Vec::new(), None);
        for primitive in mesh.children().filter(|child| input(*child, "VERTEX").is_some()) {
            let symbol = primitive.attribute("material");
            let bound = instance
                .descendants()
                .find(|each| symbol.is_some() && each.attribute("symbol") == symbol);
            let target = bound.and_then(|bound| bound.attribute("target")).or(symbol);
            let element = target.and_then(|target| self.document.find("material", target));
            let material = self.materials.number(self.document, element, model)?;
            let key = (primitive.id(), skin.map(|skin| skin.id()), material);
            if !self.known.contains_key(&key) {
                if influences.is_none() {
                    influences = skin.map(|skin| self.influences(skin)).transpose()?;
                }
                let triangles = self
                    .polygons(primitive, required(mesh, "vertices")?, influences.as_deref())?
                    .finish();
                self.known.insert(
                    key,
                    triangles.map(|triangles| Part::new(triangles, material, &model.materials)),
                );
            }
            parts.extend(self.known[&key].clone());
        }
        self.reads.reserve(parts.len(), size_of::<Part>()).map(|()| parts)
    }

    fn polygons(
        &self,
        primitive: Element<'a>,
        vertices: Element<'a>,
        influences: Option<&[Influence]>,
    ) -> Result<Polygons> {
        let vertex_at = input(primitive, "VERTEX").map_or(0, offset_of);
        let column = |semantic: &str, least: usize| -> Result<Option<(usize, Table<'a>)>> {
            let own = input(primitive, semantic).map(|input| (offset_of(input), input));
            let Some((offset, input)) = own.or(input(vertices, semantic).map(|input| (vertex_at, input))) else {
                return Ok(None);
            };
            Ok(Some((
                offset,
                self.document
                    .table(self.document.follow(input, "source", "source")?, least)?,
            )))
        };
        let columns = [
            column("POSITION", 3)?,
            column("NORMAL", 3)?,
            column("TEXCOORD", 2)?,
            column("COLOR", 3)?,
        ];
        let corner = |indices: &[f64]| {
            let [position, normal, uv, color] = columns.each_ref().map(|column| {
                column
                    .as_ref()
                    .map(|(offset, table)| table.row(indices[*offset]))
                    .transpose()
            });
            let (vertex, vector) = (indices[vertex_at] as usize, |row: &[f64]| {
                DVec3::from_slice(row).as_vec3()
            });
            let plain =
                VertexAttributes::white(uv?.map_or(Vec2::ZERO, |uv| Vec2::new(uv[0] as f32, 1.0 - uv[1] as f32)));
            Ok(Corner {
                vertex,
                position: vector(position?.ok_or_else(|| fault(vertices, "there are no positions"))?),
                normal: normal?.map(vector),
                paint: color?.map_or(plain, |color| VertexAttributes {
                    color: vector(color)
                        .clamp(glam::Vec3::ZERO, glam::Vec3::ONE)
                        .extend(1.0)
                        .into(),
                    ..plain
                }),
                influence: influences.map(|all| all.get(vertex).cloned().unwrap_or_else(|| Influence::new([]))),
            })
        };
        let width = children(primitive, "input").map(offset_of).max().unwrap_or(0) + 1;
        let corners_of = |list: Element<'a>| {
            numbers(list)?
                .chunks_exact(width)
                .map(corner)
                .collect::<Result<Vec<Corner>>>()
        };

        let mut polygons = Polygons::default();
        for holed in children(primitive, "ph") {
            let rings: Vec<Vec<Corner>> = holed
                .children()
                .filter(Element::is_element)
                .map(corners_of)
                .collect::<Result<_>>()?;
            polygons.add_face(&rings.iter().map(Vec::as_slice).collect::<Vec<_>>(), 0);
        }
        for list in children(primitive, "p") {
            let corners = corners_of(list)?;
            let mut triangle =
                |numbers: [usize; 3]| polygons.add_face(&[&numbers.map(|number| corners[number].clone())], 0);
            match primitive.tag_name().name() {
                "triangles" => {
                    (0..corners.len() / 3).for_each(|face| triangle([0, 1, 2].map(|corner| 3 * face + corner)))
                }
                "trifans" => (2..corners.len()).for_each(|last| triangle([0, last - 1, last])),
                "tristrips" => {
                    (2..corners.len()).for_each(|last| triangle([last - 2 + last % 2, last - 1 - last % 2, last]))
                }
                "lines" => corners.chunks_exact(2).for_each(|line| polygons.add_line(line)),
                "linestrips" => polygons.add_line(&corners),
                "polylist" => {
                    let mut rest = &corners[..];
                    for count in numbers(required(primitive, "vcount")?)? {
                        let (face, after) = rest
                            .split_at_checked(count as usize)
                            .ok_or_else(|| fault(list, "there are fewer corners than <vcount> counts"))?;
                        polygons.add_face(&[face], 0);
                        rest = after;
                    }
                }
                _ => polygons.add_face(&[&corners], 0),
            }
        }
        Ok(polygons)
    }
}
