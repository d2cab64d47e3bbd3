//! Finds the machine's adapters, and says which of them can render.

use wgpu::{Backends, DownlevelFlags, Features};

use super::{formats, tracer::TracerKind};
use crate::base::{
    error::{Error, Result},
    profile,
};

const NO_ADAPTER: &str = if cfg!(target_os = "macos") {
    "no graphics adapter was found. Metal is part of macOS, but a virtual machine may lack it. \
    Run rushes outside one, or in a Linux container that has lavapipe"
} else if cfg!(windows) {
    "no graphics adapter was found. DirectX 12 and its software driver, WARP, are part of Windows 10 and later. \
    Update Windows, or the GPU's driver"
} else {
    "no graphics adapter was found. A GPU needs its Vulkan driver; without one, install the \
    Vulkan loader and Mesa's software driver, lavapipe:\n  \
    Debian, Ubuntu: sudo apt-get install libvulkan1 mesa-vulkan-drivers\n  \
    Fedora:         sudo dnf install vulkan-loader mesa-vulkan-drivers\n  \
    Arch:           sudo pacman -S vulkan-icd-loader vulkan-swrast\n  \
    without root:   conda install -c conda-forge mesa-lavapipe libvulkan-loader"
};

/// Asked for where the adapter has them. Either of the first two can allow blending 32-bit floats.
const OPTIONAL_FEATURES: Features = Features::FLOAT32_BLENDABLE
    .union(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
    .union(Features::POLYGON_MODE_LINE);

/// As many as the lighting pass binds, and more than a material has.
const MIN_SAMPLED_TEXTURES: u32 = 16;

/// Bytes. A software adapter's memory is the process's own, and only a block that is wholly free goes back to the system.
const SOFTWARE_BLOCK_SIZE: u64 = 4 << 20;

/// What a renderer is opened on.
#[derive(Clone, Debug, Default)]
pub struct DeviceChoice {
    /// Part of an adapter's description, or its number as in `#1`. By default, the best.
    pub adapter: Option<String>,
    /// By default, the fastest on that adapter.
    pub tracer: Option<TracerKind>,
}

pub struct Adapter {
    inner: wgpu::Adapter,
    /// Its line in `rushes adapters`, from 0.
    pub number: usize,
}

struct Kind {
    /// The lowest is preferred.
    rank: u8,
    name: &'static str,
}

impl Adapter {
    /// OpenGL comes last, and is slow to start, so it is asked only if the search goes that far.
    fn search() -> impl Iterator<Item = Self> {
        let in_order = [Backends::PRIMARY, Backends::GL].into_iter().flat_map(|backends| {
            let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
            descriptor.backends &= backends;
            let found = pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
            let mut found: Vec<Self> = found.into_iter().map(|inner| Self { inner, number: 0 }).collect();
            found.sort_by_key(|adapter| (adapter.missing_feature().is_some(), adapter.kind().rank));
            found
        });
        in_order.enumerate().map(|(number, adapter)| Self { number, ..adapter })
    }

    /// The best first: GPUs before software.
    pub fn all() -> Result<Vec<Self>> {
        let all: Vec<Self> = Self::search().collect();
        if all.is_empty() {
            return Err(Error::machine(NO_ADAPTER));
        }
        Ok(all)
    }

    /// The best, and all that have its description. Those draw the same pixels.
    pub fn all_like_the_best() -> Result<Vec<Self>> {
        let best = Self::choose(None)?.describe();
        Ok(Self::search().filter(|adapter| adapter.describe() == best).collect())
    }

    /// The best whose description holds `wanted`, in any letter case; or the one that it numbers, as in `#1`.
    pub(super) fn choose(wanted: Option<&str>) -> Result<Self> {
        let wanted = wanted.unwrap_or_default();
        let number: Option<usize> = wanted.trim().strip_prefix('#').and_then(|digits| digits.parse().ok());
        let matches = |adapter: &Self| match number {
            Some(number) => adapter.number == number,
            None => adapter.describe().to_lowercase().contains(&wanted.to_lowercase()),
        };
        if let Some(adapter) = Self::search().find(|adapter| matches(adapter) && adapter.missing_feature().is_none()) {
            return Ok(adapter);
        }
        let all = Self::all()?;
        let lines = all.iter().map(|adapter| format!("#{} {adapter}", adapter.number));
        let known = lines.collect::<Vec<String>>().join("\n  ");
        if all.iter().any(matches) {
            return Err(Error::machine(format!(
                "the adapter cannot render; this machine has:\n  {known}"
            )));
        }
        Err(Error::input(format!(
            "no adapter matches `{wanted}`; this machine has:\n  {known}"
        )))
    }

    /// `wanted` if it can do that, or else the fastest on it.
    pub(super) fn choose_tracer(&self, wanted: Option<TracerKind>) -> Result<TracerKind> {
        let lack = |kind: TracerKind| kind.missing_feature(&self.inner);
        let Some(wanted) = wanted else {
            // FXC is known to take very long over a shader as large as the path tracer.
            let has_dxc = cfg!(all(target_arch = "x86_64", target_env = "msvc"));
            let is_suited = !self.is_software() && (has_dxc || self.inner.get_info().backend != wgpu::Backend::Dx12);
            let on_adapter = [TracerKind::RayQueries, TracerKind::Compute];
            let best = on_adapter.into_iter().find(|&kind| is_suited && lack(kind).is_none());
            return Ok(best.unwrap_or(TracerKind::Cpu));
        };
        match lack(wanted) {
            Some(feature) => Err(Error::machine(format!(
                "--tracer {wanted} needs {feature}, which {} lacks",
                self.describe()
            ))),
            None => Ok(wanted),
        }
    }

    pub(super) fn open(&self, tracer: TracerKind) -> Result<(wgpu::Device, wgpu::Queue)> {
        let mut wanted = OPTIONAL_FEATURES;
        wanted.set(Features::TIMESTAMP_QUERY, profile::is_on());
        let mut request = wgpu::DeviceDescriptor {
            required_features: self.inner.features() & wanted,
            required_limits: self.inner.limits(),
            ..Default::default()
        };
        if self.is_software() {
            request.memory_hints = wgpu::MemoryHints::Manual {
                suballocated_device_memory_block_size: SOFTWARE_BLOCK_SIZE..SOFTWARE_BLOCK_SIZE,
            };
        }
        if tracer == TracerKind::RayQueries {
            request.required_features |= Features::EXPERIMENTAL_RAY_QUERY;
            // SAFETY: wgpu asks only that we accept that its ray queries may have bugs. `--tracer compute` avoids them.
            request.experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
        }
        pollster::block_on(self.inner.request_device(&request))
            .map_err(|cause| Error::machine(format!("cannot open {}: {cause}", self.describe())))
    }

    pub(super) fn is_software(&self) -> bool {
        self.inner.get_info().device_type == wgpu::DeviceType::Cpu
    }

    pub(super) fn supports(&self, ability: DownlevelFlags) -> bool {
        self.inner.get_downlevel_capabilities().flags.contains(ability)
    }

    /// The first thing that rendering needs and it does not have.
    fn missing_feature(&self) -> Option<&'static str> {
        let radiance = self.inner.get_texture_format_features(formats::RADIANCE).flags;
        if !radiance.contains(wgpu::TextureFormatFeatureFlags::BLENDABLE) {
            Some("blending of 32-bit floats")
        } else if !self.supports(DownlevelFlags::COMPUTE_SHADERS) {
            Some("compute shaders")
        } else if self.inner.limits().max_sampled_textures_per_shader_stage < MIN_SAMPLED_TEXTURES {
            Some("enough texture units")
        } else {
            None
        }
    }

    fn kind(&self) -> Kind {
        let info = self.inner.get_info();
        if info.name.starts_with("llvmpipe") && info.backend == wgpu::Backend::Vulkan {
            return Kind {
                rank: 4,
                name: "lavapipe, software",
            };
        }
        match info.device_type {
            wgpu::DeviceType::DiscreteGpu => Kind {
                rank: 0,
                name: "discrete GPU",
            },
            wgpu::DeviceType::IntegratedGpu => Kind {
                rank: 1,
                name: "integrated GPU",
            },
            wgpu::DeviceType::VirtualGpu => Kind {
                rank: 2,
                name: "virtual GPU",
            },
            wgpu::DeviceType::Other => Kind { rank: 3, name: "other" },
            wgpu::DeviceType::Cpu => Kind {
                rank: 5,
                name: "software",
            },
        }
    }

    pub(super) fn describe(&self) -> String {
        let info = self.inner.get_info();
        let driver = if info.driver_info.is_empty() {
            info.driver
        } else {
            info.driver_info
        };
        let backend = if info.backend == wgpu::Backend::Gl {
            "OpenGL".to_owned()
        } else {
            format!("{:?}", info.backend)
        };
        format!("{} [{}; {backend}; {driver}]", info.name, self.kind().name)
    }
}

impl std::fmt::Display for Adapter {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.describe())?;
        if let Some(feature) = self.missing_feature() {
            write!(out, " (unusable: it lacks {feature})")?;
        }
        Ok(())
    }
}
