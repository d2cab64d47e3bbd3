//! What a prim draws: a mesh, points, curves or one of the schema's shapes, at each of its time samples.

use std::{f32::consts::FRAC_PI_2, sync::Arc};

use glam::{Affine3A, Vec2, Vec3};

use super::{
    attributes::{Interpolation, Primvar, Sampled, Site},
    explain,
    prims::StageReader,
    skeleton::Binding,
};
use crate::{
    anim::{
        clip::{Property, Track},
        transform::Transform,
    },
    base::color::srgb8_from_linear,
    geometry::{
        mesh::{Mesh, Triangles, Vertex, VertexAttributes},
        point_cloud::{PointCloud, Points},
        primitives::{Shape, rigid_capsule},
        tubes::{TubePoint, VERTICES_PER_POINT},
    },
    import::{
        Result,
        model::{MorphTarget, Part},
    },
};

/// Where these are the same in two samples, so are the points' meanings.
const TOPOLOGY: [&str; 4] = ["faceVertexCounts", "faceVertexIndices", "curveVertexCounts", "ids"];

impl StageReader<'_> {
    /// Sampled points become a node for each sample, which shows until the next and moves toward it.
    pub fn add_geometry(&mut self, source: &Sampled, node: usize) -> Result<()> {
        let times = source.sample_times(["points"])?;
        if times.is_empty() {
            let binding = self.bind_mesh(source, node)?;
            return self.add_shared(source, node, |walk| walk.parts_of(source, binding, Mesh::new));
        }
        for (sample, &time) in times.iter().enumerate() {
            let own = self.add_node(format!("{}.{sample}", source.name()), Some(node), Transform::IDENTITY)?;
            let neighbours = sample.saturating_sub(1)..times.len().min(sample + 2);
            let is_shown: Vec<bool> = neighbours.clone().map(|each| each == sample).collect();
            self.add_visibility(own, &times[neighbours], &is_shown);
            let other = times.get(sample + 1).unwrap_or_else(|| &times[sample - 1]);
            let morphs: Vec<Vec<Vec3>> = offsets(&source.at(time), &source.at(*other))?.into_iter().collect();
            if !morphs.is_empty() {
                // It runs on to either side, for a shutter that is open across the sample, but not past the first or last.
                let is_outermost = sample == 0 || sample + 1 == times.len();
                let outer = if is_outermost {
                    (time, 0.0)
                } else {
                    (2.0 * time - other, -1.0)
                };
                let mut ends = [outer, (2.0 * other - time, 2.0)];
                ends.sort_by(|a, b| a.0.total_cmp(&b.0));
                let seconds = self.all_seconds(&ends.map(|(time, _)| time));
                self.tracks.push(Track::of_numbers(
                    own,
                    Property::Morph(0),
                    seconds,
                    ends.map(|(_, weight)| weight),
                ));
                self.model.nodes[own].morphs.push(MorphTarget::default());
            }
            let binding = Binding {
                morphs,
                ..Binding::default()
            };
            self.model.nodes[own].parts = self.parts_of(&source.at(time), binding, Mesh::transient)?;
        }
        Ok(())
    }

    /// Instances of one prim share its meshes, if they have the same material.
    fn add_shared(
        &mut self,
        source: &Sampled,
        node: usize,
        make: impl FnOnce(&mut Self) -> Result<Vec<Part>>,
    ) -> Result<()> {
        let material = self.materials.bound_to(source, &mut self.model)?.index;
        let key = [original_path(source)?, material.to_string()];
        if !self.parts.contains_key(&key) {
            let parts = make(self)?;
            self.parts.insert(key.clone(), parts);
        }
        self.model.nodes[node].parts = self.parts[&key].clone();
        Ok(())
    }

    fn parts_of(&mut self, source: &Sampled, binding: Binding, make_mesh: fn(Triangles) -> Mesh) -> Result<Vec<Part>> {
        let kind = source.kind()?;
        if kind == "Mesh" {
            return self.mesh_parts(source, binding, make_mesh);
        }
        let bound = self.materials.bound_to(source, &mut self.model)?;
        let mut widths = Primvar::read(source, "primvars:widths", 1, Interpolation::Constant)?;
        if widths.is_none() {
            widths = Primvar::read(source, "widths", 1, Interpolation::Vertex)?;
        }
        let strands = Strands {
            positions: source
                .vectors("points")?
                .into_iter()
                .map(|point| point.as_vec3())
                .collect(),
            velocities: binding.morphs.into_iter().next().unwrap_or_default(),
            colors: bound.colors(source)?,
            widths,
        };
        let mesh = if kind == "Points" {
            self.reader.reserve(strands.positions.len(), 4 * size_of::<Vec3>())?;
            strands.cloud()?.map(Mesh::of_cloud)
        } else {
            if source.word("type")? != "linear" {
                self.note("cubic curves run straight between their control points", source);
            }
            self.reader
                .reserve(strands.positions.len(), 2 * VERTICES_PER_POINT * size_of::<Vertex>())?;
            strands
                .tubes(
                    &source.indices("curveVertexCounts")?,
                    source.word("wrap")? == "periodic",
                )?
                .map(make_mesh)
        };
        Ok(mesh
            .map(|mesh| Part {
                mesh: Arc::new(mesh),
                material: bound.index,
            })
            .into_iter()
            .collect())
    }

    pub fn add_shape(&mut self, source: &Sampled, kind: &str, node: usize) -> Result<()> {
        self.add_shared(source, node, |walk| {
            let bound = walk.materials.bound_to(source, &mut walk.model)?;
            let mut triangles = shape(source, kind)?;
            if let Some(colors) = bound.colors(source)? {
                let color = colors
                    .vector_at(Site {
                        face: 0,
                        point: 0,
                        corner: 0,
                    })?
                    .clamp(Vec3::ZERO, Vec3::ONE);
                triangles
                    .attributes
                    .iter_mut()
                    .for_each(|each| each.color = color.extend(1.0).into());
            }
            walk.reader.reserve(triangles.vertices.len(), 3 * size_of::<Vertex>())?;
            Ok(vec![Part::new(triangles, bound.index, &walk.model.materials)])
        })
    }
}

/// The same for a prim in every instance of its prototype.
pub fn original_path(source: &Sampled) -> Result<String> {
    let original = source.prim.prim_in_prototype().map_err(explain)?;
    Ok(original.as_ref().unwrap_or(&source.prim).path().as_str().into())
}

/// From one sample's points to another's, if they are the same points.
fn offsets(from: &Sampled, to: &Sampled) -> Result<Option<Vec<Vec3>>> {
    let [here, there] = [from.vectors("points")?, to.vectors("points")?];
    let mut is_alike = here.len() == there.len();
    for name in TOPOLOGY {
        is_alike = is_alike && from.value(name)? == to.value(name)?;
    }
    Ok(is_alike.then(|| {
        here.iter()
            .zip(there)
            .map(|(here, there)| (there - here).as_vec3())
            .collect()
    }))
}

/// With the schemas' defaults.
fn shape(source: &Sampled, kind: &str) -> Result<Triangles> {
    let number = |name: &str, default: f64| source.number(name, default).map(|number| (number as f32).max(1e-12));
    let round = |radius: f32, height: f32| Vec3::new(2.0 * radius, height, 2.0 * radius);
    let (shape, size) = match kind {
        "Cube" => (Shape::Box, Vec3::splat(number("size", 2.0)?)),
        "Sphere" => (Shape::Sphere, Vec3::splat(2.0 * number("radius", 1.0)?)),
        "Cylinder" => (Shape::Cylinder, round(number("radius", 1.0)?, number("height", 2.0)?)),
        "Cone" => (Shape::Cone, round(number("radius", 1.0)?, number("height", 2.0)?)),
        "Capsule" => (
            Shape::Capsule,
            round(
                number("radius", 0.5)?,
                number("height", 1.0)? + 2.0 * number("radius", 0.5)?,
            ),
        ),
        _ => (
            Shape::Plane,
            Vec3::new(number("width", 2.0)?, 1.0, number("length", 2.0)?),
        ),
    };
    // Ours have Y for their axis.
    let turn = match source.word("axis")?.as_str() {
        "Y" => Affine3A::IDENTITY,
        "X" => Affine3A::from_rotation_x(FRAC_PI_2) * Affine3A::from_rotation_z(-FRAC_PI_2),
        _ => Affine3A::from_rotation_x(FRAC_PI_2),
    };
    let triangles = if shape == Shape::Capsule {
        rigid_capsule(size)
    } else {
        shape.triangles()
    };
    Ok(triangles.transformed(turn * Affine3A::from_scale(size)))
}

/// Points, alone or along curves.
struct Strands {
    positions: Vec<Vec3>,
    velocities: Vec<Vec3>,
    widths: Option<Primvar>,
    colors: Option<Primvar>,
}

impl Strands {
    /// Exporters often write one width, whatever they say of its interpolation.
    fn radius(&self, site: Site) -> Result<f32> {
        let first = Site {
            face: 0,
            point: 0,
            corner: 0,
        };
        let width = self
            .widths
            .as_ref()
            .map(|widths| widths.at(site).or_else(|_| widths.at(first)))
            .transpose()?;
        Ok(width.map_or(1.0, |width| width[0] as f32 / 2.0))
    }

    fn color(&self, site: Site) -> Result<Option<Vec3>> {
        let color = self.colors.as_ref().map(|colors| colors.vector_at(site)).transpose()?;
        Ok(color.map(|color| color.clamp(Vec3::ZERO, Vec3::ONE)))
    }

    fn cloud(&self) -> Result<Option<PointCloud>> {
        let mut points = Points {
            velocities: self.velocities.clone(),
            ..Points::default()
        };
        for (point, position) in self.positions.iter().enumerate() {
            let site = Site {
                face: 0,
                point,
                corner: point,
            };
            points.spheres.push(position.extend(self.radius(site)?));
            points.colors.extend(
                self.color(site)?
                    .map(|color| color.extend(1.0).to_array().map(srgb8_from_linear)),
            );
        }
        Ok(PointCloud::new(points).map(|cloud| match self.widths {
            Some(_) => PointCloud {
                natural_radius: 1.0,
                ..cloud
            },
            None => cloud,
        }))
    }

    fn tubes(&self, counts: &[u32], is_closed: bool) -> Result<Option<Triangles>> {
        if counts.iter().map(|&count| count as usize).sum::<usize>() != self.positions.len() {
            return Err("its `curveVertexCounts` do not add up to its points".into());
        }
        let mut triangles = Triangles::default();
        triangles
            .morphs
            .resize(usize::from(!self.velocities.is_empty()), Vec::new());
        let mut first = 0;
        for (curve, &count) in counts.iter().enumerate() {
            let tube_point = |point: usize| {
                let site = Site {
                    face: curve,
                    point,
                    corner: point,
                };
                let color = self.color(site)?.unwrap_or(Vec3::ONE).extend(1.0).into();
                Ok(TubePoint {
                    position: self.positions[point],
                    radius: self.radius(site)?,
                    attributes: VertexAttributes {
                        color,
                        ..VertexAttributes::white(Vec2::ZERO)
                    },
                    velocity: self.velocities.get(point).copied().unwrap_or_default(),
                })
            };
            let points = (first..first + count as usize).chain((is_closed && count > 0).then_some(first));
            triangles.add_polyline(points.map(tube_point).collect::<Result<_>>()?);
            first += count as usize;
        }
        Ok((!triangles.indices.is_empty()).then_some(triangles))
    }
}
