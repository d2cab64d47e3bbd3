// Finds a surface's indirect light on a sheet of points, which src/render/sheets.rs makes once a frame.
//import surface

struct Sheet {
    // To a place on the sheet in x / w and y / w, and to the depth that it stores in z.
    sheet_from_eye: mat4x4f,
    // The last texel, and this sample's nudge, which smooths the texels' edges.
    last_and_nudge: vec4f,
    // A texel's side is x + y × depth metres. Its light is to be multiplied by z. The rows of clear surfaces start at w.
    scales: vec4f,
}

@group(1) @binding(10) var sheet_texels: texture_2d<u32>;

// For matt and for glossy reflection: a share of the open sky's light in w, and a radiance besides.
struct Indirect {
    matt: vec4f,
    glossy: vec4f,
    // Bit 0 for the first sun, and the next bits for the first lamps, where rays found them hidden.
    hidden: u32,
}

fn unpack_shared_exponent(bits: u32) -> vec3f {
    return vec3f(vec3u(bits, bits >> 9u, bits >> 18u) & vec3u(511u)) * bitcast<f32>(((bits >> 27u) + 88u) << 23u);
}

// The sheet shows the middle of the shutter, through the middle of the lens. Where it shows another surface than this
// sample does, a spiral of texels is searched for the right one.
fn indirect_light(sheet: Sheet, position: vec3f, face_normal: vec3f, toward_eye: vec3f, is_clear: bool) -> Indirect {
    let projected = sheet.sheet_from_eye * vec4f(position, 1.0);
    let place = projected.xy / max(projected.w, 1e-9) + sheet.last_and_nudge.zw;
    let depth = max(projected.z, 1e-6);
    // In the octaves that depth is stored in.
    let stored = log2(depth);
    let slack = 1.5 * (sheet.scales.x / depth + sheet.scales.y) / max(dot(face_normal, toward_eye), 0.05);
    let first_row = vec2i(0, select(0, i32(sheet.scales.w), is_clear));
    var best = vec4u(0u);
    var least = 1e30;
    var offset = vec2f(0.0);
    var arm = vec2f(0.8, 0.0);
    for (var tap = 0; tap < 16 && least > 1.0; tap++) {
        let texel = textureLoad(sheet_texels, vec2i(clamp(place + offset, vec2f(0.0), sheet.last_and_nudge.xy)) + first_row, 0);
        let apart = abs(f32(texel.z & 0xffffu) / 2048.0 - 10.0 - stored) / (slack * (2.0 + length(offset)) + 0.003);
        let turned = 1.0 - dot(direction_from_octahedral(unpack4x8snorm(texel.z).zw), face_normal);
        let unlike = (apart + 4.0 * turned) * select(1.0, 1.0 + 0.1 * f32(tap), apart > 1.0);
        best = select(best, texel, unlike < least);
        least = min(least, unlike);
        offset = arm;
        arm = mat2x2f(-0.737, 0.675, -0.675, -0.737) * arm * 1.24;
    }
    let skies = vec2f(vec2u(best.w, best.w >> 12u) & vec2u(4095u)) / 4095.0;
    return Indirect(
        vec4f(unpack_shared_exponent(best.x) * sheet.scales.z, skies.x * skies.x),
        vec4f(unpack_shared_exponent(best.y) * sheet.scales.z, skies.y * skies.y),
        select(0u, best.w >> 24u, least <= 1.0),
    );
}
