//! A prim's attributes as plain numbers and names, whatever precision they were written in.

use bytemuck::cast_slice;
use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use openusd::{
    gf::f16,
    sdf::{self, Value},
    usd::{Attribute, Prim, TimeCode},
};

use super::explain;
use crate::{anim::clip::unit_rotation, import::Result};

/// A prim at one time code.
#[derive(Clone)]
pub struct Sampled {
    pub prim: Prim,
    pub time: f64,
}

/// Every part of every element in turn. A quaternion's real part comes first.
pub fn numbers_of(value: &Value) -> Vec<f64> {
    fn widen<T: Copy + Into<f64>>(values: &[T]) -> Vec<f64> {
        values.iter().map(|&value| value.into()).collect()
    }
    macro_rules! convert {
        ($($part:ty: $($one:ident $many:ident),*;)*) => {
            match value {
                $($(
                    Value::$one(one) => widen::<$part>(cast_slice(std::slice::from_ref(one))),
                    Value::$many(many) => widen::<$part>(cast_slice(many)),
                )*)*
                Value::Bool(is_on) => vec![f64::from(*is_on)],
                Value::Int64(one) => vec![*one as f64],
                Value::Int64Vec(many) => many.iter().map(|&each| each as f64).collect(),
                _ => Vec::new(),
            }
        };
    }
    convert! {
        i32: Int IntVec;
        u32: Uint UintVec;
        f16: Half HalfVec, Vec2h Vec2hVec, Vec3h Vec3hVec, Vec4h Vec4hVec, Quath QuathVec;
        f32: Float FloatVec, Vec2f Vec2fVec, Vec3f Vec3fVec, Vec4f Vec4fVec, Quatf QuatfVec;
        f64: Double DoubleVec, Vec2d Vec2dVec, Vec3d Vec3dVec, Vec4d Vec4dVec, Quatd QuatdVec, Matrix4d Matrix4dVec;
    }
}

/// USD's matrices multiply rows, so their rows are our columns.
pub fn affine(rows: &[f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(rows))
}

pub fn value_at(attribute: &Attribute, time: f64) -> Result<Option<Value>> {
    attribute.get_at::<Value>(TimeCode::new(time)).map_err(explain)
}

impl Sampled {
    pub fn at(&self, time: f64) -> Self {
        Self {
            prim: self.prim.clone(),
            time,
        }
    }

    /// Another prim at the same time.
    pub fn other(&self, path: &sdf::Path) -> Self {
        Self {
            prim: self.prim.stage().prim(path.prim_path()),
            time: self.time,
        }
    }

    pub fn path(&self) -> &str {
        self.prim.path().as_str()
    }

    pub fn name(&self) -> &str {
        self.prim.path().name().unwrap_or_default()
    }

    pub fn kind(&self) -> Result<String> {
        Ok(self
            .prim
            .type_name()
            .map_err(explain)?
            .map(String::from)
            .unwrap_or_default())
    }

    pub fn children(&self) -> Result<Vec<Self>> {
        let sampled = |prim: Prim| Self { prim, time: self.time };
        Ok(self
            .prim
            .children()
            .map_err(explain)?
            .into_iter()
            .map(sampled)
            .collect())
    }

    pub fn value(&self, name: &str) -> Result<Option<Value>> {
        value_at(&self.prim.attribute(name), self.time)
    }

    /// Empty if it is not there.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        let numbers = self.value(name)?.as_ref().map(numbers_of).unwrap_or_default();
        if numbers.iter().all(|&number| (number as f32).is_finite()) {
            Ok(numbers)
        } else {
            Err(format!("`{name}` has a number that is not finite"))
        }
    }

    pub fn number(&self, name: &str, default: f64) -> Result<f64> {
        Ok(self.numbers(name)?.first().copied().unwrap_or(default))
    }

    pub fn indices(&self, name: &str) -> Result<Vec<u32>> {
        let index = |number: f64| {
            if number < 0.0 {
                Err(format!("`{name}` has a negative number"))
            } else {
                Ok(number as u32)
            }
        };
        self.numbers(name)?.into_iter().map(index).collect()
    }

    pub fn vectors(&self, name: &str) -> Result<Vec<DVec3>> {
        Ok(self
            .numbers(name)?
            .as_chunks()
            .0
            .iter()
            .map(|&parts| DVec3::from(parts))
            .collect())
    }

    pub fn rotations(&self, name: &str) -> Result<Vec<DQuat>> {
        let rotation = |&[w, x, y, z]: &[f64; 4]| unit_rotation(DVec4::new(x, y, z, w));
        Ok(self.numbers(name)?.as_chunks().0.iter().map(rotation).collect())
    }

    pub fn matrices(&self, name: &str) -> Result<Vec<DAffine3>> {
        Ok(self.numbers(name)?.as_chunks().0.iter().map(affine).collect())
    }

    /// A token or a string. It is empty if it is not there.
    pub fn word(&self, name: &str) -> Result<String> {
        Ok(self
            .value(name)?
            .as_ref()
            .and_then(Value::as_str)
            .unwrap_or_default()
            .into())
    }

    pub fn words(&self, name: &str) -> Result<Vec<String>> {
        Ok(match self.value(name)? {
            Some(Value::TokenVec(tokens)) => tokens.into_iter().map(String::from).collect(),
            Some(Value::StringVec(strings)) => strings,
            _ => Vec::new(),
        })
    }

    pub fn metadata(&self, name: &str, key: &str) -> Result<Option<Value>> {
        self.prim.attribute(name).get_metadata::<Value>(key).map_err(explain)
    }

    pub fn attribute_names(&self) -> Result<Vec<String>> {
        Ok(self
            .prim
            .property_names()
            .map_err(explain)?
            .into_iter()
            .map(String::from)
            .collect())
    }

    /// The prims that a relationship names.
    pub fn targets(&self, name: &str) -> Result<Vec<Self>> {
        let paths = self.prim.relationship(name).forwarded_targets().map_err(explain)?;
        Ok(paths.iter().map(|path| self.other(path)).collect())
    }

    /// The first of them, from this prim or else from its nearest ancestor that has any.
    pub fn inherited_target(&self, name: &str) -> Result<Option<Self>> {
        for path in self.prim.path().ancestors_below_root() {
            if let Some(target) = self.other(&path).targets(name)?.into_iter().next() {
                return Ok(Some(target));
            }
        }
        Ok(None)
    }

    /// At which any of these has a sample, in order. It is empty unless there are several.
    pub fn sample_times(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<f64>> {
        let mut times = Vec::new();
        for name in names {
            times.extend(
                self.prim
                    .attribute(name.as_ref())
                    .time_sample_times()
                    .map_err(explain)?,
            );
        }
        times.retain(|time| time.is_finite());
        times.sort_by(f64::total_cmp);
        times.dedup();
        Ok(if times.len() > 1 { times } else { Vec::new() })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Interpolation {
    Constant,
    /// One for each face or curve.
    Uniform,
    Vertex,
    FaceVarying,
}

/// A value that varies over a surface.
pub struct Primvar {
    name: String,
    numbers: Vec<f64>,
    indices: Vec<u32>,
    /// Numbers in each element.
    pub width: usize,
    pub interpolation: Interpolation,
}

/// A place on a surface, by each of the ways that a primvar can count.
#[derive(Clone, Copy)]
pub struct Site {
    pub face: usize,
    pub point: usize,
    pub corner: usize,
}

impl Primvar {
    /// `components` is the numbers in a value of its type, and `usual` its interpolation where it states none.
    pub fn read(source: &Sampled, name: &str, components: usize, usual: Interpolation) -> Result<Option<Self>> {
        let numbers = source.numbers(name)?;
        if numbers.is_empty() {
            return Ok(None);
        }
        let element_size = source
            .metadata(name, "elementSize")?
            .as_ref()
            .map(numbers_of)
            .unwrap_or_default();
        let interpolation = match source.metadata(name, "interpolation")?.as_ref().and_then(Value::as_str) {
            Some("constant") => Interpolation::Constant,
            Some("uniform") => Interpolation::Uniform,
            Some("faceVarying") => Interpolation::FaceVarying,
            Some(_) => Interpolation::Vertex,
            None => usual,
        };
        Ok(Some(Self {
            name: name.into(),
            indices: source.indices(&format!("{name}:indices"))?,
            width: components
                * element_size
                    .first()
                    .map_or(1, |&size| (size as usize).clamp(1, numbers.len())),
            numbers,
            interpolation,
        }))
    }

    pub fn at(&self, site: Site) -> Result<&[f64]> {
        let place = match self.interpolation {
            Interpolation::Constant => 0,
            Interpolation::Uniform => site.face,
            Interpolation::Vertex => site.point,
            Interpolation::FaceVarying => site.corner,
        };
        let index = if self.indices.is_empty() {
            Some(place)
        } else {
            self.indices.get(place).map(|&index| index as usize)
        };
        let element = index.and_then(|index| self.numbers.chunks_exact(self.width).nth(index));
        element.ok_or_else(|| format!("`{}` has too few values", self.name))
    }

    pub fn vector_at(&self, site: Site) -> Result<glam::Vec3> {
        Ok(DVec3::from_slice(self.at(site)?).as_vec3())
    }
}
