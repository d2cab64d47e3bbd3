//! Storage buffers that grow as they are needed.

use std::marker::PhantomData;

use wgpu::BufferUsages;

use super::{commands::Commands, device::Gpu};

/// What is added to at its end, and can be cut back to an earlier length.
pub trait Stack {
    fn len(&self) -> usize;
    fn truncate(&mut self, length: usize);
}

impl<Key, Value> Stack for indexmap::IndexMap<Key, Value> {
    fn len(&self) -> usize {
        self.len()
    }

    fn truncate(&mut self, length: usize) {
        self.truncate(length);
    }
}

/// An array on the adapter. It may move to another buffer as it grows, so all the commands that write to it must have
/// been submitted before more is added.
pub struct Arena<T> {
    gpu: Gpu,
    label: &'static str,
    pub buffer: wgpu::Buffer,
    length: usize,
    element: PhantomData<T>,
}

impl<T: bytemuck::Pod> Arena<T> {
    pub fn new(gpu: &Gpu, label: &'static str) -> Self {
        let mut usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let has_ray_queries = gpu.device.features().contains(wgpu::Features::EXPERIMENTAL_RAY_QUERY);
        usage.set(BufferUsages::BLAS_INPUT, has_ray_queries);
        Self {
            gpu: gpu.clone(),
            label,
            buffer: gpu.empty_buffer(label, usage, gpu.rounded_size(0)),
            length: 0,
            element: PhantomData,
        }
    }

    /// Returns the index of the first.
    pub fn push(&mut self, elements: &[T]) -> u32 {
        let first = self.allocate(elements.len());
        let offset = first as usize * size_of::<T>();
        self.gpu
            .write_buffer(&self.buffer, offset, bytemuck::cast_slice(elements));
        first
    }

    /// For a shader to fill. Returns the index of the first.
    pub fn allocate(&mut self, count: usize) -> u32 {
        let first = self.length;
        let needed = (first + count) * size_of::<T>();
        if needed as u64 > self.buffer.size() {
            let size = self.gpu.rounded_size(needed);
            let larger = self.gpu.empty_buffer(self.label, self.buffer.usage(), size);
            let mut commands = Commands::new(&self.gpu, "uploads");
            let used = self.bytes() as u64;
            commands
                .encoder
                .copy_buffer_to_buffer(&self.buffer, 0, &larger, 0, used);
            commands.submit();
            self.buffer = larger;
        }
        self.length += count;
        first as u32
    }

    pub fn bytes(&self) -> usize {
        self.length * size_of::<T>()
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        self.buffer.as_entire_binding()
    }
}

impl<T> Stack for Arena<T> {
    fn len(&self) -> usize {
        self.length
    }

    fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }
}

/// Working space for shaders. It forgets what it held when it grows.
pub struct Scratch {
    label: &'static str,
    /// Bytes.
    element_size: usize,
    buffer: wgpu::Buffer,
}

impl Scratch {
    const USAGE: BufferUsages = BufferUsages::STORAGE
        .union(BufferUsages::COPY_SRC)
        .union(BufferUsages::COPY_DST);

    pub fn new(gpu: &Gpu, label: &'static str, element_size: usize) -> Self {
        Self {
            label,
            element_size,
            buffer: gpu.empty_buffer(label, Self::USAGE, element_size),
        }
    }

    pub fn reserve(&mut self, gpu: &Gpu, count: u32) {
        let size = count as usize * self.element_size;
        if size as u64 > self.buffer.size() {
            self.buffer = gpu.empty_buffer(self.label, Self::USAGE, size);
        }
    }

    pub fn buffer(&self) -> &wgpu::Buffer {
        &self.buffer
    }

    pub fn binding(&self) -> wgpu::BindingResource<'_> {
        self.buffer.as_entire_binding()
    }
}
