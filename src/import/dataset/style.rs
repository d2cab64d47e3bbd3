//! Picks out of a dataset's fields what is drawn.

use glam::{Vec2, Vec3};

use super::{
    Dataset,
    field::{Quantity, Role, range_of},
    poly_data::{Coloring, PolyData},
};
use crate::{
    base::diagnostic::suggest,
    geometry::{
        mesh::{Vertex, VertexAttributes},
        tubes::VERTICES_PER_POINT,
    },
    import::{AssetReader, Result},
};

const ID_NAMES: [&str; 8] = [
    "id",
    "ids",
    "particle_id",
    "particleid",
    "particleids",
    "pid",
    "globalnodeid",
    "origid",
];
const COLOR_NAMES: [&str; 5] = ["rgb", "rgba", "color", "colors", "colour"];
const COLOR_PARTS: [[&str; 3]; 3] = [
    ["red", "green", "blue"],
    ["diffuse_red", "diffuse_green", "diffuse_blue"],
    ["r", "g", "b"],
];
const UV_PARTS: [[&str; 2]; 3] = [["s", "t"], ["u", "v"], ["texture_u", "texture_v"]];

/// What a timeline asks of a model's shape and fields.
#[derive(Clone, Debug, Default)]
pub struct Style {
    pub color_by: Option<ColorField>,
    /// The field that multiplies the radius of points and lines.
    pub radius_by: Option<String>,
    pub line_radius: Option<f32>,
    /// Degrees.
    pub smooth: Option<f32>,
    /// The field that tells which point is which from step to step.
    pub id: Option<String>,
}

#[derive(Clone, Debug)]
pub struct ColorField {
    pub name: String,
    /// With none, a vector's length.
    pub component: Option<usize>,
    pub is_log: bool,
    /// The default is the data's own.
    pub range: Option<[f64; 2]>,
}

impl ColorField {
    /// On the axis along which colours are spread evenly.
    pub fn scaled(&self, value: f64) -> f64 {
        if self.is_log { libm::log10(value) } else { value }
    }
}

impl Dataset {
    pub fn styled(mut self, style: &Style, reader: &AssetReader) -> Result<PolyData> {
        let vertex_bytes = size_of::<Vertex>() + size_of::<VertexAttributes>();
        reader.reserve(self.lines.cells.corners.len(), VERTICES_PER_POINT * vertex_bytes)?;
        self.draw_lone_points();
        // A solver may write a step that holds nothing yet, not even its fields.
        if self.positions.is_empty() {
            return Ok(PolyData::default());
        }
        let coloring = match &style.color_by {
            Some(field) => self.mapped(field)?,
            None => self.own_colors(),
        };
        let radii = style.radius_by.as_ref().map(|name| self.on_points(name));
        let ids = style.id.as_ref().map(|name| self.on_points(name));
        let usual_ids = || ID_NAMES.iter().find_map(|name| self.on_points(name).ok());
        let magnitudes = |field: Quantity<'_>| {
            (0..field.len())
                .map(|index| field.magnitude(index))
                .collect::<Vec<f64>>()
        };
        Ok(PolyData {
            radii: radii.transpose()?.map_or(Vec::new(), |radii| {
                magnitudes(radii).into_iter().map(|radius| radius as f32).collect()
            }),
            ids: ids.transpose()?.or_else(usual_ids).map(magnitudes).unwrap_or_default(),
            normals: self.normals().filter(|_| style.smooth.is_none()).unwrap_or_default(),
            uvs: self.uvs(),
            texture: self.texture.filter(|_| style.color_by.is_none()),
            coloring,
            origin: self.origin,
            positions: self.positions,
            velocities: Vec::new(),
            faces: self.faces,
            lines: self.lines,
            vertices: self.vertices,
        })
    }

    fn quantity(&self, name: &str) -> Result<Quantity<'_>> {
        Quantity::find(&self.fields, name).ok_or_else(|| {
            let names = self.fields.iter().map(|field| field.name.as_str());
            format!("it has no field `{name}`; {}", suggest(name, names))
        })
    }

    fn on_points(&self, name: &str) -> Result<Quantity<'_>> {
        let quantity = self.quantity(name)?;
        if quantity.is_on_cells() {
            return Err(format!("`{name}` has a value for each cell, and not for each point"));
        }
        Ok(quantity)
    }

    /// Unless it has fields of those names, `x`, `y` and `z` are its points' own.
    fn mapped(&self, field: &ColorField) -> Result<Coloring> {
        let axis = ["x", "y", "z"]
            .iter()
            .position(|axis| field.name.eq_ignore_ascii_case(axis));
        let (values, is_on_cells): (Vec<f64>, bool) = match (self.quantity(&field.name), axis) {
            (Ok(quantity), _) => {
                let components = quantity.components();
                if field.component.is_some_and(|component| component >= components) {
                    return Err(format!(
                        "`{}` has no such component: it has only {components}",
                        field.name
                    ));
                }
                let value = |index: usize| match field.component {
                    Some(component) => quantity.component(index, component),
                    None => quantity.magnitude(index),
                };
                ((0..quantity.len()).map(value).collect(), quantity.is_on_cells())
            }
            (Err(_), Some(axis)) if field.component.is_none() => {
                let coordinate = |position: &Vec3| self.origin[axis] + f64::from(position[axis]);
                (self.positions.iter().map(coordinate).collect(), false)
            }
            (Err(missing), _) => return Err(missing),
        };
        let drawable = values.iter().copied().filter(|&value| field.scaled(value).is_finite());
        let range = field.range.or_else(|| range_of(drawable)).unwrap_or([1.0; 2]);
        let [low, high] = range.map(|end| field.scaled(end));
        let share = |value: f64| {
            const FAR_OUTSIDE: f64 = 1e4;
            let share = if low == high {
                0.5
            } else {
                (field.scaled(value) - low) / (high - low)
            };
            // What has no value takes the low end.
            if share.is_nan() {
                -1.0
            } else {
                share.clamp(-FAR_OUTSIDE, FAR_OUTSIDE) as f32
            }
        };
        Ok(Coloring {
            shares: values.into_iter().map(share).collect(),
            range: Some(range),
            colors: Vec::new(),
            is_on_cells,
        })
    }

    fn with_role(&self, role: Role) -> Option<Quantity<'_>> {
        let mut fields = self.fields.iter();
        fields.find(|field| field.role == Some(role)).map(Quantity::of)
    }

    fn own_colors(&self) -> Coloring {
        let by_parts = || {
            COLOR_PARTS
                .iter()
                .find_map(|names| Quantity::of_parts(&self.fields, names))
        };
        let by_name = || COLOR_NAMES.iter().find_map(|name| Quantity::find(&self.fields, name));
        let found = self.with_role(Role::Color).or_else(by_parts).or_else(by_name);
        let Some(colors) = found.filter(|found| found.components() >= 3) else {
            return Coloring::default();
        };
        let all = || (0..colors.len()).map(|index| colors.vector(index).as_vec3());
        let guess = || match all().map(Vec3::max_element).fold(0.0, f32::max) {
            ..=1.0 => 1.0,
            ..=255.0 => 255.0,
            _ => 65_535.0,
        };
        let full_scale = colors.fields()[0].scalar.full_scale().unwrap_or_else(guess);
        let bytes = |color: Vec3| {
            (color / full_scale)
                .extend(1.0)
                .to_array()
                .map(|part| (part * 255.0 + 0.5) as u8)
        };
        Coloring {
            colors: all().map(bytes).collect(),
            is_on_cells: colors.is_on_cells(),
            ..Coloring::default()
        }
    }

    /// For each point. Those that a file has left at zero are no use.
    fn normals(&self) -> Option<Vec<Vec3>> {
        let found = self
            .with_role(Role::Normal)
            .or_else(|| Quantity::of_parts(&self.fields, ["nx", "ny", "nz"]));
        let field = found.filter(|found| !found.is_on_cells() && !self.faces.cells.is_empty())?;
        let normals: Vec<Vec3> = (0..field.len()).map(|point| field.vector(point).as_vec3()).collect();
        let is_usable = |&point: &u32| normals[point as usize].try_normalize().is_some();
        self.faces.cells.corners.iter().all(is_usable).then_some(normals)
    }

    /// For each corner of the faces, with V running down the picture.
    fn uvs(&self) -> Vec<Vec2> {
        let by_parts = || {
            UV_PARTS
                .iter()
                .find_map(|names| Quantity::of_parts(&self.fields, names))
        };
        let mut uvs = self.corner_uvs.clone();
        if let Some(field) = self.with_role(Role::TextureCoordinate).or_else(by_parts)
            && uvs.is_empty()
            && !field.is_on_cells()
        {
            let corners = self.faces.cells.corners.iter();
            uvs.extend(corners.map(|&point| field.vector(point as usize).truncate().as_vec2()));
        }
        let flip = |uv: Vec2| {
            if uv.is_finite() {
                Vec2::new(uv.x, 1.0 - uv.y)
            } else {
                Vec2::ZERO
            }
        };
        uvs.into_iter().map(flip).collect()
    }
}
