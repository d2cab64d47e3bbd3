//! Every Rust struct that a shader reads, against the layout that naga gives the shader's own declaration.

use std::collections::BTreeMap;

use wgpu::naga::{self, AddressSpace, ArraySize, Binding, Handle, ScalarKind, TypeInner};

use super::{
    gpu::{
        kernels::JobBatch,
        layout::{Layout, Member, ShaderType},
        pipeline::PipelineKey,
        shaders::{ROOTS, Shaders},
    },
    hardware::{
        buffers::ELEMENT_SIZES,
        denoise::DenoiseJob,
        develop::DevelopJob,
        hierarchies::RefitJob,
        lights::{Emitter, LightNode, RayLamp, RaySun},
        materials::{HitMap, HitMaterial},
        rays::RayJob,
        resolve::ResolveJob,
        scene::{PartRecord, RaySceneRecord},
        smooth_sum::SmoothSumJob,
    },
    passes::{
        aov::AovKey, gbuffer::GBufferKey, lake::LakeKey, layer_mask::LayerMaskKey, lighting::LightingKey,
        mesh_draw::MeshVariant, reflection_mask::ReflectionMaskKey, scatter::ScatterKey, screen_draw::Geometry,
        shadow::ShadowKey, throughput::ThroughputKey, transmittance::TransmittanceKey,
    },
    plan::{features::LightingFeatures, lighting_uniforms::LightingUniforms, view_uniforms::ViewUniforms},
    resources::{
        materials::{MaterialFeatures, MaterialUniforms},
        meshes::VertexFormat,
        skinning::SkinJob,
        terrain_color::PaletteUniforms,
    },
};
use crate::{
    geometry::mesh::{Vertex, VertexAttributes},
    trace::BvhNode,
};

fn naga_layout(module: &naga::Module, ty: Handle<naga::Type>) -> Layout {
    match &module.types[ty].inner {
        TypeInner::Scalar(scalar) if scalar.kind == ScalarKind::Uint => Layout::Uints(1),
        TypeInner::Vector {
            size,
            scalar: naga::Scalar::U32,
        } => Layout::Uints(*size as usize),
        TypeInner::Scalar(naga::Scalar::F32) => Layout::Floats(1),
        TypeInner::Vector {
            size,
            scalar: naga::Scalar::F32,
        } => Layout::Floats(*size as usize),
        // A column of three takes the room of four.
        TypeInner::Matrix {
            columns,
            rows: naga::VectorSize::Tri | naga::VectorSize::Quad,
            ..
        } => Layout::Array {
            element: Layout::Floats(4).into(),
            count: *columns as usize,
            stride: 16,
        },
        TypeInner::Array {
            base,
            size: ArraySize::Constant(count),
            stride,
        } => Layout::Array {
            element: naga_layout(module, *base).into(),
            count: count.get() as usize,
            stride: *stride as usize,
        },
        TypeInner::Struct { members, span } => {
            let member = |member: &naga::StructMember| Member {
                name: member.name.clone().unwrap(),
                offset: member.offset as usize,
                layout: naga_layout(module, member.ty),
            };
            Layout::Struct {
                members: members.iter().map(member).collect(),
                size: *span as usize,
            }
        }
        other => panic!("no Rust type stands for {other:?}"),
    }
}

/// naga's GLSL drops `@size` and `@align`, so on OpenGL a gap shifts the later members unless std140 leaves it too.
fn assert_std140(module: &naga::Module, layouter: &naga::proc::Layouter, ty: Handle<naga::Type>) {
    match &module.types[ty].inner {
        TypeInner::Array { base, .. } => assert_std140(module, layouter, *base),
        TypeInner::Struct { members, .. } => {
            let mut end: u32 = 0;
            for member in members {
                let layout = layouter[member.ty];
                let inner = &module.types[member.ty].inner;
                let is_composite = matches!(inner, TypeInner::Struct { .. } | TypeInner::Array { .. });
                let offset = if is_composite {
                    end.next_multiple_of(16)
                } else {
                    layout.alignment.round_up(end)
                };
                assert_eq!(member.offset, offset, "{:?}", member.name);
                end = offset
                    + if is_composite {
                        layout.size.next_multiple_of(16)
                    } else {
                        layout.size
                    };
                assert_std140(module, layouter, member.ty);
            }
        }
        _ => {}
    }
}

#[test]
fn opengl_lays_out_the_uniforms_as_wgsl_does() {
    for root in ROOTS {
        let module = Shaders::default().check(root.name).unwrap();
        let mut layouter = naga::proc::Layouter::default();
        layouter.update(module.to_ctx()).unwrap();
        for (_, global) in module.global_variables.iter() {
            if global.space == AddressSpace::Uniform {
                assert_std140(&module, &layouter, global.ty);
            }
        }
    }
}

#[test]
fn every_buffer_has_the_layout_of_its_rust_struct() {
    let rust = BTreeMap::from([
        ("View", ViewUniforms::layout()),
        ("Material", MaterialUniforms::layout()),
        ("Lighting", LightingUniforms::layout()),
        ("Palette", PaletteUniforms::layout()),
        ("JobBatch", JobBatch::layout()),
        ("SkinJob", SkinJob::layout()),
        ("SplatPlace", super::plan::splats::SplatPlace::layout()),
        ("RefitJob", RefitJob::layout()),
        ("RayScene", RaySceneRecord::layout()),
        ("Part", PartRecord::layout()),
        ("HitMaterial", HitMaterial::layout()),
        ("HitMap", HitMap::layout()),
        ("RaySun", RaySun::layout()),
        ("RayLamp", RayLamp::layout()),
        ("LightNode", LightNode::layout()),
        ("Emitter", Emitter::layout()),
        ("RayJob", RayJob::layout()),
        ("DenoiseJob", DenoiseJob::layout()),
        ("SmoothSumJob", SmoothSumJob::layout()),
        ("ResolveJob", ResolveJob::layout()),
        ("DevelopJob", DevelopJob::layout()),
    ]);
    // These are declared outside the renderer, or only in WGSL.
    let mut sizes = BTreeMap::from(ELEMENT_SIZES);
    sizes.extend([
        ("Vertex", size_of::<Vertex>()),
        ("VertexAttributes", size_of::<VertexAttributes>()),
        ("Node", size_of::<BvhNode>()),
        ("ScalarNode", size_of::<BvhNode>()),
    ]);
    let mut checked = Vec::new();
    for root in ROOTS {
        let module = Shaders::default().check(root.name).unwrap();
        for (_, global) in module.global_variables.iter() {
            if !matches!(global.space, AddressSpace::Uniform | AddressSpace::Storage { .. }) {
                continue;
            }
            let ty = match module.types[global.ty].inner {
                TypeInner::Array { base, .. } => base,
                _ => global.ty,
            };
            let TypeInner::Struct { span, .. } = module.types[ty].inner else {
                continue;
            };
            let name = module.types[ty].name.clone().unwrap();
            match (rust.get(&name[..]), sizes.get(&name[..])) {
                (Some(twin), _) => assert_eq!(*twin, naga_layout(&module, ty), "`{name}` in {}.wgsl", root.name),
                (_, Some(&size)) => assert_eq!(size, span as usize, "`{name}` in {}.wgsl", root.name),
                _ => panic!("list the Rust twin of `{name}` in this test"),
            }
            checked.push(name);
        }
    }
    assert!(
        rust.keys()
            .chain(sizes.keys())
            .all(|name| checked.iter().any(|found| found == name))
    );
}

#[derive(Debug, PartialEq)]
struct Input {
    name: String,
    layout: Layout,
}

/// By location.
fn vertex_inputs(module: &naga::Module, entry: &str) -> BTreeMap<u32, Input> {
    let function = &module
        .entry_points
        .iter()
        .find(|point| point.name == entry)
        .unwrap()
        .function;
    let mut inputs = BTreeMap::new();
    let mut add = |name: &Option<String>, binding: &Option<Binding>, ty| {
        if let Some(Binding::Location { location, .. }) = binding {
            inputs.insert(
                *location,
                Input {
                    name: name.clone().unwrap(),
                    layout: naga_layout(module, ty),
                },
            );
        }
    };
    for argument in &function.arguments {
        add(&argument.name, &argument.binding, argument.ty);
        if let TypeInner::Struct { members, .. } = &module.types[argument.ty].inner {
            for member in members {
                add(&member.name, &member.binding, member.ty);
            }
        }
    }
    inputs
}

fn assert_matches_shader<Key: PipelineKey>(keys: impl IntoIterator<Item = Key>) {
    let module = Shaders::default().check(Key::SHADER).unwrap();
    for description in keys.into_iter().map(Key::describe) {
        let mut supplied = BTreeMap::new();
        for buffer in description.vertex_buffers.iter().flatten() {
            for (attribute, name) in buffer.attributes.iter().zip(buffer.names) {
                let layout = Layout::Floats(attribute.format.size() as usize / size_of::<f32>());
                supplied.insert(
                    attribute.shader_location,
                    Input {
                        name: name.to_string(),
                        layout,
                    },
                );
            }
        }
        assert_eq!(
            supplied,
            vertex_inputs(&module, description.vertex_entry),
            "{} in {}.wgsl",
            description.vertex_entry,
            Key::SHADER
        );

        let mut given: Vec<&str> = description.overrides.iter().map(|(name, _)| *name).collect();
        let mut declared: Vec<&str> = module
            .overrides
            .iter()
            .map(|(_, constant)| constant.name.as_deref().unwrap())
            .collect();
        given.sort();
        declared.sort();
        assert_eq!(given, declared, "the overrides of {}.wgsl", Key::SHADER);
    }
}

#[test]
fn every_pipeline_supplies_the_vertex_inputs_and_overrides_of_its_shader() {
    use VertexFormat::{PositionOnly, Splat, Terrain, Textured, Untextured};
    let material = MaterialFeatures {
        alpha_tested: true,
        ..MaterialFeatures::default()
    };
    let mesh = |format| MeshVariant {
        format,
        material,
        mirrored: false,
    };
    let seen = [Untextured, Textured, Terrain, Splat].map(mesh);
    assert_matches_shader([PositionOnly, Textured, Terrain, Splat].map(mesh).map(ShadowKey));
    assert_matches_shader(seen.map(|mesh| GBufferKey {
        mesh,
        features: Default::default(),
    }));
    assert_matches_shader(seen.map(|mesh| AovKey {
        mesh,
        has_normals: true,
    }));

    let features = LightingFeatures::default();
    let translucent = [Geometry::Panes, Geometry::Droplets, Geometry::Sprites];
    let all = [
        Geometry::Surfaces,
        Geometry::PlainSurfaces,
        Geometry::LayeredSurfaces,
        Geometry::Sky,
    ]
    .into_iter()
    .chain(translucent);
    assert_matches_shader(all.map(|geometry| LightingKey::new(geometry, features)));
    assert_matches_shader(translucent.map(|geometry| TransmittanceKey {
        geometry,
        is_reflected: false,
    }));
    assert_matches_shader([ReflectionMaskKey::new(features, 1)]);
    assert_matches_shader([ThroughputKey::new(Geometry::Surfaces, features)]);
    assert_matches_shader([LayerMaskKey]);
    assert_matches_shader([ScatterKey(features)]);
    assert_matches_shader([LakeKey::Mask(features), LakeKey::Composite]);
}
