//! Typed arrays within buffers (glTF 2.0, section 3.6.2).

use bytemuck::pod_read_unaligned as read;
use gltf::json::{Accessor, Index, accessor::ComponentType};

use super::document::{Document, valid};
use crate::import::Result;

impl Document<'_> {
    /// Elements of `N` numbers each.
    pub fn floats<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f32; N]>> {
        let normalized = self.get(index)?.normalized;
        let elements = self.elements(index, |bytes, kind| {
            let (value, full_scale) = component(bytes, kind);
            (if normalized {
                (value / full_scale).max(-1.0)
            } else {
                value
            }) as f32
        })?;
        match elements.as_flattened().iter().all(|value| value.is_finite()) {
            true => Ok(elements),
            false => Err(format!("accessor {index} holds a number that is not finite")),
        }
    }

    pub fn integers<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[u32; N]>> {
        self.elements(index, |bytes, kind| component(bytes, kind).0 as u32)
    }

    /// What stands for 1 in it.
    pub fn full_scale(&self, index: Index<Accessor>) -> Result<f32> {
        let accessor = self.get(index)?;
        let (_, full_scale) = component(&[0; 4], valid(&accessor.component_type, "component type")?.0);
        Ok(if accessor.normalized { full_scale as f32 } else { 1.0 })
    }

    pub fn numbers_per_element(&self, index: Index<Accessor>) -> Result<usize> {
        Ok(valid(&self.get(index)?.type_, "accessor type")?.multiplicity())
    }

    fn elements<T: Copy + Default, const N: usize>(
        &self,
        index: Index<Accessor>,
        convert: impl Fn(&[u8], ComponentType) -> T,
    ) -> Result<Vec<[T; N]>> {
        let accessor = self.get(index)?;
        let kind = valid(&accessor.component_type, "component type")?.0;
        if self.numbers_per_element(index)? != N {
            return Err(format!("accessor {index} should have {N} numbers an element"));
        }
        let element = |bytes: &[u8]| std::array::from_fn(|i| convert(&bytes[i * kind.size()..], kind));
        let rows = |view, offset: u64, size: usize, count: u64| {
            let stride = self
                .get::<gltf::json::buffer::View>(view)?
                .byte_stride
                .map_or(size, |stride| stride.0.max(size));
            let bytes = self.view(view)?.get(offset as usize..).unwrap_or_default();
            let available = bytes.len().checked_sub(size).map_or(0, |rest| rest / stride + 1);
            match count <= available as u64 {
                true => Ok(bytes.chunks(stride).take(count as usize)),
                false => Err(format!("accessor {index} runs past the end of its buffer view")),
            }
        };
        let (size, count) = (N * kind.size(), accessor.count.0);
        let stored = accessor
            .buffer_view
            .map(|view| rows(view, accessor.byte_offset.unwrap_or_default().0, size, count));
        let stored = stored.transpose()?;
        self.reads
            .reserve(count as usize, size_of::<[T; N]>())
            .map_err(|cause| format!("with accessor {index}, {cause}"))?;
        let mut elements: Vec<[T; N]> = stored.map_or_else(
            || vec![[T::default(); N]; count as usize],
            |rows| rows.map(element).collect(),
        );
        if let Some(sparse) = &accessor.sparse {
            let index_kind = valid(&sparse.indices.component_type, "component type")?.0;
            let places = rows(
                sparse.indices.buffer_view,
                sparse.indices.byte_offset.0,
                index_kind.size(),
                sparse.count.0,
            )?;
            let values = rows(
                sparse.values.buffer_view,
                sparse.values.byte_offset.0,
                size,
                sparse.count.0,
            )?;
            for (place, value) in places.zip(values) {
                let replaced = elements.get_mut(component(place, index_kind).0 as usize);
                *replaced.ok_or_else(|| format!("sparse accessor {index} replaces an element that it lacks"))? =
                    element(value);
            }
        }
        Ok(elements)
    }
}

/// The number at the start of `bytes`, and the one that stands for 1 when normalised.
fn component(bytes: &[u8], kind: ComponentType) -> (f64, f64) {
    let bytes = &bytes[..kind.size()];
    match kind {
        ComponentType::I8 => (read::<i8>(bytes).into(), i8::MAX.into()),
        ComponentType::U8 => (bytes[0].into(), u8::MAX.into()),
        ComponentType::I16 => (read::<i16>(bytes).into(), i16::MAX.into()),
        ComponentType::U16 => (read::<u16>(bytes).into(), u16::MAX.into()),
        ComponentType::U32 => (read::<u32>(bytes).into(), u32::MAX.into()),
        ComponentType::F32 => (read::<f32>(bytes).into(), 1.0),
    }
}
