//! Finds the machine's adapters, and says which of them can render.

use wgpu::{Backends, DownlevelFlags, Features};

use super::targets;
use crate::base::error::{Error, Result};

const NO_ADAPTER: &str = "no graphics adapter was found. A GPU needs its Vulkan driver; without one, install the \
    Vulkan loader and Mesa's software driver, lavapipe:\n  \
    Debian, Ubuntu: sudo apt-get install libvulkan1 mesa-vulkan-drivers\n  \
    Fedora:         sudo dnf install vulkan-loader mesa-vulkan-drivers\n  \
    Arch:           sudo pacman -S vulkan-icd-loader vulkan-swrast";

/// Asked for where the adapter has them. Either of the first two can allow blending 32-bit floats.
const WELCOME: Features = Features::FLOAT32_BLENDABLE
    .union(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
    .union(Features::POLYGON_MODE_LINE);

/// As many as the light pass binds, and more than a material has.
const TEXTURES_A_SHADER: u32 = 14;

pub struct Adapter(wgpu::Adapter);

impl Adapter {
    /// OpenGL comes last, and is slow to start, so it is asked only if the search goes that far.
    fn search() -> impl Iterator<Item = Self> {
        [Backends::PRIMARY, Backends::GL].into_iter().flat_map(|backends| {
            let mut wishes = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
            wishes.backends &= backends;
            let found = pollster::block_on(wgpu::Instance::new(wishes).enumerate_adapters(backends));
            let mut found: Vec<Self> = found.into_iter().map(Self).collect();
            found.sort_by_key(|adapter| (adapter.lack().is_some(), adapter.kind().0));
            found
        })
    }

    /// The best first: GPUs before software.
    pub fn all() -> Result<Vec<Self>> {
        Some(Self::search().collect::<Vec<Self>>())
            .filter(|all| !all.is_empty())
            .ok_or_else(|| Error::machine(NO_ADAPTER))
    }

    /// The best whose description holds `wanted`, in any letter case.
    pub(super) fn choose(wanted: Option<&str>) -> Result<Self> {
        let wanted = wanted.unwrap_or_default();
        let matches = |adapter: &Self| adapter.describe().to_lowercase().contains(&wanted.to_lowercase());
        if let Some(adapter) = Self::search().find(|adapter| matches(adapter) && adapter.lack().is_none()) {
            return Ok(adapter);
        }
        let all = Self::all()?;
        let known = all.iter().map(Self::to_string).collect::<Vec<String>>().join("\n  ");
        Err(match all.iter().any(matches) {
            true => Error::machine(format!("the adapter cannot render; this machine has:\n  {known}")),
            false => Error::input(format!("no adapter matches `{wanted}`; this machine has:\n  {known}")),
        })
    }

    pub(super) fn open(&self) -> Result<(wgpu::Device, wgpu::Queue)> {
        let request = wgpu::DeviceDescriptor {
            required_features: self.0.features() & WELCOME,
            required_limits: self.0.limits(),
            ..Default::default()
        };
        pollster::block_on(self.0.request_device(&request))
            .map_err(|cause| Error::machine(format!("cannot open {}: {cause}", self.describe())))
    }

    pub(super) fn can(&self, ability: DownlevelFlags) -> bool {
        self.0.get_downlevel_capabilities().flags.contains(ability)
    }

    /// The first thing that rendering needs and it does not have.
    fn lack(&self) -> Option<&'static str> {
        let sum = self.0.get_texture_format_features(targets::LIGHT).flags;
        let needs = [
            (
                sum.contains(wgpu::TextureFormatFeatureFlags::BLENDABLE),
                "blending of 32-bit floats",
            ),
            (self.can(DownlevelFlags::COMPUTE_SHADERS), "compute shaders"),
            (
                self.0.limits().max_sampled_textures_per_shader_stage >= TEXTURES_A_SHADER,
                "enough texture units",
            ),
        ];
        needs.into_iter().find_map(|(has, need)| (!has).then_some(need))
    }

    /// Its rank and its name.
    fn kind(&self) -> (u8, &'static str) {
        match self.0.get_info() {
            info if info.name.starts_with("llvmpipe") && info.backend == wgpu::Backend::Vulkan => {
                (4, "lavapipe, software")
            }
            info => match info.device_type {
                wgpu::DeviceType::DiscreteGpu => (0, "discrete GPU"),
                wgpu::DeviceType::IntegratedGpu => (1, "integrated GPU"),
                wgpu::DeviceType::VirtualGpu => (2, "virtual GPU"),
                wgpu::DeviceType::Other => (3, "other"),
                wgpu::DeviceType::Cpu => (5, "software"),
            },
        }
    }

    pub(super) fn describe(&self) -> String {
        let info = self.0.get_info();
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
        format!("{} [{}; {backend}; {driver}]", info.name, self.kind().1)
    }
}

impl std::fmt::Display for Adapter {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.describe())?;
        self.lack()
            .map_or(Ok(()), |lack| write!(out, " (unusable: it lacks {lack})"))
    }
}
