// The terrain colour pass: bakes one tile's colour map, once. The palettes' numbers were chosen by eye.
//import common

const MARS = 1u;
const ALTITUDE = 2u;

// What the colour map's alpha is on a sea, as in terrain.wgsl.
const SEA_ALPHA = 0.6;
const SEA_COLOR = vec3f(0.004, 0.018, 0.045);

struct Palette {
    // With no palette, it is the colour of ground that no image covers.
    dust: vec3f,
    // One of the above, or 0.
    kind: u32,
    rock: vec3f,
    slope_weight: f32,
    // Each is 1 or 0: whether the image shades the palette, and whether it is shown as it is.
    image_shades: f32,
    image_shows: f32,
}

@group(0) @binding(0) var<uniform> palette: Palette;
// These three are `Texels` in src/terrain/texels.rs. One that a tile lacks is a single clear texel.
@group(0) @binding(1) var ground_texels: texture_2d<f32>;
@group(0) @binding(2) var image_texels: texture_2d<f32>;
@group(0) @binding(3) var overlay_texels: texture_2d<f32>;
// In sRGB, with alpha 0 where there is no ground.
@group(0) @binding(4) var colors: texture_storage_2d<rgba8unorm, write>;

// Dust settles on what is level and makes it bright. Slopes and dark ground show the rock.
fn mars(grey: f32, slope: f32) -> vec3f {
    let rockiness = saturate(palette.slope_weight * sqrt(slope) + 0.2 - grey);
    // Scaling a colour scales its HSV value, and leaves its hue and saturation.
    return mix(palette.dust, palette.rock, rockiness) * grey;
}

// `height` runs from 0 to 1 over the land. The grain frays each border.
fn altitude(height: f32, slope: f32, grain: f32) -> vec3f {
    const SHORE = vec3f(0.36, 0.3, 0.19);
    const MEADOW = vec3f(0.105, 0.15, 0.04);
    const FOREST = vec3f(0.04, 0.075, 0.028);
    const SCREE = vec3f(0.17, 0.145, 0.085);
    const DARK_ROCK = vec3f(0.13, 0.12, 0.115);
    const PALE_ROCK = vec3f(0.23, 0.195, 0.16);
    const SNOW = vec3f(0.85, 0.87, 0.9);

    let up = height + grain * 0.05;
    let steep = slope + grain * 0.4;
    var color = mix(SHORE, MEADOW, smoothstep(0.005, 0.035, up));
    color = mix(color, FOREST, smoothstep(0.08, 0.3, up + steep * 0.15));
    color = mix(color, SCREE, smoothstep(0.35, 0.55, up));
    let strata = 0.5 + 0.12 * (sin(up * 130.0 + slope * 4.0) + sin(up * 47.0)) + grain;
    color = mix(color, mix(DARK_ROCK, PALE_ROCK, strata), smoothstep(0.75, 1.05, steep + up * 0.4));
    let above_snow_line = smoothstep(0.46, 0.52, up - (steep - 0.5) * 0.12);
    let sheds_snow = smoothstep(0.95, 1.2, steep - (up - 0.5) * 1.1);
    return mix(color * (1.0 + grain), SNOW, above_snow_line * (1.0 - sheds_snow));
}

@compute @workgroup_size(8, 8)
fn color_tile(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= textureDimensions(colors)) {
        return;
    }
    let ground = textureLoad(ground_texels, id.xy, 0);
    let slope = ground.x;
    let sea = ground.w;
    let grain = max(ground.y, -0.8) * (1.0 - sea);
    // Negative where there is no ground.
    let height = ground.z;
    let image = textureLoad(image_texels, min(id.xy, textureDimensions(image_texels) - 1u), 0);
    let overlay = textureLoad(overlay_texels, min(id.xy, textureDimensions(overlay_texels) - 1u), 0);
    let grey = mix(0.5, image.g, palette.image_shades);
    var color = palette.dust * (1.0 + grain);
    // Given a branch on a uniform, Mesa 22's lavapipe compiles the shader again for each tile, and keeps every copy.
    color = select(color, mars(grey, slope) * (1.0 + grain), palette.kind == MARS);
    color = select(color, altitude(max(height, 0.0), slope, grain) * 2.0 * grey, palette.kind == ALTITUDE);
    color = mix(color, SEA_COLOR, sea);
    color = mix(color, linear_from_srgb(image.rgb) * (1.0 + grain), image.a * palette.image_shows);
    color = overlay.rgb + saturate(color) * (1.0 - overlay.a);
    textureStore(colors, id.xy, vec4f(srgb_from_linear(color), select(mix(1.0, SEA_ALPHA, sea), 0.0, height < 0.0)));
}
