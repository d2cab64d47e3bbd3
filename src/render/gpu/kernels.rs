//! Compute shaders with several entry points, and lists of their dispatches.
//!
//! Each dispatch reads its own job at group 0. That is a storage buffer, as Mesa 22's lavapipe would compile a shader
//! again for each value of a uniform that it branches on.

use std::collections::HashMap;

use glam::UVec2;

use super::{
    commands::{Commands, WORKGROUP_SIDE},
    device::Gpu,
    layout::{ShaderType, shader_struct},
    pipeline::Override,
};
use crate::base::profile;

/// Bytes. It is also the largest alignment that a device may ask of an offset.
const JOB_SIZE: usize = 256;

const JOB_BINDING: wgpu::BindingType = wgpu::BindingType::Buffer {
    ty: wgpu::BufferBindingType::Storage { read_only: true },
    has_dynamic_offset: true,
    min_binding_size: None,
};

/// The entry points of one root shader, each compiled when first needed.
pub struct Kernels {
    gpu: Gpu,
    shader: &'static str,
    pub overrides: Vec<Override>,
    layout: wgpu::PipelineLayout,
    module: Option<wgpu::ShaderModule>,
    pipelines: HashMap<&'static str, wgpu::ComputePipeline>,
}

impl Kernels {
    /// `groups` are those after the job's.
    pub fn new(gpu: &Gpu, shader: &'static str, groups: &[&wgpu::BindGroupLayout]) -> Self {
        Self {
            gpu: gpu.clone(),
            shader,
            overrides: Vec::new(),
            layout: gpu.pipeline_layout(&[&[&job_layout(gpu)], groups].concat()),
            module: None,
            pipelines: HashMap::new(),
        }
    }

    pub fn get(&mut self, entry: &'static str) -> &wgpu::ComputePipeline {
        let gpu = &self.gpu;
        self.pipelines.entry(entry).or_insert_with(|| {
            let module = self
                .module
                .get_or_insert_with(|| gpu.shaders.module(&gpu.device, self.shader));
            gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(entry),
                layout: Some(&self.layout),
                module,
                entry_point: Some(entry),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &self.overrides,
                    zero_initialize_workgroup_memory: false,
                },
                cache: None,
            })
        })
    }
}

pub fn compute_layout(gpu: &Gpu, label: &str, bindings: &[wgpu::BindingType]) -> wgpu::BindGroupLayout {
    gpu.bind_group_layout(label, wgpu::ShaderStages::COMPUTE, bindings)
}

fn job_layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    compute_layout(gpu, "job", &[JOB_BINDING])
}

/// Enough for a thread at each pixel of a picture.
pub fn workgroups_over(size: UVec2) -> UVec2 {
    size.map(|side| side.div_ceil(WORKGROUP_SIDE))
}

struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    groups: Vec<wgpu::BindGroup>,
    job_offset: u32,
    workgroups: UVec2,
}

enum Step {
    Clear(wgpu::Buffer),
    Pass {
        label: &'static str,
        dispatches: Vec<Dispatch>,
    },
    Submit,
}

/// They are recorded only when they are submitted, so that their jobs are uploaded together.
#[derive(Default)]
pub struct Dispatches {
    /// What `--profile` calls those that are pushed from now on.
    pub label: &'static str,
    /// From group 1 on, for those that are pushed from now on.
    pub groups: Vec<wgpu::BindGroup>,
    jobs: Vec<u8>,
    steps: Vec<Step>,
}

impl Dispatches {
    pub fn start(&mut self, label: &'static str, groups: &[&wgpu::BindGroup]) {
        self.label = label;
        self.groups = groups.iter().copied().cloned().collect();
    }

    pub fn push<Job: ShaderType>(&mut self, pipeline: &wgpu::ComputePipeline, job: &Job, workgroups: UVec2) {
        const { assert!(size_of::<Job>() <= JOB_SIZE) };
        let dispatch = Dispatch {
            pipeline: pipeline.clone(),
            groups: self.groups.clone(),
            job_offset: self.jobs.len() as u32,
            workgroups,
        };
        self.jobs.extend(bytemuck::bytes_of(job));
        self.jobs.resize(dispatch.job_offset as usize + JOB_SIZE, 0);
        match self.steps.last_mut() {
            Some(Step::Pass { label, dispatches }) if *label == self.label => dispatches.push(dispatch),
            _ => self.steps.push(Step::Pass {
                label: self.label,
                dispatches: vec![dispatch],
            }),
        }
    }

    pub fn clear(&mut self, buffer: &wgpu::Buffer) {
        self.steps.push(Step::Clear(buffer.clone()));
    }

    /// After a long dispatch, so that no submission runs into a GPU's watchdog.
    pub fn end_submission(&mut self) {
        self.steps.push(Step::Submit);
    }

    pub fn submit(mut self, gpu: &Gpu) {
        self.steps.pop_if(|step| matches!(step, Step::Submit));
        if self.steps.is_empty() {
            return;
        }
        let buffer = gpu.pooled_buffer(wgpu::BufferUsages::STORAGE, &self.jobs);
        let binding = wgpu::BufferBinding {
            buffer: &buffer,
            offset: 0,
            size: wgpu::BufferSize::new(JOB_SIZE as u64),
        };
        let jobs = gpu.bind_group(&job_layout(gpu), [wgpu::BindingResource::Buffer(binding)]);
        let mut commands = Commands::new(gpu, "uploads");
        for step in self.steps {
            match step {
                Step::Clear(buffer) => commands.encoder.clear_buffer(&buffer, 0, None),
                Step::Pass { label, dispatches } => record(&mut commands.begin_compute_pass(label), &jobs, &dispatches),
                Step::Submit => commands.flush(),
            }
        }
        commands.submit();
    }
}

fn record(pass: &mut wgpu::ComputePass<'_>, jobs: &wgpu::BindGroup, dispatches: &[Dispatch]) {
    profile::count("dispatches", dispatches.len());
    for dispatch in dispatches {
        pass.set_pipeline(&dispatch.pipeline);
        pass.set_bind_group(0, jobs, &[dispatch.job_offset]);
        for (group, index) in dispatch.groups.iter().zip(1..) {
            pass.set_bind_group(index, group, &[]);
        }
        pass.dispatch_workgroups(dispatch.workgroups.x, dispatch.workgroups.y, 1);
    }
}

/// For a shader whose threads are in rows of 256, with a row for each job in a list. A dispatch has at most 65,535 rows,
/// so each batch of them is given the number of its first job.
pub fn batches_of_rows(threads: &[usize]) -> impl Iterator<Item = (JobBatch, UVec2)> {
    const ROW: usize = 256;
    const MAX_ROWS: usize = 65_535;
    threads.chunks(MAX_ROWS).enumerate().map(|(index, rows)| {
        let longest = rows.iter().max().copied().unwrap_or(0);
        let batch = JobBatch {
            first_job: (index * MAX_ROWS) as u32,
        };
        (batch, UVec2::new(longest.div_ceil(ROW) as u32, rows.len() as u32))
    })
}

shader_struct! {
    /// `JobBatch` in skin.wgsl and refit.wgsl.
    pub struct JobBatch {
        first_job: u32,
    }
}
