// Draws mesh instances, as surfaces for the camera or as depth for a light.
// "Eye" space has the world's axes, and its origin at this sample's point on the lens.
//import material

override CUTS_OUT = false;
override IS_REFLECTED = false;
override HAS_LAYERS = false;
override IS_CLEAR = false;
override IS_LIQUID = false;
override IS_WIRE = false;

struct View {
    clip_from_eye: mat4x4f,
    // The camera a frame later, for motion vectors.
    later_clip_from_eye: mat4x4f,
    // The plane of the mirror that this view lies in. It is positive where things can be seen.
    mirror: vec4f,
    mip_bias: f32,
    // This sample's place in [0, 1), for surfaces that show in a share of the samples.
    choice: f32,
    // Another, or a surface and its shadow would come and go together, and leave a pattern where they overlap.
    shadow_choice: f32,
    // -1 after an odd number of reflections.
    handedness: f32,
}

@group(0) @binding(0) var<uniform> view: View;

// The rows of eye_from_mesh.
struct Instance {
    @location(0) x: vec4f,
    @location(1) y: vec4f,
    @location(2) z: vec4f,
}

struct Paint {
    @location(5) tangent: vec4f,
    @location(6) uv: vec4f,
    @location(7) color: vec4f,
}

// A software driver pays for every varying of every triangle, so untextured meshes have their own.
struct Plain {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
}

struct Painted {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) tangent: vec4f,
    @location(3) uv: vec4f,
    @location(4) color: vec4f,
}

fn to_eye(instance: Instance, v: vec4f) -> vec3f {
    return vec3f(dot(instance.x, v), dot(instance.y, v), dot(instance.z, v));
}

// -1 if the instance is mirrored.
fn handedness(instance: Instance) -> f32 {
    return select(1.0, -1.0, dot(instance.x.xyz, cross(instance.y.xyz, instance.z.xyz)) < 0.0);
}

// A clear surface's normal is this long, which tells its fragments how thick it is in the world.
fn least_scale(instance: Instance) -> f32 {
    if !IS_CLEAR {
        return 1.0;
    }
    let squares = instance.x.xyz * instance.x.xyz + instance.y.xyz * instance.y.xyz + instance.z.xyz * instance.z.xyz;
    return sqrt(max(min(squares.x, min(squares.y, squares.z)), 1e-18));
}

fn place(instance: Instance, position: vec3f, normal: vec3f) -> Plain {
    let in_eye = to_eye(instance, vec4f(position, 1.0));
    let cofactors = mat3x3f(
        cross(instance.y.xyz, instance.z.xyz),
        cross(instance.z.xyz, instance.x.xyz),
        cross(instance.x.xyz, instance.y.xyz),
    );
    let turned = normalize_or(normal * cofactors, vec3f(0.0)) * handedness(instance) * least_scale(instance);
    return Plain(view.clip_from_eye * vec4f(in_eye, 1.0), in_eye, turned);
}

@vertex
fn depth_vertex(instance: Instance, @location(3) position: vec3f) -> @builtin(position) vec4f {
    return view.clip_from_eye * vec4f(to_eye(instance, vec4f(position, 1.0)), 1.0);
}

@vertex
fn plain_vertex(instance: Instance, @location(3) position: vec3f, @location(4) normal: vec3f) -> Plain {
    return place(instance, position, normal);
}

fn place_painted(instance: Instance, position: vec3f, normal: vec3f, paint: Paint) -> Painted {
    let plain = place(instance, position, normal);
    var tangent = vec4f(0.0);
    if has_map(NORMAL) || has_map(COAT_NORMAL) {
        let turned = normalize_or(to_eye(instance, vec4f(paint.tangent.xyz, 0.0)), vec3f(0.0));
        tangent = vec4f(turned, paint.tangent.w * handedness(instance));
    }
    return Painted(plain.clip, plain.position, plain.normal, tangent, paint.uv, paint.color);
}

@vertex
fn painted_vertex(instance: Instance, @location(3) position: vec3f, @location(4) normal: vec3f, paint: Paint) -> Painted {
    return place_painted(instance, position, normal, paint);
}

fn read_map(slot: u32, map: texture_2d<f32>, how: sampler, in: Painted) -> vec4f {
    return read_biased(slot, map, how, in.uv, view.mip_bias);
}

fn painted_color(in: Painted) -> vec4f {
    return material.color * in.color * read_map(COLOR, color_map, color_sampler, in);
}

fn bumped(slot: u32, map: texture_2d<f32>, how: sampler, scale: f32, in: Painted) -> vec3f {
    if !has_map(slot) {
        return in.normal;
    }
    let bump = read_map(slot, map, how, in).xyz * 2.0 - 1.0;
    // A map that is turned on the surface has its bumps turned with it.
    let matrix = material.placings[slot].matrix;
    let right = normalize_or(vec3f(matrix.w, matrix.y, 0.0) * sign(matrix.x * matrix.w - matrix.y * matrix.z), vec3f(1.0, 0.0, 0.0)).xy;
    let up = normalize_or(vec3f(matrix.z, matrix.x, 0.0) * sign(matrix.x * matrix.w - matrix.y * matrix.z), vec3f(0.0, 1.0, 0.0)).xy;
    let slope = (bump.x * right + bump.y * up) * scale;
    let normal = select(in.normal, normalize_or(in.normal, in.normal), IS_CLEAR);
    return slope.x * in.tangent.xyz + slope.y * cross(normal, in.tangent.xyz) * in.tangent.w + bump.z * normal;
}

fn painted_normal(in: Painted) -> vec3f {
    return bumped(NORMAL, normal_map, normal_sampler, material.normal_scale, in);
}

fn is_hole(alpha: f32, choice: f32) -> bool {
    // The colour shifts the choice, so that two blended layers do not hide in the same samples.
    let share = fract(choice + dot(material.color, vec4f(3.1, 5.7, 9.3, 2.9)));
    return select(alpha < material.cutoff, alpha <= share, material.cutoff < 0.0);
}

fn plain_surface(color: vec3f, position: vec3f, normal: vec3f, front: bool) -> Surface {
    let unit = vec3f(0.0, 1.0, 0.0);
    let face_normal = normalize_or(cross(normalize_or(dpdy(position), unit), normalize_or(dpdx(position), unit)), unit) * view.handedness;
    let shading_normal = normalize_or(select(-normal, normal, front), face_normal);
    return Surface(color, shading_normal, face_normal, material.roughness, material.metallic, material.specular, 1.0, false);
}

// `scale` is the metres in one of the mesh's units.
fn plain_layers(coat_normal: vec3f, scale: f32) -> Layers {
    let f0 = pow((material.ior - 1.0) / (material.ior + 1.0) + 1e-9, 2.0) * material.specular_color;
    return Layers(
        f0,
        material.coat * material.lit,
        material.coat_roughness,
        coat_normal,
        material.sheen * material.lit,
        material.sheen_roughness,
        IS_CLEAR,
        material.transmission,
        material.ior,
        material.thickness * scale,
    );
}

fn finish(lit: Surface, layers: Layers, emission: vec3f, position: vec3f) -> SurfaceTargets {
    if IS_REFLECTED && dot(view.mirror, vec4f(position, 1.0)) < 0.0 {
        discard;
    }
    var surface = lit;
    let shows = select(material.lit, 0.0, IS_WIRE);
    surface.color *= shows;
    surface.metallic *= shows;
    surface.specular *= shows;
    if IS_CLEAR && !IS_LIQUID {
        // What the volume absorbs goes into the colour, which is exact for a wholly clear surface.
        surface.color *= mix(vec3f(1.0), exp(-material.absorption * layers.thickness), layers.transmission * (1.0 - surface.metallic));
    }
    let glow = select(emission + lit.color * (1.0 - material.lit), vec3f(0.0), IS_WIRE);
    return SurfaceTargets(
        pack_surface(surface),
        vec4f(glow, 0.0),
        select(vec4u(0u), pack_layers(layers), HAS_LAYERS),
        //opengl depth_at(view.clip_from_eye, position),
    );
}

@fragment
fn plain_fragment(in: Plain, @builtin(front_facing) front: bool) -> SurfaceTargets {
    let surface = plain_surface(material.color.rgb, in.position, in.normal, front);
    return finish(surface, plain_layers(surface.normal, length(in.normal)), material.emission, in.position);
}

fn painted_layers(in: Painted, front: bool) -> Layers {
    let coat_normal = bumped(COAT_NORMAL, coat_normal_map, coat_normal_sampler, material.coat_normal_scale, in);
    var layers = plain_layers(normalize_or(select(-coat_normal, coat_normal, front), vec3f(0.0, 1.0, 0.0)), length(in.normal));
    layers.f0 *= read_map(SPECULAR_COLOR, specular_color_map, specular_color_sampler, in).rgb;
    layers.coat *= read_map(COAT, coat_map, coat_sampler, in).r;
    layers.coat_roughness *= read_map(COAT_ROUGHNESS, coat_roughness_map, coat_roughness_sampler, in).g;
    layers.sheen *= read_map(SHEEN, sheen_map, sheen_sampler, in).rgb;
    layers.sheen_roughness *= read_map(SHEEN_ROUGHNESS, sheen_roughness_map, sheen_roughness_sampler, in).a;
    layers.transmission *= read_map(TRANSMISSION, transmission_map, transmission_sampler, in).r;
    layers.thickness *= read_map(THICKNESS, thickness_map, thickness_sampler, in).g;
    if IS_LIQUID {
        layers.sheen = exp(-material.absorption);
        layers.thickness = -1.0;
    }
    return layers;
}

// Waves of deep water, from 4 m long down to 10 cm, each with the same slope. Those under a few pixels long fade out.
fn wavelets(place: vec2f) -> vec3f {
    let footprint = max(length(dpdx(place)), length(dpdy(place)));
    var slope = vec2f(0.0);
    var wave = vec2f(1.5, 0.3);
    var drift = 0.0;
    for (var index = 0; index < 10; index++) {
        let number = length(wave);
        // Each rides on those before it, which breaks up the pattern.
        let phase = dot(wave, place) - sqrt(9.81 * number) * material.wavelets.y * 0.6 + drift;
        slope += wave / number * cos(phase) * saturate(1.5 - number * footprint * 0.5);
        drift = 0.6 * drift + 1.4 * sin(phase);
        wave = mat2x2f(-0.737, 0.675, -0.675, -0.737) * wave * 1.5;
    }
    return vec3f(slope.x, 0.0, slope.y) * material.wavelets.x * 0.45;
}

@fragment
fn painted_fragment(in: Painted, @builtin(front_facing) front: bool) -> SurfaceTargets {
    let color = painted_color(in);
    var normal = painted_normal(in);
    if IS_LIQUID {
        normal += wavelets(in.uv.zw);
    }
    var surface = plain_surface(color.rgb, in.position, normal, front);
    surface.is_ground = IS_LIQUID;
    let metal_rough = read_map(METAL_ROUGH, metal_rough_map, metal_rough_sampler, in);
    surface.roughness *= metal_rough.g;
    surface.metallic *= metal_rough.b;
    surface.specular *= read_map(SPECULAR, specular_map, specular_sampler, in).a;
    surface.occlusion = mix(1.0, read_map(OCCLUSION, occlusion_map, occlusion_sampler, in).r, material.occlusion_strength);
    let emission = material.emission * read_map(EMISSION, emission_map, emission_sampler, in).rgb;
    let layers = painted_layers(in, front);
    // Last, because derivatives are undefined after a discard.
    if CUTS_OUT && is_hole(color.a, view.choice + pixel_noise(in.clip.xy)) {
        discard;
    }
    return finish(surface, layers, emission, in.position);
}

@fragment
fn cut_out_fragment(in: Painted) {
    let clearness = material.clearness * read_map(TRANSMISSION, transmission_map, transmission_sampler, in).r;
    // The texel grid moves with each sample, so noise by texel would never average out.
    if is_hole(painted_color(in).a, view.shadow_choice) || IS_CLEAR && view.choice < clearness {
        discard;
    }
}
