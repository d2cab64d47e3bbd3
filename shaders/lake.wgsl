// The lake pass. Unlike a mirror's, a lake's reflection is drawn into a picture of its own, so that ripples can shift it.
//import fog
//import liquid

// What is reflected is taken to lie this far past the water, as a share of the eye's distance before it.
const REFLECTED_DISTANCE = 0.6;

// How much of the reflection shows at each pixel, and then how many pixels the ripples shift it by.
@fragment
fn mask_fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let layers = layers_at(pixel.xy);
    let hit = camera_hit(pixel.xy);
    if !is_on_lake(layers, hit.position) {
        return vec4f(0.0);
    }
    let lobe = prepare_liquid_brdf(surface_at(pixel.xy), layers, hit, pixel.xy).specular;
    var weight = lobe.albedo.g * transmittance_at(pixel.xy).g * fog_transmittance(segment_to(hit.position, hit.ray));
    weight *= air_transmittance(hit.position).g;
    let reflected = reflect(hit.ray, lobe.normal);
    let into_mirror_image = vec3f(reflected.x, -abs(reflected.y), reflected.z);
    let seen = hit.position + into_mirror_image * REFLECTED_DISTANCE * length(hit.position);
    return vec4f(weight, project_to_background(seen) - pixel.xy, 0.0);
}

// `reflection_mask` holds what `mask_fragment` wrote, and `background` the reflection.
@fragment
fn composite_fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let mask = textureLoad(reflection_mask, vec2i(pixel.xy), 0);
    let weight = mask.x;
    let reflection = background_near(pixel.xy + mask.yz).rgb;
    return vec4f(select(vec3f(0.0), reflection * weight, weight > 0.0), 0.0);
}
