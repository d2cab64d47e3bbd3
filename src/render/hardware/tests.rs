//! The hardware path, forced on whatever adapter there is, against the native one.
//!
//! They use compute shaders, unless `RUSHES_TEST_TRACER` asks for ray queries.

use std::sync::Arc;

use glam::{UVec2, Vec3, Vec4};

use super::scene::RayScene;
use crate::{
    anim::noise::random,
    render::{
        DeviceChoice,
        context::RenderContext,
        frame_scene::FrameScene,
        gpu::{
            device::{Gpu, STORAGE, storage_texture},
            formats,
            kernels::{Dispatches, JobBatch, Kernels, compute_layout, workgroups_over},
            readback::read_back,
            shaders::Shaders,
        },
    },
    snapshot::sampling::Sample,
    testing::*,
    trace::SceneCache,
};

fn tracer() -> TracerKind {
    match usual_tracer() {
        TracerKind::Cpu => TracerKind::Compute,
        other => other,
    }
}

/// For each ray: the part that it hits, how far along, and the green that is left of a light beyond it.
const CAST_RAYS: &str = "//import hit
@group(3) @binding(0) var<storage> rays: array<vec4f>;
@group(3) @binding(1) var found: texture_storage_2d<rgba32float, write>;

@compute @workgroup_size(8, 8)
fn cast_rays(@builtin(global_invocation_id) id: vec3u) {
    let index = 2u * (id.y * textureDimensions(found).x + id.x);
    let ray = Ray(rays[index].xyz, rays[index + 1u].xyz, 0.0, FAR, ANY_PART);
    let hit = first_hit(ray);
    let part = select(-1.0, f32(hit.point.part), hit.is_some);
    textureStore(found, id.xy, vec4f(part, hit.distance, transmittance_along(ray).g, 0.0));
}";

const RAY_GRID: UVec2 = UVec2::splat(64);

/// With a mesh of each kind that is treated apart: still, moving, mirrored, skinned, morphed, cut out and clear.
fn varied_scene() -> Studio {
    let mut morphed = Gltf::square();
    let bulge = morphed.floats("VEC3", &[0.0, 0.0, 0.0, 0.5, 0.0, 0.8, 0.0, 0.4, 0.0, 0.0, 0.0, 0.0]);
    morphed.primitive()["targets"] = serde_json::json!([{ "POSITION": bulge }]);
    morphed.0["meshes"][0]["weights"] = serde_json::json!([0.7]);
    let mut holed = Gltf::square();
    let holes = holed.texture(&fixtures::png(4, 4, |x, y| {
        [255, 255, 255, if (x + y) % 2 == 0 { 255 } else { 0 }]
    }));
    holed.0["materials"][0] =
        serde_json::json!({ "alphaMode": "MASK", "pbrMetallicRoughness": { "baseColorTexture": holes } });

    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}film.duration = 2
        [object]
        floor = {{ shape = 'plane', size = 5, position = [0, -1.5, 0] }}
        cone = {{ shape = 'cone', size = 2, position = [-1, 0, 0], rotation = [40, 10, 0], scale = [-1, 2, 1] }}
        ball = {{ shape = 'sphere', position = [{{ t = 0, v = [1, 1, 1] }}, {{ t = 1, v = [-1, 1, 1] }}] }}
        glass = {{ shape = 'box', position = [1, -0.7, 1], material = {{ transmission = 1, color = [1, 0.6, 0.3] }} }}
        runner = {{ model = 'builtin:humanoid', scale = 2, position = [0.5, -1.4, -1], clips = [{{ name = 'run', start = 0 }}] }}
        morphed = {{ model = 'morphed.gltf', position = [0, 0, -2] }}
        holed = {{ model = 'holed.gltf', position = [-0.5, 0, 2] }}"
    ));
    studio
        .write("morphed.gltf", morphed.text())
        .write("holed.gltf", holed.text());
    studio
}

fn open_with_ray_caster() -> RenderContext {
    let folder = Studio::empty();
    folder.write("cast_rays.wgsl", CAST_RAYS);
    let shaders = Shaders::in_folder(folder.folder(), &mut |_| {}).unwrap();
    let choice = DeviceChoice {
        adapter: None,
        tracer: Some(tracer()),
    };
    RenderContext::new(Gpu::open(&choice, Arc::new(shaders)).unwrap())
}

#[test]
fn rays_hit_what_the_native_ones_do_at_each_instant() {
    let film = varied_scene().load(&[]).film;
    let context = &mut open_with_ray_caster();
    let gpu = context.gpu().clone();
    let point = |seed, index: i64| Vec3::from([0, 1, 2].map(|axis| random(seed, 3 * index + axis) as f32));
    let ray = |index| [point(1, index) * 3.0, (point(2, index) - point(1, index)).normalize()];
    let rays: Vec<[Vec3; 2]> = (0..RAY_GRID.element_product().into()).map(ray).collect();
    let padded: Vec<Vec4> = rays.as_flattened().iter().map(|vector| vector.extend(0.0)).collect();

    let mut on_adapter = RayScene::new(&gpu);
    let layout = compute_layout(&gpu, "rays", &[STORAGE, storage_texture(formats::RADIANCE)]);
    let tables_layout = context.passes.lighting_binder.tables_layout.clone();
    let mut kernels = Kernels::new(&gpu, "cast_rays", &[&tables_layout, &on_adapter.layout, &layout]);
    let usage = wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::COPY_SRC;
    let found = gpu.empty_texture("found", RAY_GRID, formats::RADIANCE, usage);
    let buffer = gpu.buffer("rays", wgpu::BufferUsages::STORAGE, &padded);
    let group = gpu.bind_group(
        &layout,
        [buffer.as_entire_binding(), wgpu::BindingResource::TextureView(&found)],
    );

    let snapshots = [3, 9].map(|frame| film.viewing().snapshot(frame, &Sample::CENTRE));
    let mut cache = SceneCache::default();
    let mut scenes = FrameScene::new(context, &mut cache, &film.settings, &snapshots[0]).unwrap();
    let first = scenes.at(&snapshots[0]);
    on_adapter.begin_frame(&mut context.resources, &first, &snapshots[0], scenes.cell_sizes);
    for snapshot in &snapshots {
        let native = scenes.at(snapshot);
        let scene = on_adapter.bind(&mut context.resources, &native, snapshot);
        let tables = context.passes.lighting_binder.bind_tables(&context.resources);
        let mut dispatches = Dispatches::default();
        dispatches.start("rays", &[&tables, &scene, &group]);
        dispatches.push(
            kernels.get("cast_rays"),
            &JobBatch::default(),
            workgroups_over(RAY_GRID),
        );
        dispatches.submit(&gpu);

        let mut parts_hit = std::collections::HashSet::new();
        let mut tinted = 0;
        for (&[origin, direction], found) in rays.iter().zip(read_back::<Vec4>(&gpu, &found).unwrap().pixels) {
            let expected = native.first_hit(origin, direction);
            assert_eq!(found.x >= 0.0, expected.is_some(), "{origin} {direction}");
            if let Some((part, distance)) = expected {
                assert_eq!(found.x as usize, part, "{origin} {direction}");
                // A grazing ray magnifies the rounding of a skinned vertex.
                assert_near(found.y, distance.into(), 5e-4);
                parts_hit.insert(part);
            }
            assert_near(found.z, native.transmittance(origin, direction).y.into(), 1e-5);
            tinted += usize::from(found.z > 0.0 && found.z < 1.0);
        }
        assert!(parts_hit.len() >= 7 && tinted > 20, "{parts_hit:?} {tinted}");
    }
}

/// The mean difference between means over squares of eight pixels, as a share of the picture's mean. Noise mostly cancels
/// in those, and a wrong light does not.
fn coarse_difference(first: &Picture, second: &Picture) -> f64 {
    let coarse = |picture: &Picture| {
        let [width, height] = [picture.0.width() / 8, picture.0.height() / 8];
        let mean = |x: u32, y: u32| {
            (0..64)
                .map(|at| picture.at(8 * x + at % 8, 8 * y + at / 8))
                .sum::<Vec4>()
                / 64.0
        };
        Picture(image::Rgba32FImage::from_fn(width, height, |x, y| {
            mean(x, y).to_array().into()
        }))
    };
    coarse(first).mean_difference(&coarse(second)) / f64::from(first.mean().truncate().element_sum() / 3.0)
}

#[test]
#[ignore = "Mesa 22 takes minutes to compile the path tracer; `make test-hardware` runs it on a recent one"]
fn traced_paths_give_pictures_that_match_the_native_ones() {
    let catcher = [
        "object.floor={ shadow_catcher = true, material.roughness = 0.05 }",
        "object.cone.material.transmission=1",
    ];
    let fog = [
        "fog.density=0.06",
        "light.bulb={ kind = 'point', position = [-1, 2.2, -1.4], intensity = 9 }",
    ];
    let scenes: [(&str, u32, &[&str]); 6] = [
        ("tests/golden/scenes/interior.toml", 0, &fog),
        ("tests/golden/scenes/layers.toml", 0, &[]),
        ("tests/golden/scenes/softbox.toml", 0, &[]),
        ("tests/golden/scenes/shapes.toml", 0, &catcher),
        ("tests/golden/scenes/land.toml", 0, &[]),
        ("timelines/window.toml", 62, &[]),
    ];
    for (name, frame, overrides) in scenes {
        let path = format!("{}/{name}", env!("CARGO_MANIFEST_DIR"));
        let overrides = [overrides, &["film.size=[96, 56]", "render.samples=8"]].concat();
        let film = Studio::empty()
            .load_file(&path, &overrides)
            .with_tracer(TracerKind::Cpu);
        let native = film.png(frame);
        let difference = coarse_difference(&native, &film.with_tracer(tracer()).png(frame));
        assert!(difference < 0.015, "{name}: {difference}");
    }
}

#[test]
fn a_frame_too_large_for_the_adapters_buffers_takes_the_native_path() {
    // Lavapipe binds 128 MiB, and the sums of smooth lobes would take more.
    let studio = Studio::new(&format!(
        "{FRONT_CAMERA}film.size = [2048, 1100]
        render.samples = 1
        sky.color = [1, 1, 1]
        object.ball = {{ shape = 'sphere', material = {{ color = [0.25, 0.5, 1], metallic = 1, roughness = 0 }} }}"
    ));
    let centre = studio.load(&[]).with_tracer(tracer()).light(0).centre();
    assert_close(centre.truncate().as_dvec3(), [0.25, 0.5, 1.0], 0.01);
}

#[test]
fn skinning_blur_and_developing_give_the_native_pixels() {
    let studio = varied_scene();
    let fast = "object.ball.position=[{ t = 0.1, v = [-3, 1, 1], ease = 'linear' }, { t = 0.15, v = [3, 1, 1] }]";
    let flags = [
        "render.bounce=false",
        "render.bloom=0.2",
        "render.exposure=1",
        "camera.main={ fstop = 0.1, focus = 10 }",
        fast,
    ];
    for tonemap in ["agx", "neutral", "aces", "none"] {
        let tonemap = format!("render.tonemap={tonemap}");
        let overrides = [&flags[..], &["render.samples=8", &tonemap]].concat();
        let film = studio.load(&overrides).with_tracer(TracerKind::Cpu);
        let native = film.png(3);
        let forced = film.with_tracer(tracer()).png(3);
        let pairs = native.pixels().zip(forced.pixels());
        let worst = pairs.map(|(a, b)| (a - b).abs().max_element()).fold(0.0, f32::max);
        assert!(worst < 2.5 / 255.0, "{tonemap}: {worst}");
    }
}

#[test]
#[ignore = "Mesa 22 takes minutes to compile the path tracer; `make test-hardware` runs it on a recent one"]
fn traced_paths_give_the_same_frame_whatever_came_before_it() {
    let studio = varied_scene();
    let chrome = "object.ball.material={ metallic = 1, roughness = 0.1 }";
    let film = studio.load(&[chrome, "render.samples=4"]).with_tracer(tracer());
    let alone = film.render_on_new_device(5).light;
    let other = [
        "film.size=[80, 72]",
        "render.samples=4",
        "object.cone.shape='box'",
        chrome,
    ];
    studio.load(&other).with_tracer(tracer()).light(20);
    assert!(film.light(5).0 == alone.0);
}
