// Which of a surface's lobes rays follow in every sample: `Lobes` in src/trace/scatter.rs.
//import features
//import surface

const BASE = 1u;
const COAT = 2u;
const TRANSMISSION = 4u;
const NORMALISED = 8u;
const INSIDE = 16u;
const BLURRED = 32u;

// As in src/trace/surface.rs. A rougher reflection is gathered once for many samples. A metal shows nothing but its
// reflection, which must be right on every small part.
fn max_smooth_roughness(metallic: f32) -> f32 {
    return 0.12 + 0.4 * metallic;
}

fn has_lobe(lobes: u32, lobe: u32) -> bool {
    return (lobes & lobe) != 0u;
}

fn traced_lobes(surface: Surface, layers: Layers) -> u32 {
    let is_smooth = surface.roughness <= max_smooth_roughness(surface.metallic) && surface.metallic + surface.specular > 0.0;
    let is_traced_glass = layers.transmission > 0.0 && (layers.thickness > 0.0 || (TRACES_THIN_WALLS && !is_liquid(layers)));
    let lobes = BASE * u32(is_smooth) + COAT * u32(layers.coat > 0.0) + TRANSMISSION * u32(is_traced_glass);
    return select(0u, lobes, TRACES_SMOOTH_LOBES);
}
