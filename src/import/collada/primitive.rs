//! One of a mesh's `<triangles>`, `<polylist>` and their kin, as triangles.

use glam::{DVec3, Vec2, Vec3};

use super::{
    document::{Document, Source, input, offset_of},
    xml::{Element, children, fault, numbers, required},
};
use crate::{
    geometry::{
        deform::Influence,
        mesh::{Triangles, VertexAttributes},
    },
    import::{
        Result,
        polygons::{Corner, FLAT, Polygons},
    },
};

/// `vertices` is the mesh's `<vertices>`. Positions are measured from `origin`. `None` if it has nothing to draw.
pub fn read<'a>(
    document: &Document<'a>,
    primitive: Element<'a>,
    vertices: Element<'a>,
    origin: DVec3,
    influences: Option<&[Influence]>,
) -> Result<Option<Triangles>> {
    let inputs = Inputs::read(document, primitive, vertices, origin, influences)?;
    let mut polygons = Polygons::default();
    for polygon_with_holes in children(primitive, "ph") {
        let lists = polygon_with_holes.children().filter(Element::is_element);
        let rings: Vec<Vec<Corner>> = lists.map(|list| inputs.corners(list)).collect::<Result<_>>()?;
        let rings: Vec<&[Corner]> = rings.iter().map(Vec::as_slice).collect();
        polygons.add_face(&rings, FLAT);
    }
    for list in children(primitive, "p") {
        add_corners(primitive, list, &inputs.corners(list)?, &mut polygons)?;
    }
    Ok(polygons.finish())
}

/// Joins the corners of one `<p>` as the primitive's tag says.
fn add_corners(primitive: Element<'_>, list: Element<'_>, corners: &[Corner], polygons: &mut Polygons) -> Result<()> {
    let triangle = |indices: [usize; 3]| indices.map(|index| corners[index].clone());
    match primitive.tag_name().name() {
        "triangles" => {
            for face in corners.chunks_exact(3) {
                polygons.add_face(&[face], FLAT);
            }
        }
        "trifans" => {
            for last in 2..corners.len() {
                polygons.add_face(&[&triangle([0, last - 1, last])], FLAT);
            }
        }
        "tristrips" => {
            for last in 2..corners.len() {
                // Every other triangle is turned round, so that all wind the same way.
                let odd = last % 2;
                polygons.add_face(&[&triangle([last - 2 + odd, last - 1 - odd, last])], FLAT);
            }
        }
        "lines" => corners.chunks_exact(2).for_each(|line| polygons.add_line(line)),
        "linestrips" => polygons.add_line(corners),
        "polylist" => {
            let mut rest = corners;
            for count in numbers(required(primitive, "vcount")?)? {
                let Some(face) = rest.split_off(..count as usize) else {
                    return Err(fault(list, "there are fewer corners than <vcount> counts"));
                };
                polygons.add_face(&[face], FLAT);
            }
        }
        _ => polygons.add_face(&[corners], FLAT),
    }
    Ok(())
}

/// What a corner's indices refer to.
struct Inputs<'a, 'b> {
    vertices: Element<'a>,
    indices_per_corner: usize,
    vertex_offset: usize,
    origin: DVec3,
    position: Option<Input<'a>>,
    normal: Option<Input<'a>>,
    uv: Option<Input<'a>>,
    color: Option<Input<'a>>,
    influences: Option<&'b [Influence]>,
}

struct Input<'a> {
    /// Which of a corner's indices picks the row.
    offset: usize,
    source: Source<'a>,
}

impl<'a, 'b> Inputs<'a, 'b> {
    fn read(
        document: &Document<'a>,
        primitive: Element<'a>,
        vertices: Element<'a>,
        origin: DVec3,
        influences: Option<&'b [Influence]>,
    ) -> Result<Self> {
        let vertex_offset = input(primitive, "VERTEX").map_or(0, offset_of);
        // An input has an index of its own, or lies in <vertices> and shares the vertex's.
        let read_input = |semantic: &str, min_stride: usize| -> Result<Option<Input<'a>>> {
            let own = input(primitive, semantic);
            let Some(element) = own.or(input(vertices, semantic)) else {
                return Ok(None);
            };
            let source = document.follow(element, "source", "source")?;
            Ok(Some(Input {
                offset: own.map_or(vertex_offset, offset_of),
                source: if semantic == "NORMAL" {
                    document.read_source_with_gaps(source, min_stride)?
                } else {
                    document.read_source(source, min_stride)?
                },
            }))
        };
        Ok(Self {
            vertices,
            indices_per_corner: children(primitive, "input").map(offset_of).max().unwrap_or(0) + 1,
            vertex_offset,
            origin,
            position: read_input("POSITION", 3)?,
            normal: read_input("NORMAL", 3)?,
            uv: read_input("TEXCOORD", 2)?,
            color: read_input("COLOR", 3)?,
            influences,
        })
    }

    fn corners(&self, list: Element<'a>) -> Result<Vec<Corner>> {
        let indices = numbers(list)?;
        indices
            .chunks_exact(self.indices_per_corner)
            .map(|indices| self.corner(indices))
            .collect()
    }

    fn corner(&self, indices: &[f64]) -> Result<Corner> {
        let vector = |row: &[f64]| DVec3::from_slice(row).as_vec3();
        // Its v runs up the picture, and ours down.
        let uv = row_of(&self.uv, indices)?.map_or(Vec2::ZERO, |uv| Vec2::new(uv[0] as f32, 1.0 - uv[1] as f32));
        let position =
            row_of(&self.position, indices)?.ok_or_else(|| fault(self.vertices, "there are no positions"))?;
        let normal = row_of(&self.normal, indices)?;
        let mut attributes = VertexAttributes::white(uv);
        if let Some(color) = row_of(&self.color, indices)? {
            attributes.color = vector(color).clamp(Vec3::ZERO, Vec3::ONE).extend(1.0).into();
        }
        let position_index = indices[self.vertex_offset] as usize;
        let influence_in = |all: &[Influence]| all.get(position_index).cloned().unwrap_or_else(|| Influence::new([]));
        Ok(Corner {
            position_index,
            position: (DVec3::from_slice(position) - self.origin)
                .as_vec3()
                .clamp(Vec3::MIN, Vec3::MAX),
            normal: normal.map(vector),
            attributes,
            influence: self.influences.map(influence_in),
        })
    }
}

fn row_of<'a>(input: &'a Option<Input<'_>>, indices: &[f64]) -> Result<Option<&'a [f64]>> {
    match input {
        Some(input) => input.source.row(indices[input.offset]).map(Some),
        None => Ok(None),
    }
}
