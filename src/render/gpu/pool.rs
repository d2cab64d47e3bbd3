//! Buffers that one sample needs and the next can fill again. Making a buffer costs a driver far more than writing to one.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard},
};

use wgpu::BufferUsages;

use super::device::Gpu;

/// Bytes. A binding must hold at least one of its elements, even if none is read.
const MIN_SIZE: usize = 1024;

#[derive(Default)]
pub struct BufferPool(Mutex<Buffers>);

#[derive(Default)]
struct Buffers {
    free: HashMap<Kind, Vec<wgpu::Buffer>>,
    lent: Vec<wgpu::Buffer>,
}

#[derive(PartialEq, Eq, Hash)]
struct Kind {
    usage: BufferUsages,
    size: usize,
}

impl BufferPool {
    fn lock(&self) -> MutexGuard<'_, Buffers> {
        // A lost device can panic under the lock, and leaves the lists whole.
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl Gpu {
    /// At least `size` bytes, with anything in them, until the next `recycle_buffers`.
    pub fn pooled_space(&self, usage: BufferUsages, size: usize) -> wgpu::Buffer {
        let kind = Kind {
            usage: usage | BufferUsages::COPY_DST,
            size: self.rounded_size(size),
        };
        let mut buffers = self.pool.lock();
        let free = buffers.free.get_mut(&kind).and_then(Vec::pop);
        let buffer = free.unwrap_or_else(|| self.empty_buffer("pooled", kind.usage, kind.size));
        buffers.lent.push(buffer.clone());
        buffer
    }

    /// It starts with `contents`.
    pub fn pooled_buffer<T: bytemuck::Pod>(&self, usage: BufferUsages, contents: &[T]) -> wgpu::Buffer {
        let buffer = self.pooled_space(usage, size_of_val(contents));
        self.write_buffer(&buffer, 0, bytemuck::cast_slice(contents));
        buffer
    }

    /// All the commands that use a pooled buffer must have been submitted. They need not have run.
    pub fn recycle_buffers(&self) {
        let Buffers { free, lent } = &mut *self.pool.lock();
        for buffer in lent.drain(..) {
            let kind = Kind {
                usage: buffer.usage(),
                size: buffer.size() as usize,
            };
            free.entry(kind).or_default().push(buffer);
        }
    }

    /// Up to a power of two, unless that could not be bound.
    pub(super) fn rounded_size(&self, size: usize) -> usize {
        let rounded = size.max(MIN_SIZE).next_power_of_two();
        rounded.min(self.max_storage_size() / MIN_SIZE * MIN_SIZE).max(size)
    }
}
