//! Gives nodes the geometry that they instance, directly or through a controller.

use std::collections::HashMap;

use glam::{DAffine3, DVec3};
use roxmltree::NodeId;

use super::{
    document::{Document, input},
    material::MaterialReader,
    primitive, skin,
    xml::{Element, children, descendant, fault, required, text},
};
use crate::{
    anim::{skeleton::Joint, transform::Transform},
    import::{
        AssetReader, Result,
        model::{Model, Node, Part},
        polygons::origin_near,
        words,
    },
};

pub struct MeshReader<'a, 'b> {
    document: &'b Document<'a>,
    node_elements: &'b [Element<'a>],
    materials: MaterialReader<'a>,
    reader: &'a AssetReader,
    /// `None` for a primitive with nothing to draw.
    cache: HashMap<PartKey, Option<Part>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PartKey {
    primitive: NodeId,
    skin: Option<NodeId>,
    material: usize,
    origin_bits: [u64; 3],
}

impl<'a, 'b> MeshReader<'a, 'b> {
    pub fn new(
        document: &'b Document<'a>,
        node_elements: &'b [Element<'a>],
        materials: MaterialReader<'a>,
        reader: &'a AssetReader,
    ) -> Self {
        Self {
            document,
            node_elements,
            materials,
            reader,
            cache: HashMap::new(),
        }
    }

    pub fn attach(&mut self, node: usize, model: &mut Model) -> Result<()> {
        let element = self.node_elements[node];
        let origin = self.first_position(element).map_or(DVec3::ZERO, origin_near);
        if origin != DVec3::ZERO {
            let copies = &mut model.nodes[node].copies;
            let shear = copies.pop().unwrap_or_default();
            copies.push(shear * DAffine3::from_translation(origin));
        }
        for instance in children(element, "instance_geometry") {
            let geometry = self.document.follow(instance, "url", "geometry")?;
            let parts = self.parts(instance, geometry, None, origin, model)?;
            model.nodes[node].parts.extend(parts);
        }
        for instance in children(element, "instance_controller") {
            let controlled = self.read_controller(instance, model)?;
            if model.nodes[node].parts.is_empty() {
                model.nodes[node].parts = controlled.parts;
                model.nodes[node].skin = controlled.skin;
            } else {
                // A node has only one skin, so a further controller gets a child node.
                let child = Joint {
                    name: format!("{}_{}", model.skeleton.joints[node].name, model.skins.len()),
                    parent: Some(node),
                    rest: Transform::IDENTITY,
                };
                model.add_node(child, controlled)?;
            }
        }
        Ok(())
    }

    /// Of a node's first geometry. `None` if it has a controller, whose joints place its vertices.
    fn first_position(&self, node: Element<'a>) -> Option<DVec3> {
        if children(node, "instance_controller").next().is_some() {
            return None;
        }
        let instance = children(node, "instance_geometry").next()?;
        let geometry = self.document.find("geometry", instance.attribute("url")?)?;
        let source = self.document.find(
            "source",
            input(descendant(geometry, "vertices")?, "POSITION")?.attribute("source")?,
        )?;
        let mut words = text(descendant(source, "float_array")?).split_whitespace();
        let [x, y, z] = [(); 3].map(|()| words::number(words.next()?).ok());
        Some(DVec3::new(x?, y?, z?))
    }

    /// A controller is a skin, a morph, or a skin over a morph. Returns a node with its parts and skin.
    fn read_controller(&mut self, instance: Element<'a>, model: &mut Model) -> Result<Node> {
        let document = self.document;
        let controller = document.follow(instance, "url", "controller")?;
        let skin_element = descendant(controller, "skin");
        let mut innermost = skin_element.map_or_else(|| required(controller, "morph"), Ok)?;
        if let Some(inner) = innermost
            .attribute("source")
            .and_then(|id| document.find("controller", id))
        {
            innermost = required(inner, "morph")?;
        }
        if innermost.has_tag_name("morph") {
            model.warn("morph targets are ignored; they are read from glTF");
        }
        let geometry = document.follow(innermost, "source", "geometry")?;
        let mut node = Node {
            parts: self.parts(instance, geometry, skin_element, DVec3::ZERO, model)?,
            ..Node::default()
        };
        if let Some(skin_element) = skin_element {
            let skin = skin::read(document, skin_element, instance, self.node_elements, &model.skeleton)?;
            if node
                .parts
                .iter()
                .any(|part| part.mesh.joint_count() > skin.joints.len())
            {
                return Err(fault(controller, "the weights use more joints than it lists"));
            }
            node.skin = Some(model.skins.len());
            model.skins.push(skin);
        }
        Ok(node)
    }

    fn parts(
        &mut self,
        instance: Element<'a>,
        geometry: Element<'a>,
        skin: Option<Element<'a>>,
        origin: DVec3,
        model: &mut Model,
    ) -> Result<Vec<Part>> {
        let Some(mesh) = descendant(geometry, "mesh") else {
            model.warn("splines and solids that are not meshes are ignored");
            return Ok(Vec::new());
        };
        let mut parts = Vec::new();
        // Read only when some primitive is not in the cache.
        let mut influences = None;
        for primitive in mesh.children().filter(|child| input(*child, "VERTEX").is_some()) {
            let material_element = bound_material(self.document, instance, primitive);
            let key = PartKey {
                primitive: primitive.id(),
                skin: skin.map(|skin| skin.id()),
                origin_bits: origin.to_array().map(f64::to_bits),
                material: self.materials.index_of(self.document, material_element, model)?,
            };
            if !self.cache.contains_key(&key) {
                if influences.is_none()
                    && let Some(skin) = skin
                {
                    influences = Some(skin::read_influences(self.document, skin)?);
                }
                let vertices = required(mesh, "vertices")?;
                let triangles = primitive::read(self.document, primitive, vertices, origin, influences.as_deref())?;
                let part = triangles.map(|triangles| Part::new(triangles, key.material, &model.materials));
                self.cache.insert(key, part);
            }
            parts.extend(self.cache[&key].clone());
        }
        self.reader.reserve(parts.len(), size_of::<Part>())?;
        Ok(parts)
    }
}

/// A primitive names a symbol, which the instance binds to a material. Some exporters name the material itself.
fn bound_material<'a>(document: &Document<'a>, instance: Element<'a>, primitive: Element<'a>) -> Option<Element<'a>> {
    let symbol = primitive.attribute("material")?;
    let binding = instance
        .descendants()
        .find(|each| each.attribute("symbol") == Some(symbol));
    let target = binding.and_then(|binding| binding.attribute("target"));
    document.find("material", target.unwrap_or(symbol))
}
