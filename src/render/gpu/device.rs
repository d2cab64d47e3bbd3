//! Opens an adapter, and turns whatever goes wrong on it into an error.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{Arc, Mutex, OnceLock},
};

use glam::UVec2;
use wgpu::{TextureFormat, TextureUsages, util::DeviceExt};

use super::{
    adapter::{Adapter, DeviceChoice},
    pool::BufferPool,
    shaders::Shaders,
    timer::PassTimer,
    tracer::TracerKind,
};
use crate::base::{
    error::{Error, Result},
    profile::{self, Side},
};

#[derive(Clone)]
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub description: String,
    /// Its line in `rushes adapters`, from 0.
    pub number: usize,
    pub is_software: bool,
    pub tracer: TracerKind,
    pub(super) pool: Arc<BufferPool>,
    /// Only under `--profile`, on an adapter that has timestamp queries.
    pub(super) timer: Option<Arc<PassTimer>>,
    /// Whether a pass can load from the depth texture that it tests against.
    pub has_read_only_depth: bool,
    pub shaders: Arc<Shaders>,
    latest_submission: Arc<Mutex<Option<wgpu::SubmissionIndex>>>,
    /// The first thing that went wrong. Nothing drawn after it can be trusted.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    pub fn open(choice: &DeviceChoice, shaders: Arc<Shaders>) -> Result<Self> {
        let adapter = Adapter::choose(choice.adapter.as_deref())?;
        let tracer = adapter.choose_tracer(choice.tracer)?;
        let (device, queue) = adapter.open(tracer)?;
        let failure = Arc::new(OnceLock::new());
        let on_error = failure.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            drop(on_error.set(error.to_string()))
        }));
        let on_loss = failure.clone();
        device.set_device_lost_callback(move |_, message| drop(on_loss.set(format!("the device was lost. {message}"))));
        let has_timestamps = device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        Ok(Self {
            device,
            queue,
            description: adapter.describe() + tracer.description_suffix(),
            number: adapter.number,
            is_software: adapter.is_software(),
            tracer,
            pool: Arc::default(),
            timer: has_timestamps.then(Arc::default),
            has_read_only_depth: adapter.supports(wgpu::DownlevelFlags::READ_ONLY_DEPTH_STENCIL),
            shaders,
            latest_submission: Arc::default(),
            failure,
        })
    }

    /// An earlier failure is the real cause, and is named in place of this one.
    pub fn failed(&self, cause: impl std::fmt::Display) -> Error {
        let cause = self.failure.get().cloned().unwrap_or_else(|| cause.to_string());
        let mut message = format!("rendering failed on {}: {}", self.description, cause.trim());
        if self.tracer != TracerKind::Cpu {
            message += "\n`--tracer cpu` asks less of the adapter and its driver";
        }
        Error::machine(message)
    }

    pub fn check(&self) -> Result<()> {
        match self.failure.get() {
            Some(cause) => Err(self.failed(cause)),
            None => Ok(()),
        }
    }

    pub(super) fn submit(&self, commands: wgpu::CommandBuffer) -> wgpu::SubmissionIndex {
        let index = self.queue.submit([commands]);
        *self.latest_submission.lock().expect("nothing panics under the lock") = Some(index.clone());
        index
    }

    pub fn latest_submission(&self) -> Option<wgpu::SubmissionIndex> {
        self.latest_submission
            .lock()
            .expect("nothing panics under the lock")
            .clone()
    }

    /// Until that submission is done, or all of them.
    pub fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        profile::count("blocking waits", 1);
        profile::on(Side::Waiting, "for the adapter", || self.poll_until(submission_index))
    }

    /// Frees the copies from which the adapter takes what is uploaded.
    pub fn finish_uploads(&self) {
        let submission = self.queue.submit([]);
        // A failure stays recorded, and ends the frame at its next wait.
        let _ = self.wait(Some(submission));
    }

    /// Adds the times of the passes so far to the profile. They must all have been submitted.
    pub fn report_pass_times(&self) {
        if let Some(timer) = &self.timer {
            profile::on(Side::Waiting, "for the adapter", || {
                timer.report(&self.device, &self.queue)
            });
        }
    }

    pub(super) fn poll_until(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<()> {
        self.check()?;
        let until_done = wgpu::PollType::Wait {
            submission_index,
            timeout: None,
        };
        self.device.poll(until_done).map_err(|cause| self.failed(cause))?;
        self.check()
    }

    /// Some wgpu calls panic once the device is lost or out of memory, which is the machine's failure and becomes an
    /// error. A panic that leaves the device healthy is a bug of ours, and goes on unwinding.
    pub fn catch_device_faults<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check()?;
        let panic = match catch_unwind(AssertUnwindSafe(work)) {
            Ok(result) => return result,
            Err(panic) => panic,
        };
        // A loss is reported only when the device is polled.
        match catch_unwind(AssertUnwindSafe(|| self.wait(None))) {
            Ok(Ok(())) => resume_unwind(panic),
            Ok(Err(fault)) => Err(fault),
            Err(_) => Err(self.failed("the driver gave up")),
        }
    }

    pub fn max_texture_side(&self) -> u32 {
        self.device.limits().max_texture_dimension_2d
    }

    /// Bytes that one binding of a storage buffer can span.
    pub fn max_storage_size(&self) -> usize {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) as usize
    }

    pub fn empty_buffer(&self, label: &str, usage: wgpu::BufferUsages, size: usize) -> wgpu::Buffer {
        profile::count("buffers made", 1);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size: size as u64,
            usage,
            mapped_at_creation: false,
        })
    }

    /// It takes effect before the next submission, and after all the earlier ones.
    pub fn write_buffer(&self, buffer: &wgpu::Buffer, offset: usize, bytes: &[u8]) {
        if !bytes.is_empty() {
            profile::count("bytes uploaded", bytes.len());
            self.queue.write_buffer(buffer, offset as u64, bytes);
        }
    }

    /// For contents that last. Others go in a `pooled_buffer`.
    pub fn buffer<T: bytemuck::Pod>(&self, label: &str, usage: wgpu::BufferUsages, contents: &[T]) -> wgpu::Buffer {
        // An empty buffer cannot be bound.
        let contents = if contents.is_empty() {
            &[0; 4]
        } else {
            bytemuck::cast_slice(contents)
        };
        profile::count("bytes uploaded", contents.len());
        profile::count("buffers made", 1);
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: Some(label),
            contents,
            usage,
        })
    }

    /// A texture that shaders can read, and that `usage` says how to fill.
    pub fn empty_texture(
        &self,
        label: &str,
        size: UVec2,
        format: TextureFormat,
        usage: TextureUsages,
    ) -> wgpu::TextureView {
        let descriptor = describe_texture(label, size, format, 1, usage);
        self.device.create_texture(&descriptor).create_view(&Default::default())
    }

    /// `texels` holds each of the mip levels in turn, from the largest.
    pub fn texture<T: bytemuck::Pod>(
        &self,
        label: &str,
        size: UVec2,
        format: TextureFormat,
        mip_levels: u32,
        texels: &[T],
    ) -> wgpu::TextureView {
        let descriptor = describe_texture(label, size, format, mip_levels, TextureUsages::empty());
        let bytes = bytemuck::cast_slice(texels);
        profile::count("bytes uploaded", size_of_val(texels));
        let texture = self
            .device
            .create_texture_with_data(&self.queue, &descriptor, Default::default(), bytes);
        texture.create_view(&Default::default())
    }

    /// Fills rows of `width` texels from row `top` down. `texels` may be empty.
    pub fn write_rows<T: bytemuck::Pod>(&self, view: &wgpu::TextureView, top: u32, width: u32, texels: &[T]) {
        if texels.is_empty() {
            return;
        }
        let texture = view.texture();
        let row_bytes = width * texture.format().block_copy_size(None).expect("it is a colour format");
        let destination = wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d { x: 0, y: top, z: 0 },
            ..texture.as_image_copy()
        };
        let layout = wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(row_bytes),
            ..Default::default()
        };
        let size = wgpu::Extent3d {
            width,
            height: size_of_val(texels) as u32 / row_bytes,
            depth_or_array_layers: 1,
        };
        profile::count("bytes uploaded", size_of_val(texels));
        self.queue
            .write_texture(destination, bytemuck::cast_slice(texels), layout, size);
    }

    /// With bindings numbered from 0.
    pub fn bind_group_layout(
        &self,
        label: &str,
        visibility: wgpu::ShaderStages,
        bindings: &[wgpu::BindingType],
    ) -> wgpu::BindGroupLayout {
        let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility,
            ty,
            count: None,
        };
        let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some(label),
            entries: &entries,
        })
    }

    pub fn bind_group<'a>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = (0..).zip(resources).map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }

    pub fn pipeline_layout(&self, groups: &[&wgpu::BindGroupLayout]) -> wgpu::PipelineLayout {
        let groups: Vec<_> = groups.iter().copied().map(Some).collect();
        self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &groups,
            ..Default::default()
        })
    }
}

pub const FILTERED_TEXTURE: wgpu::BindingType = texture_binding(wgpu::TextureSampleType::Float { filterable: true });
/// Depth is bound as this too, which is the only way that OpenGL can load it.
pub const FLOAT_TEXTURE: wgpu::BindingType = texture_binding(wgpu::TextureSampleType::Float { filterable: false });
pub const UINT_TEXTURE: wgpu::BindingType = texture_binding(wgpu::TextureSampleType::Uint);
pub const SAMPLER: wgpu::BindingType = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

const fn texture_binding(sample_type: wgpu::TextureSampleType) -> wgpu::BindingType {
    wgpu::BindingType::Texture {
        sample_type,
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    }
}

pub const fn storage_texture(format: TextureFormat) -> wgpu::BindingType {
    wgpu::BindingType::StorageTexture {
        access: wgpu::StorageTextureAccess::WriteOnly,
        format,
        view_dimension: wgpu::TextureViewDimension::D2,
    }
}

pub const fn uniform_buffer(has_dynamic_offset: bool) -> wgpu::BindingType {
    wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset,
        min_binding_size: None,
    }
}

pub const STORAGE: wgpu::BindingType = storage_buffer(true);
pub const WRITABLE_STORAGE: wgpu::BindingType = storage_buffer(false);

const fn storage_buffer(read_only: bool) -> wgpu::BindingType {
    wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Storage { read_only },
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

pub fn texture_size(view: &wgpu::TextureView) -> UVec2 {
    UVec2::new(view.texture().width(), view.texture().height())
}

fn describe_texture(
    label: &str,
    size: UVec2,
    format: TextureFormat,
    mip_level_count: u32,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d {
            width: size.x,
            height: size.y,
            depth_or_array_layers: 1,
        },
        mip_level_count,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}
