//! Wavefront OBJ. It is read here, so that a fault has its line, and smoothing groups count.

mod mtl;

use std::path::Path;

use glam::{Vec2, Vec3};
use indexmap::{IndexMap, IndexSet};

use super::{
    AssetReader, Result,
    model::{Model, Node, Part},
    polygons::{Corner, Polygons},
    words,
};
use crate::{
    anim::{skeleton::Joint, transform::Transform},
    base::{color::linear_from_srgb, files},
    geometry::mesh::VertexAttributes,
    snapshot::material::Material,
};

#[derive(Default)]
struct Reader {
    vertices: Vec<(Vec3, [f32; 4])>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    /// By object, and then by material.
    groups: IndexMap<String, IndexMap<String, Polygons>>,
    group: String,
    material: String,
    smoothing: u32,
    libraries: IndexSet<String>,
    has_curves: bool,
}

pub const FORMAT: super::ModelFormat = super::ModelFormat {
    extensions: &["obj"],
    is_motion_capture: false,
    load: |path, _, reader| load(path, reader),
};

fn load(path: &Path, reads: &AssetReader) -> Result<Model> {
    let text = reads.text(path)?;
    let mut reader = Reader {
        group: path.file_stem().unwrap_or_default().to_string_lossy().into(),
        ..Reader::default()
    };
    let mut continued = String::new();
    for (number, line) in words::lines(&text) {
        continued.extend([" ", line.trim_end_matches('\\')]);
        if !line.ends_with('\\') {
            reader
                .read(continued.trim())
                .map_err(|cause| format!("on line {number}, {cause}"))?;
            continued.clear();
        }
    }
    if reader.groups.is_empty() {
        if !reader.uvs.is_empty() || !reader.libraries.is_empty() {
            return Err("it has no faces, and may be cut short".into());
        }
        // Scanners write a cloud as vertices alone.
        (1..=reader.vertices.len()).try_for_each(|vertex| reader.read(&format!("p {vertex}")))?;
    }

    let mut model = Model::default();
    let library = mtl::load_all(files::folder_of(path), &reader.libraries, reads, &mut model)?;
    if reader.has_curves {
        model.warn("curves and free-form surfaces are ignored");
    }
    let mut numbers: IndexMap<String, usize> = IndexMap::new();
    for (name, by_material) in reader.groups {
        let mut node = Node::default();
        for (material, triangles) in by_material
            .into_iter()
            .filter_map(|(name, faces)| Some((name, faces.finish()?)))
        {
            let index = *numbers.entry(material.clone()).or_insert_with(|| {
                let found = library.get(&material).cloned();
                if found.is_none() && !material.is_empty() && !library.is_empty() {
                    model.warn(format!("the material `{material}` is in none of its MTL files"));
                }
                let is_painted = triangles.attributes.iter().any(|paint| paint.color != [1.0; 4]);
                let white = Material {
                    color: glam::Vec4::ONE,
                    ..Material::default()
                };
                model.add_material(
                    material,
                    found.unwrap_or(if is_painted { white } else { Material::default() }),
                )
            });
            node.parts.push(Part::new(triangles, index, &model.materials));
        }
        model.add_node(
            Joint {
                name,
                parent: None,
                rest: Transform::IDENTITY,
            },
            node,
        )?;
    }
    if model.has_meshes() {
        Ok(model)
    } else {
        Err("it has no faces, lines or points, so it is not an OBJ model".into())
    }
}

impl Reader {
    fn read(&mut self, line: &str) -> Result<()> {
        let (keyword, rest) = words::keyword(line);
        let numbers = |least: usize| match words::numbers(rest)? {
            numbers if numbers.len() >= least => {
                Ok(numbers.into_iter().map(|number| number as f32).collect::<Vec<f32>>())
            }
            numbers => Err(format!("`{keyword}` needs {least} numbers, and has {}", numbers.len())),
        };
        match keyword.as_str() {
            "v" => {
                let numbers = numbers(3)?;
                let color = numbers.get(3..6).map_or(Vec3::ONE, Vec3::from_slice);
                let color = if color.max_element() > 1.5 {
                    color / 255.0
                } else {
                    color
                }
                .clamp(Vec3::ZERO, Vec3::ONE);
                self.vertices.push((
                    Vec3::from_slice(&numbers),
                    color.map(linear_from_srgb).extend(1.0).into(),
                ));
            }
            "vt" => self
                .uvs
                .push(numbers(1).map(|uv| Vec2::new(uv[0], 1.0 - uv.get(1).unwrap_or(&0.0)))?),
            "vn" => self.normals.push(Vec3::from_slice(&numbers(3)?)),
            "f" | "l" | "p" => {
                let corners: Vec<Corner> = rest
                    .split_whitespace()
                    .map(|word| self.corner(word))
                    .collect::<Result<_>>()?;
                let polygons = self
                    .groups
                    .entry(self.group.clone())
                    .or_default()
                    .entry(self.material.clone())
                    .or_default();
                match keyword.as_str() {
                    "f" if corners.len() < 3 => return Err(format!("a face has {} corners", corners.len())),
                    "f" => polygons.add_face(&[&corners], self.smoothing),
                    "l" => polygons.add_line(&corners),
                    _ => corners.chunks(1).for_each(|point| polygons.add_line(point)),
                }
            }
            "o" | "g" if !rest.is_empty() => self.group = rest.into(),
            "usemtl" => self.material = rest.into(),
            "mtllib" => _ = self.libraries.insert(rest.into()),
            "s" => self.smoothing = rest.parse().unwrap_or(rest.eq_ignore_ascii_case("on").into()),
            "curv" | "curv2" | "surf" => self.has_curves = true,
            _ if keyword.contains([',', ';'])
                && keyword
                    .split([',', ';'])
                    .next()
                    .is_some_and(|first| ["v", "f"].contains(&first)) =>
            {
                return Err("the words must stand apart by spaces".into());
            }
            _ => {}
        }
        Ok(())
    }

    fn corner(&self, word: &str) -> Result<Corner> {
        let mut fields = word.split('/');
        let mut index = |what: &str, count: usize| -> Result<Option<usize>> {
            let Some(field) = fields.next().filter(|field| !field.is_empty()) else {
                return Ok(None);
            };
            let number: i64 = field
                .parse()
                .map_err(|_| format!("`{}` is not a corner", words::shortened(word)))?;
            let index = usize::try_from(if number < 0 { count as i64 + number } else { number - 1 }).ok();
            let index = index.filter(|index| *index < count);
            index
                .map(Some)
                .ok_or_else(|| format!("a corner uses {what} {number}, and there are {count} so far"))
        };
        let vertex = index("vertex", self.vertices.len())?.ok_or("a corner has no vertex")?;
        let uv = index("texture coordinate", self.uvs.len())?.map_or(Vec2::ZERO, |uv| self.uvs[uv]);
        let normal = index("normal", self.normals.len())?.map(|normal| self.normals[normal]);
        let (position, color) = self.vertices[vertex];
        Ok(Corner {
            vertex,
            position,
            normal,
            paint: VertexAttributes {
                color,
                ..VertexAttributes::white(uv)
            },
            influence: None,
        })
    }
}
