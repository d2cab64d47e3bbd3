//! Every shader, translated for Metal and for DirectX as wgpu would. Those systems' own compilers are not run.

use naga::{
    back::{PipelineConstants, hlsl, msl, pipeline_constants::process_overrides},
    valid::{Capabilities, ValidationFlags, Validator},
};

use super::gpu::shaders::{ROOTS, Shaders};

/// Each `override` as it is declared, and then with every switch off, and on with one of each count.
fn variants(module: &naga::Module) -> [PipelineConstants; 3] {
    let all_at = |value: f64| {
        module
            .overrides
            .iter()
            .filter_map(|(_, each)| Some((each.name.clone()?, value)))
            .collect()
    };
    [PipelineConstants::default(), all_at(0.0), all_at(1.0)]
}

#[test]
fn every_shader_translates_to_msl_and_hlsl() {
    for root in ROOTS {
        for module in Shaders::default().variants(root.name).unwrap() {
            let info = Validator::new(ValidationFlags::all(), Capabilities::RAY_QUERY)
                .validate(&module)
                .unwrap();
            for constants in variants(&module) {
                let (module, info) = process_overrides(&module, &info, None, &constants).unwrap();
                let metal = msl::Options {
                    lang_version: (2, 4),
                    ..Default::default()
                };
                let (_, translated) = msl::write_string(&module, &info, &metal, &Default::default()).expect(root.name);
                assert!(translated.entry_point_names.iter().all(Result::is_ok), "{}", root.name);

                let directx = hlsl::Options {
                    shader_model: hlsl::ShaderModel::V6_5,
                    ..Default::default()
                };
                let translated = hlsl::Writer::new(String::new(), &directx, &Default::default())
                    .write(&module, &info, None)
                    .expect(root.name);
                assert!(translated.entry_point_names.iter().all(Result::is_ok), "{}", root.name);
            }
        }
    }
}
