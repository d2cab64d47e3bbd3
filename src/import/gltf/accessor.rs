//! Typed arrays within buffers (glTF 2.0, section 3.6.2).

use bytemuck::pod_read_unaligned as read;
use gltf::json::{Accessor, Index, accessor::ComponentType, buffer::View};

use super::document::{Document, valid};
use crate::import::Result;

/// Where an accessor's elements, or its sparse indices or values, lie.
struct Span {
    view: Index<View>,
    offset: u64,
    element_size: usize,
    count: u64,
}

impl Document<'_> {
    /// Elements of `N` components each.
    pub fn floats<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f32; N]>> {
        let elements = self.unchecked_floats(index)?;
        if !elements.as_flattened().iter().all(|value| value.is_finite()) {
            return Err(format!("accessor {index} holds a number that is not finite"));
        }
        Ok(elements)
    }

    /// As `floats`, with any that are not finite.
    pub fn unchecked_floats<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[f32; N]>> {
        let is_normalized = self.get(index)?.normalized;
        self.elements(index, |value, kind| {
            if is_normalized {
                // The most negative integer lies one step beyond -1.
                (value / full_scale(kind)).max(-1.0) as f32
            } else {
                value as f32
            }
        })
    }

    pub fn integers<const N: usize>(&self, index: Index<Accessor>) -> Result<Vec<[u32; N]>> {
        self.elements(index, |value, _| value as u32)
    }

    /// The stored number that stands for 1.
    pub fn normalizing_divisor(&self, index: Index<Accessor>) -> Result<f32> {
        let accessor = self.get(index)?;
        let kind = valid(&accessor.component_type, "component type")?.0;
        Ok(if accessor.normalized {
            full_scale(kind) as f32
        } else {
            1.0
        })
    }

    pub fn components_per_element(&self, index: Index<Accessor>) -> Result<usize> {
        Ok(valid(&self.get(index)?.type_, "accessor type")?.multiplicity())
    }

    fn elements<T: Copy + Default, const N: usize>(
        &self,
        index: Index<Accessor>,
        convert: impl Fn(f64, ComponentType) -> T,
    ) -> Result<Vec<[T; N]>> {
        let accessor = self.get(index)?;
        let kind = valid(&accessor.component_type, "component type")?.0;
        if self.components_per_element(index)? != N {
            return Err(format!("accessor {index} should have {N} numbers an element"));
        }
        let element_size = N * kind.size();
        let count = accessor.count.0;
        let decode = |bytes: &[u8]| std::array::from_fn(|i| convert(component(&bytes[i * kind.size()..], kind), kind));

        let span = accessor.buffer_view.map(|view| Span {
            view,
            offset: accessor.byte_offset.unwrap_or_default().0,
            element_size,
            count,
        });
        let stored = span.map(|span| self.element_bytes(index, span)).transpose()?;
        self.reader
            .reserve(count as usize, size_of::<[T; N]>())
            .map_err(|cause| format!("with accessor {index}, {cause}"))?;
        let mut elements: Vec<[T; N]> = match stored {
            Some(stored) => stored.map(decode).collect(),
            None => vec![[T::default(); N]; count as usize],
        };
        self.apply_sparse(index, element_size, decode, &mut elements)?;
        Ok(elements)
    }

    /// A sparse accessor replaces some of its elements.
    fn apply_sparse<Element>(
        &self,
        index: Index<Accessor>,
        element_size: usize,
        decode: impl Fn(&[u8]) -> Element,
        elements: &mut [Element],
    ) -> Result<()> {
        let Some(sparse) = &self.get(index)?.sparse else {
            return Ok(());
        };
        let index_kind = valid(&sparse.indices.component_type, "component type")?.0;
        let places = Span {
            view: sparse.indices.buffer_view,
            offset: sparse.indices.byte_offset.0,
            element_size: index_kind.size(),
            count: sparse.count.0,
        };
        let values = Span {
            view: sparse.values.buffer_view,
            offset: sparse.values.byte_offset.0,
            element_size,
            count: sparse.count.0,
        };
        for (place, value) in self
            .element_bytes(index, places)?
            .zip(self.element_bytes(index, values)?)
        {
            let Some(element) = elements.get_mut(component(place, index_kind) as usize) else {
                return Err(format!("sparse accessor {index} replaces an element that it lacks"));
            };
            *element = decode(value);
        }
        Ok(())
    }

    /// The bytes from the start of each element.
    fn element_bytes(&self, accessor: Index<Accessor>, span: Span) -> Result<impl Iterator<Item = &[u8]>> {
        let size = span.element_size;
        let stride = self
            .get(span.view)?
            .byte_stride
            .map_or(size, |stride| stride.0.max(size));
        let bytes = self.view(span.view)?.get(span.offset as usize..).unwrap_or_default();
        // The last element needs no padding after it.
        let available = bytes.len().checked_sub(size).map_or(0, |rest| rest / stride + 1);
        if span.count > available as u64 {
            return Err(format!("accessor {accessor} runs past the end of its buffer view"));
        }
        Ok(bytes.chunks(stride).take(span.count as usize))
    }
}

/// The number at the start of `bytes`.
fn component(bytes: &[u8], kind: ComponentType) -> f64 {
    let bytes = &bytes[..kind.size()];
    match kind {
        ComponentType::I8 => read::<i8>(bytes).into(),
        ComponentType::U8 => bytes[0].into(),
        ComponentType::I16 => read::<i16>(bytes).into(),
        ComponentType::U16 => read::<u16>(bytes).into(),
        ComponentType::U32 => read::<u32>(bytes).into(),
        ComponentType::F32 => read::<f32>(bytes).into(),
    }
}

/// What stands for 1 in a normalised accessor.
fn full_scale(kind: ComponentType) -> f64 {
    match kind {
        ComponentType::I8 => i8::MAX.into(),
        ComponentType::U8 => u8::MAX.into(),
        ComponentType::I16 => i16::MAX.into(),
        ComponentType::U16 => u16::MAX.into(),
        ComponentType::U32 => u32::MAX.into(),
        ComponentType::F32 => 1.0,
    }
}
