//! Buffers that one sample needs and the next can fill again. Making a buffer costs a driver far more than writing to one.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
};

use wgpu::BufferUsages;

use super::device::Gpu;

/// Bytes. A binding must hold at least one of its elements, even if none is read.
const MIN_SIZE: usize = 1024;

/// So many buffers for reading back are kept. Their sizes are multiples of this many bytes.
const MAX_FREE_READBACKS: usize = 8;
const READBACK_STEP: usize = 1 << 16;

#[derive(Default)]
pub struct BufferPool(Mutex<Buffers>);

#[derive(Default)]
struct Buffers {
    free: HashMap<Kind, Vec<wgpu::Buffer>>,
    lent: Vec<wgpu::Buffer>,
    /// The latest to come back is last.
    free_readbacks: Vec<wgpu::Buffer>,
}

/// It goes back to the pool when it is dropped.
pub struct ReadbackBuffer {
    pool: Arc<BufferPool>,
    pub buffer: wgpu::Buffer,
    pub is_mapped: bool,
}

impl Drop for ReadbackBuffer {
    fn drop(&mut self) {
        if self.is_mapped {
            self.buffer.unmap();
        }
        let free = &mut self.pool.lock().free_readbacks;
        free.push(self.buffer.clone());
        if free.len() > MAX_FREE_READBACKS {
            free.remove(0);
        }
    }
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
        let Buffers { free, lent, .. } = &mut *self.pool.lock();
        for buffer in lent.drain(..) {
            let kind = Kind {
                usage: buffer.usage(),
                size: buffer.size() as usize,
            };
            free.entry(kind).or_default().push(buffer);
        }
    }

    /// At least `size` bytes.
    pub(super) fn readback_buffer(&self, size: usize) -> ReadbackBuffer {
        let size = size.next_multiple_of(READBACK_STEP);
        let fits = |buffer: &mut wgpu::Buffer| (size..=2 * size).contains(&(buffer.size() as usize));
        let free = self.pool.lock().free_readbacks.extract_if(.., fits).next();
        let usage = BufferUsages::COPY_DST | BufferUsages::MAP_READ;
        ReadbackBuffer {
            pool: self.pool.clone(),
            buffer: free.unwrap_or_else(|| self.empty_buffer("readback", usage, size)),
            is_mapped: false,
        }
    }

    /// Gives back the memory of all that are not in use.
    pub fn empty_pool(&self) {
        let mut buffers = self.pool.lock();
        buffers.free.clear();
        buffers.free_readbacks.clear();
    }

    /// Up to a power of two, unless that could not be bound.
    pub(super) fn rounded_size(&self, size: usize) -> usize {
        let rounded = size.max(MIN_SIZE).next_power_of_two();
        rounded.min(self.max_storage_size() / MIN_SIZE * MIN_SIZE).max(size)
    }
}
