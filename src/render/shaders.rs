//! The WGSL in `shaders/`, embedded. A line `//import name` brings in `name.wgsl`, once.

macro_rules! embed {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../shaders/", $name, ".wgsl")))),*] };
}

pub const FILES: &[(&str, &str)] = embed!(
    "atmosphere",
    "brdf",
    "common",
    "droplets",
    "fog",
    "glass",
    "indirect",
    "lamp",
    "lighting",
    "lights",
    "liquid",
    "material",
    "mesh",
    "mesh_data",
    "palette",
    "refraction",
    "shadow",
    "sky",
    "surface",
    "terrain"
);

fn source(name: &str) -> String {
    fn append<'a>(name: &'a str, seen: &mut Vec<&'a str>, source: &mut String) {
        if !seen.contains(&name) {
            seen.push(name);
            let (_, text) = FILES.iter().find(|(file, _)| *file == name).expect("a test reads every import");
            text.lines().filter_map(|line| line.strip_prefix("//import ")).for_each(|name| append(name, seen, source));
            source.push_str(text);
        }
    }
    let mut source = String::new();
    append(name, &mut Vec::new(), &mut source);
    source
}

pub fn module(device: &wgpu::Device, name: &str) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Wgsl(source(name).into());
    device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some(name), source })
}

#[cfg(test)]
mod tests {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    /// Variants differ only in `override` constants, so one validation covers the code of them all.
    #[test]
    fn every_shader_is_embedded_and_valid_with_no_gpu() {
        assert_eq!(std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders")).unwrap().count(), FILES.len());
        for (name, _) in FILES {
            let text = source(name);
            let module =
                naga::front::wgsl::parse_str(&text).unwrap_or_else(|e| panic!("{name}: {}", e.emit_to_string(&text)));
            let valid = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module);
            valid.unwrap_or_else(|e| panic!("{name}: {}", e.emit_to_string(&text)));
        }
    }
}
