// The curves of src/develop/tonemap.rs, which names their sources. A matrix is written by rows, and multiplied from the left.
//import common

fn agx(light: vec3f) -> vec3f {
    const MIN_STOP = -12.47393;
    const STOPS = 16.5;
    const INSET = mat3x3f(0.842479, 0.0784336, 0.0792237, 0.0423282, 0.8784686, 0.0791661, 0.0423757, 0.0784336, 0.879143);
    const OUTSET = mat3x3f(1.196879, -0.0980209, -0.0990297, -0.0528969, 1.1519031, -0.0989612, -0.0529716, -0.0980435, 1.1510737);
    let x = saturate((log2(max(light * INSET, vec3f(1e-10))) - MIN_STOP) / STOPS);
    let signal = (((((15.5 * x - 40.14) * x + 31.96) * x - 6.868) * x + 0.4298) * x + 0.1191) * x - 0.00232;
    // `pow` is undefined at a base of 0.
    return pow(max(signal * OUTSET, vec3f(1e-10)), vec3f(2.2));
}

fn neutral(light: vec3f) -> vec3f {
    const F0 = 0.04;
    const KNEE = 0.8 - F0;
    const DESATURATION = 0.15;
    let darkest = min(light.r, min(light.g, light.b));
    let color = light - select(F0, darkest - darkest * darkest / (4.0 * F0), darkest < 2.0 * F0);
    let peak = max_component(color);
    if peak <= KNEE {
        return color;
    }
    let compressed_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let saturation = 1.0 / (DESATURATION * (peak - compressed_peak) + 1.0);
    return mix(vec3f(compressed_peak), color * compressed_peak / peak, saturation);
}

fn aces(light: vec3f) -> vec3f {
    const INPUT = mat3x3f(0.59719, 0.35458, 0.04823, 0.076, 0.90834, 0.01566, 0.0284, 0.13383, 0.83777);
    const OUTPUT = mat3x3f(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605, -0.00327, -0.07276, 1.07602);
    let ap1 = light * INPUT;
    let numerator = ap1 * (ap1 + 0.0245786) - 0.000090537;
    let denominator = ap1 * (0.983729 * ap1 + 0.432951) + 0.238081;
    return (numerator / denominator) * OUTPUT;
}

// `curve` is the number of a `ToneMap`.
fn tone_mapped(unlimited: vec3f, curve: u32) -> vec3f {
    let light = min(unlimited, vec3f(1e12));
    switch curve {
        case 0u: { return agx(light); }
        case 1u: { return neutral(light); }
        case 2u: { return aces(light); }
        default: { return light; }
    }
}
