//! Where rays are traced, and what each way needs of an adapter.

use clap::ValueEnum;

/// As many as rays.wgsl binds.
const MIN_STORAGE_BUFFERS: u32 = 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum)]
pub enum TracerKind {
    /// On the CPU's cores
    Cpu,
    /// On the adapter, by compute shaders
    Compute,
    /// On the adapter, by its ray tracing hardware
    RayQueries,
}

impl TracerKind {
    /// The first thing that it needs and the adapter does not have.
    pub(super) fn missing_feature(self, adapter: &wgpu::Adapter) -> Option<&'static str> {
        if self == Self::Cpu {
            None
        } else if adapter.get_info().backend == wgpu::Backend::Gl {
            Some("Vulkan, Metal or DirectX 12")
        } else if adapter.limits().max_storage_buffers_per_shader_stage < MIN_STORAGE_BUFFERS {
            Some("more storage buffers")
        } else if self == Self::RayQueries && !adapter.features().contains(wgpu::Features::EXPERIMENTAL_RAY_QUERY) {
            Some("ray queries")
        } else {
            None
        }
    }

    /// Each leaves other noise, so a frame's stamp must tell them apart as it does adapters.
    pub(super) fn description_suffix(self) -> &'static str {
        match self {
            Self::Cpu => "",
            Self::Compute => ", tracing by compute shaders",
            Self::RayQueries => ", tracing by ray queries",
        }
    }
}

/// As `--tracer` takes it.
impl std::fmt::Display for TracerKind {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.to_possible_value().expect("none is hidden").get_name())
    }
}
