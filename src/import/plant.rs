//! A built-in plant or rock, as a model of one node.

use super::{
    Result,
    model::{Model, Node, Part},
};
use crate::{
    anim::{skeleton::Joint, transform::Transform},
    flora::BuiltIn,
};

pub fn model(kind: BuiltIn) -> Result<Model> {
    let mut model = Model::default();
    let mut node = Node::default();
    let materials = kind.materials();
    for part in kind.whole() {
        let name = BuiltIn::MATERIAL_NAMES[part.material];
        node.parts.push(Part {
            mesh: part.mesh,
            material: model.add_material(name, materials[part.material].clone()),
        });
    }
    let root = Joint {
        name: "root".into(),
        parent: None,
        rest: Transform::IDENTITY,
    };
    model.add_node(root, node)?;
    Ok(model)
}
