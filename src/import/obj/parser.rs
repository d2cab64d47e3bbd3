//! The statements of an OBJ file.

use glam::{DVec3, Vec2, Vec3};
use indexmap::{IndexMap, IndexSet};

use crate::{
    base::color::linear_from_srgb,
    geometry::mesh::VertexAttributes,
    import::{
        Result,
        polygons::{Corner, Polygons, origin_near},
        words,
    },
};

/// Vertex colours run to 1 or to 255. One with a channel above this is taken to run to 255.
const MAX_UNIT_COLOR: f32 = 1.5;

#[derive(Default)]
pub struct Obj {
    /// What the positions are measured from.
    pub origin: DVec3,
    /// By the name of the object or group, and then by that of the material.
    pub groups: IndexMap<String, IndexMap<String, Polygons>>,
    /// What follows each `mtllib`.
    pub libraries: IndexSet<String>,
    pub has_curves: bool,
    /// The line of the first normal or texture coordinate that is not a number.
    pub first_bad_vector: Option<usize>,
}

/// Faces that come before any `o` or `g` go into `default_group`.
pub fn parse(text: &str, default_group: &str) -> Result<Obj> {
    let mut parser = Parser {
        group: default_group.into(),
        ..Parser::default()
    };
    let mut statement = String::new();
    for line in words::lines(text) {
        statement.push(' ');
        // In Shift JIS and GBK, a name's last byte may be a backslash's.
        let is_continued = line.text.ends_with('\\') && !words::has_name(line.text);
        statement.push_str(if is_continued {
            line.text.trim_end_matches('\\')
        } else {
            line.text
        });
        if !is_continued {
            parser
                .statement(statement.trim(), line.number)
                .map_err(|cause| line.fault(cause))?;
            statement.clear();
        }
    }
    if parser.obj.groups.is_empty() {
        if !parser.uvs.is_empty() || !parser.obj.libraries.is_empty() {
            return Err("it has no faces, and may be cut short".into());
        }
        // Scanners write a point cloud as vertices alone.
        for vertex in 1..=parser.vertices.len() {
            parser.element("p", &vertex.to_string())?;
        }
    }
    Ok(parser.obj)
}

#[derive(Default)]
struct Parser {
    obj: Obj,
    vertices: Vec<ColoredVertex>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    // What the next element belongs to.
    group: String,
    material: String,
    smoothing_group: u32,
}

struct ColoredVertex {
    position: Vec3,
    /// Linear.
    color: Vec3,
}

impl Parser {
    fn statement(&mut self, text: &str, line: usize) -> Result<()> {
        let (keyword, rest) = words::split_keyword(text);
        match keyword.as_str() {
            "v" => self.vertex(rest)?,
            "vt" | "vn" if rest.split_whitespace().any(words::is_not_finite) => {
                self.obj.first_bad_vector.get_or_insert(line);
                self.statement(&format!("{keyword} 0 0 0"), line)?;
            }
            "vt" => self.uvs.push(parse_uv(rest)?),
            "vn" => self
                .normals
                .push(DVec3::from_slice(&parse_numbers("vn", rest, 3)?).as_vec3()),
            "f" | "l" | "p" => self.element(&keyword, rest)?,
            "o" | "g" if !rest.is_empty() => self.group = rest.into(),
            "usemtl" => self.material = rest.into(),
            "mtllib" => _ = self.obj.libraries.insert(rest.into()),
            "s" => self.smoothing_group = rest.parse().unwrap_or(rest.eq_ignore_ascii_case("on").into()),
            "curv" | "curv2" | "surf" => self.obj.has_curves = true,
            _ if matches!(keyword.split_once([',', ';']), Some(("v" | "f", _))) => {
                return Err("the words must stand apart by spaces".into());
            }
            _ => {}
        }
        Ok(())
    }

    /// A position, which an sRGB colour may follow.
    fn vertex(&mut self, text: &str) -> Result<()> {
        let numbers = parse_numbers("v", text, 3)?;
        let position = DVec3::from_slice(&numbers);
        if self.vertices.is_empty() {
            self.obj.origin = origin_near(position);
        }
        let mut srgb = numbers.get(3..6).map_or(DVec3::ONE, DVec3::from_slice).as_vec3();
        if srgb.max_element() > MAX_UNIT_COLOR {
            srgb /= 255.0;
        }
        let position = (position - self.obj.origin).as_vec3();
        if !position.is_finite() {
            return Err("the vertex is too far from the first one".into());
        }
        self.vertices.push(ColoredVertex {
            position,
            color: srgb.clamp(Vec3::ZERO, Vec3::ONE).map(linear_from_srgb),
        });
        Ok(())
    }

    /// A face, a line or some points.
    fn element(&mut self, keyword: &str, rest: &str) -> Result<()> {
        let corners = rest.split_whitespace().map(|word| self.corner(word));
        let corners: Vec<Corner> = corners.collect::<Result<_>>()?;
        let group = self.obj.groups.entry(self.group.clone()).or_default();
        let polygons = group.entry(self.material.clone()).or_default();
        match keyword {
            "f" if corners.len() < 3 => return Err(format!("a face has {} corners", corners.len())),
            "f" => polygons.add_face(&[&corners], self.smoothing_group),
            "l" => polygons.add_line(&corners),
            _ => corners.chunks(1).for_each(|point| polygons.add_line(point)),
        }
        Ok(())
    }

    /// `v`, `v/vt`, `v//vn` or `v/vt/vn`.
    fn corner(&self, word: &str) -> Result<Corner> {
        let mut fields = word.split('/');
        let mut next_index = |kind: &str, count: usize| match fields.next() {
            None | Some("") => Ok(None),
            Some(field) => match field.parse() {
                Ok(number) => resolve_index(number, kind, count).map(Some),
                Err(_) => Err(format!("`{}` is not a corner", words::shortened(word))),
            },
        };
        let position_index = next_index("vertex", self.vertices.len())?.ok_or("a corner has no vertex")?;
        let uv_index = next_index("texture coordinate", self.uvs.len())?;
        let normal_index = next_index("normal", self.normals.len())?;
        let vertex = &self.vertices[position_index];
        Ok(Corner {
            position_index,
            position: vertex.position,
            normal: normal_index
                .map(|index| self.normals[index])
                .filter(|normal| *normal != Vec3::ZERO),
            attributes: VertexAttributes {
                color: vertex.color.extend(1.0).into(),
                ..VertexAttributes::white(uv_index.map_or(Vec2::ZERO, |index| self.uvs[index]))
            },
            influence: None,
        })
    }
}

/// OBJ counts from 1, or back from -1 for the latest of the `count` so far.
fn resolve_index(number: i64, kind: &str, count: usize) -> Result<usize> {
    let index = if number < 0 { count as i64 + number } else { number - 1 };
    match usize::try_from(index) {
        Ok(index) if index < count => Ok(index),
        _ => Err(format!("a corner uses {kind} {number}, and there are {count} so far")),
    }
}

fn parse_numbers(keyword: &str, text: &str, least: usize) -> Result<Vec<f64>> {
    let numbers = words::numbers(text)?;
    if numbers.len() < least {
        return Err(format!("`{keyword}` needs {least} numbers, and has {}", numbers.len()));
    }
    Ok(numbers)
}

fn parse_uv(text: &str) -> Result<Vec2> {
    let numbers = parse_numbers("vt", text, 1)?;
    let v = numbers.get(1).unwrap_or(&0.0);
    // Its v runs up the picture, and ours down.
    Ok(Vec2::new(numbers[0] as f32, 1.0 - *v as f32))
}
