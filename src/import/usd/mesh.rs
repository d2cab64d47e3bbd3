//! A Mesh prim's faces and primvars, and its subdivision.

use glam::{Vec2, Vec3};

use super::{
    attributes::{Interpolation, Primvar, Sampled, Site},
    material::Bound,
    prims::StageReader,
    skeleton::Binding,
};
use crate::{
    geometry::{
        mesh::{Mesh, Triangles, VertexAttributes},
        normals,
        polygon_mesh::PolygonMesh,
        subdivision::{Creases, subdivide},
    },
    import::{Result, model::Part},
};

/// Subdivision stops before a mesh would have more faces.
const MAX_SUBDIVIDED_FACES: usize = 1 << 20;

/// About what a corner of a face comes to, once it is part of a mesh.
const BYTES_PER_CORNER: usize = 64;

const USUAL_UV_NAMES: [&str; 5] = ["st", "st0", "st_0", "UVMap", "uv"];

impl StageReader<'_> {
    pub fn mesh_parts(
        &mut self,
        source: &Sampled,
        binding: Binding,
        make_mesh: fn(Triangles) -> Mesh,
    ) -> Result<Vec<Part>> {
        let counts = source.indices("faceVertexCounts")?;
        let mut bound = vec![self.materials.bound_to(source, &mut self.model)?];
        let mut face_materials = vec![0; counts.len()];
        for subset in source.children()? {
            if subset.kind()? == "GeomSubset" && !subset.targets("material:binding")?.is_empty() {
                for face in subset.indices("indices")? {
                    let own = face_materials.get_mut(face as usize);
                    *own.ok_or(format!("{} has a face that its mesh lacks", subset.path()))? = bound.len() as u32;
                }
                bound.push(self.materials.bound_to(&subset, &mut self.model)?);
            }
        }
        let mut mesh = polygons(source, &counts, &face_materials, &bound)?;
        mesh.influences = binding.influences;
        mesh.morphs = binding.morphs;
        let mesh = self.smoothed(source, mesh)?;
        self.reader
            .reserve(mesh.faces.corners.len(), BYTES_PER_CORNER * (1 + mesh.morphs.len() / 4))?;
        let part = |(slot, triangles): (u32, Triangles)| {
            Part::made_by(make_mesh, triangles, bound[slot as usize].index, &self.model.materials)
        };
        Ok(mesh.triangulate().into_iter().map(part).collect())
    }

    /// Catmull-Clark is the schema's default, but an exporter that writes normals and no scheme means plain polygons.
    fn smoothed(&mut self, source: &Sampled, mut mesh: PolygonMesh) -> Result<PolygonMesh> {
        let scheme = source.word("subdivisionScheme")?;
        if matches!(scheme.as_str(), "none" | "bilinear") || scheme.is_empty() && !mesh.normals.is_empty() {
            return Ok(mesh);
        }
        if scheme == "loop" {
            self.note("Catmull-Clark subdivision stands in for Loop's", source);
        }
        self.model.has_subdivision_surfaces = true;
        let faces_after = |levels: u32| mesh.faces.corners.len() << (2 * (levels - 1));
        let levels = (1..=self.subdivision)
            .take_while(|&levels| faces_after(levels) <= MAX_SUBDIVIDED_FACES)
            .count() as u32;
        if levels < self.subdivision {
            self.note(
                format!("subdivision stops short of {MAX_SUBDIVIDED_FACES} faces"),
                source,
            );
        }
        if levels > 0 {
            self.reader
                .reserve(faces_after(levels), size_of::<Vec3>() * mesh.morphs.len())?;
            return Ok(subdivide(mesh, creases(source)?, levels));
        }
        if mesh.normals.is_empty() {
            mesh.normals = normals::smoothed(&mesh.positions, &mesh.faces, 180.0);
        }
        Ok(mesh)
    }
}

fn polygons(source: &Sampled, counts: &[u32], face_materials: &[u32], bound: &[Bound]) -> Result<PolygonMesh> {
    let mut mesh = PolygonMesh {
        positions: source
            .vectors("points")?
            .into_iter()
            .map(|point| point.as_vec3())
            .collect(),
        ..PolygonMesh::default()
    };
    let points = source.indices("faceVertexIndices")?;
    if counts.iter().map(|&count| count as usize).sum::<usize>() != points.len() {
        return Err("its `faceVertexCounts` do not add up to its `faceVertexIndices`".into());
    }
    if let Some(point) = points.iter().find(|&&point| point as usize >= mesh.positions.len()) {
        return Err(format!(
            "a face refers to point {point}, and there are only {}",
            mesh.positions.len()
        ));
    }
    let mut normals = Primvar::read(source, "primvars:normals", 3, Interpolation::Constant)?;
    if normals.is_none() {
        normals = Primvar::read(source, "normals", 3, Interpolation::Vertex)?;
    }
    let uvs = bound.iter().map(|each| uvs(source, each)).collect::<Result<Vec<_>>>()?;
    let colors = bound
        .iter()
        .map(|each| each.colors(source))
        .collect::<Result<Vec<_>>>()?;
    let mut holes = source.indices("holeIndices")?;
    holes.sort();
    let is_left_handed = source.word("orientation")? == "leftHanded";
    let mut first = 0;
    for (face, (&count, &slot)) in counts.iter().zip(face_materials).enumerate() {
        let mut corners: Vec<usize> = (first..first + count as usize).collect();
        first += count as usize;
        if count < 3 || holes.binary_search(&(face as u32)).is_ok() {
            continue;
        }
        if is_left_handed {
            corners[1..].reverse();
        }
        mesh.faces.push(corners.iter().map(|&corner| points[corner]));
        mesh.materials.push(slot);
        for corner in corners {
            let site = Site {
                face,
                point: points[corner] as usize,
                corner,
            };
            mesh.normals
                .extend(normals.as_ref().map(|normals| normals.vector_at(site)).transpose()?);
            let mut attributes = VertexAttributes::white(Vec2::ZERO);
            if let Some(uvs) = &uvs[slot as usize] {
                let uv = uvs.at(site)?;
                // Its v runs up the picture, and ours down.
                attributes.uv = Vec2::new(uv[0] as f32, 1.0 - uv[1] as f32);
            }
            if let Some(colors) = &colors[slot as usize] {
                attributes.color = colors.vector_at(site)?.clamp(Vec3::ZERO, Vec3::ONE).extend(1.0).into();
            }
            mesh.attributes.push(attributes);
        }
    }
    Ok(mesh)
}

/// Those that the material reads, or else the usual ones.
fn uvs(source: &Sampled, bound: &Bound) -> Result<Option<Primvar>> {
    for name in bound.uv_name.as_deref().into_iter().chain(USUAL_UV_NAMES) {
        let name = format!("primvars:{name}");
        let kind = source.metadata(&name, "typeName")?;
        let has_three = kind
            .as_ref()
            .and_then(|kind| kind.as_str())
            .is_some_and(|kind| kind.contains('3'));
        if let Some(found) = Primvar::read(source, &name, 2 + usize::from(has_three), Interpolation::Constant)? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn creases(source: &Sampled) -> Result<Creases> {
    let mut creases = Creases::default();
    let sharpnesses = source
        .numbers("cornerSharpnesses")?
        .into_iter()
        .map(|sharpness| sharpness as f32);
    creases
        .corners
        .extend(source.indices("cornerIndices")?.into_iter().zip(sharpnesses));
    let points = source.indices("creaseIndices")?;
    let lengths = source.indices("creaseLengths")?;
    let sharpnesses = source.numbers("creaseSharpnesses")?;
    let mut rest = &points[..];
    let mut edge = 0;
    for (crease, &length) in lengths.iter().enumerate() {
        let (own, after) = rest
            .split_at_checked(length as usize)
            .ok_or("it has too few `creaseIndices`")?;
        for ends in own.windows(2) {
            // There is one for each crease, or one for each of its edges.
            let index = if sharpnesses.len() == lengths.len() {
                crease
            } else {
                edge
            };
            let sharpness = sharpnesses.get(index).ok_or("it has too few `creaseSharpnesses`")?;
            creases.sharpen(ends[0], ends[1], *sharpness as f32);
            edge += 1;
        }
        rest = after;
    }
    Ok(creases)
}
