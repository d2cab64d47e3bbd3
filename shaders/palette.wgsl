// Colours one terrain tile, once.
//import common

struct Palette {
    dust: vec3f,
    // 0 shows the picture as it is, 1 is Mars and 2 is by altitude.
    kind: u32,
    rock: vec3f,
    slope_weight: f32,
    // 1 if there is a picture.
    pictured: f32,
}

// The two inputs are those of src/terrain/texels.rs.
@group(0) @binding(0) var<uniform> palette: Palette;
@group(0) @binding(1) var reliefs: texture_2d<f32>;
@group(0) @binding(2) var paints: texture_2d<f32>;
// In sRGB, with alpha 0 where there is no ground.
@group(0) @binding(3) var colors: texture_storage_2d<rgba8unorm, write>;

// Dust settles on what is level and makes it bright. Slopes and dark ground show the rock.
fn mars(grey: f32, slope: f32) -> vec3f {
    let blend = saturate(palette.slope_weight * sqrt(slope) + 0.2 - grey);
    // Scaling a colour scales its HSV value, and leaves its hue and saturation.
    return mix(palette.dust, palette.rock, blend) * grey;
}

// Shore, meadow, forest, scree and snow, with bare rock on whatever is steep. The grain frays each border.
fn altitude(height: f32, slope: f32, grain: f32) -> vec3f {
    let up = height + grain * 0.05;
    let steep = slope + grain * 0.4;
    var color = mix(vec3f(0.36, 0.3, 0.19), vec3f(0.105, 0.15, 0.04), smoothstep(0.005, 0.035, up));
    color = mix(color, vec3f(0.04, 0.075, 0.028), smoothstep(0.08, 0.3, up + steep * 0.15));
    color = mix(color, vec3f(0.17, 0.145, 0.085), smoothstep(0.35, 0.55, up));
    let strata = 0.5 + 0.12 * (sin(up * 130.0 + slope * 4.0) + sin(up * 47.0)) + grain;
    let rock = mix(vec3f(0.13, 0.12, 0.115), vec3f(0.23, 0.195, 0.16), strata);
    color = mix(color, rock, smoothstep(0.75, 1.05, steep + up * 0.4));
    let snow = smoothstep(0.46, 0.52, up - (steep - 0.5) * 0.12) * (1.0 - smoothstep(0.95, 1.2, steep - (up - 0.5) * 1.1));
    return mix(color * (1.0 + grain), vec3f(0.85, 0.87, 0.9), snow);
}

@compute @workgroup_size(8, 8)
fn color_tile(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= textureDimensions(colors)) {
        return;
    }
    let relief = textureLoad(reliefs, id.xy, 0);
    let paint = textureLoad(paints, id.xy, 0);
    let grey = mix(0.5, paint.g, palette.pictured);
    var color = linear_from_srgb(paint.rgb) * (1.0 + relief.w);
    // Given a branch on a uniform, Mesa 22's lavapipe compiles the shader again for each tile, and keeps every copy.
    color = select(color, mars(grey, length(relief.xy)) * (1.0 + relief.w), palette.kind == 1u);
    color = select(color, altitude(max(paint.w, 0.0), length(relief.xy), relief.w) * 2.0 * grey, palette.kind == 2u);
    textureStore(colors, id.xy, vec4f(srgb_from_linear(saturate(color)), select(1.0, 0.0, paint.w < 0.0)));
}
