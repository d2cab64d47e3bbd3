// The lighting pass: adds one light group's light on a view's surfaces, sky, shards, droplets and particles to the frame.
//import fog
//import refraction
//import liquid
//import lobes
//import glass
//import droplets
//import particles

// Metres of fog before the sky.
const SKY_DISTANCE = 1e5;

// Metres. Between these distances, ground on a planet changes from the light around the camera to its own sky's.
const NEAR_GROUND = 2e4;
const FAR_GROUND = 6e4;

// Metres of haze that show the clouds' shadows, and that lie under them at most.
const SHAFT_DISTANCE = 2e4;
const HORIZON_DISTANCE = 3e5;
// Some of the light in haze has scattered before, and comes from all around.
const SHAFT_CONTRAST = 0.96;

// Stars fade out before air that has this many nits for each lux of the sun.
const STARS_OUTSHONE = 0.004;

// For each share that a leaf reflects of its brightest colour.
const LEAF_TRANSMISSION = 1.2;

// Of a shard's faces, which are not quite flat. It sets how often they glint.
const SHARD_ROUGHNESS = 0.16;
// Light that has run along inside a pane leaves by its edge, with the green of the iron in the glass.
const EDGE_COLOR = vec3f(0.66, 0.92, 0.88);

// Carries light to the camera, through glass and fog and by way of any mirrors.
fn to_camera(light: vec3f, coverage: f32, segment: Segment, pixel: vec2f) -> vec4f {
    if IS_BACKGROUND {
        let depth = view_depth(segment.start + segment.ray * segment.length);
        return vec4f(light, select(0.0, depth, IS_FIRST_GROUP));
    }
    var radiance = light * transmittance_at(pixel) * fog_transmittance(segment);
    if IS_SUBMERGED {
        radiance = through_lake(radiance, segment);
    }
    if HAS_FOG {
        radiance += fog_in_scattering(segment, pixel);
    }
    if IS_REFLECTED {
        let mask = reflection_mask_at(pixel);
        // Outside the mask, the radiance may not even be a number.
        return vec4f(select(vec3f(0.0), radiance * mask, mask > vec3f(0.0)), 0.0);
    }
    return vec4f(radiance, select(0.0, coverage, IS_FIRST_GROUP));
}

// With no rays, the whole sky lights every surface, less what its occlusion map takes.
fn shade_with_sky(surface: Surface, brdf: Brdf) -> vec3f {
    var diffuse = vec3f(1.0);
    var specular = vec3f(1.0);
    var coat = vec3f(1.0);
    if HAS_PANORAMA {
        diffuse = sky_diffuse(lighting.sky, brdf.specular.normal);
        specular = sky_specular(lighting.sky, brdf.specular, brdf.toward_eye);
        if HAS_LAYERS {
            coat = sky_specular(lighting.sky, brdf.coat, brdf.toward_eye);
        }
    }
    let reflected = (brdf.diffuse_albedo + brdf.sheen_albedo) * diffuse + brdf.specular.albedo * specular + brdf.coat.albedo * coat;
    return reflected * lighting.sky.light_tint * surface.occlusion;
}

// Rays add the light of the `traced` lobes later.
fn shade_with_indirect(indirect: Indirect, brdf: Brdf, traced: u32) -> vec3f {
    let glossy_albedo = brdf.specular.albedo * f32(!has_lobe(traced, BASE)) + brdf.coat.albedo * f32(!has_lobe(traced, COAT));
    return (brdf.diffuse_albedo + brdf.sheen_albedo) * indirect.diffuse + glossy_albedo * indirect.specular;
}

// Under a setting sun, bumps too small for a terrain's mesh shadow one another, so none can catch more than about three
// times the light of the slope that it is on. A higher sun has no such limit, which would show the facets at each
// shadow's edge.
fn bump_shadowing(surface: Surface, position: vec3f) -> f32 {
    var up = UP;
    if HAS_PLANET {
        up = vertical_at(lighting.planet, position).up;
    }
    let limit = 3.0 * max(dot(surface.face_normal, lighting.toward_sun), dot(up, lighting.toward_sun)) + 0.05;
    let n_dot_l = max(dot(surface.normal, lighting.toward_sun), 1e-3);
    return select(1.0, saturate(limit / n_dot_l), surface.is_ground);
}

// What regolith reflects, over what a matt surface would: McEwen's (1991) lunar-Lambert law, which leaves a full moon
// with no dark limb, and a surge where its grains hide their own shadows (Hapke, 1986).
fn regolith_gain(surface: Surface, toward_eye: vec3f) -> f32 {
    let incidence = max(dot(surface.normal, lighting.toward_sun), 0.0);
    let emergence = max(dot(surface.normal, toward_eye), 0.05);
    let half_phase_tangent = distance(toward_eye, lighting.toward_sun) / max(length(toward_eye + lighting.toward_sun), 1e-3);
    let lunar_share = 1.0 / (1.0 + 2.0 * half_phase_tangent);
    let surge = 0.8 + 0.5 / (1.0 + half_phase_tangent / 0.07);
    return select(1.0, mix(1.0, 2.0 / (incidence + emergence), lunar_share) * surge, surface.is_ground);
}

// The radiance for each lux of the sun behind a translucent surface. What passes is more saturated than what it reflects.
fn through_leaf(surface: Surface) -> vec3f {
    let transmittance = surface.color * surface.color / max(max_component(surface.color), 1e-4);
    let cosine = max(-dot(surface.normal, lighting.toward_sun), 0.0);
    return min(transmittance * LEAF_TRANSMISSION, 1.0 - surface.color) * cosine / PI * f32(surface.is_translucent);
}

// Rays and the sky's panorama know only the light near the camera. `near` is what they give.
fn shade_with_own_sky(near: vec3f, surface: Surface, brdf: Brdf, position: vec3f) -> vec3f {
    let point = vertical_at(lighting.planet, position);
    let open_sky = 0.5 + 0.5 * dot(surface.normal, point.up);
    let far = (brdf.diffuse_albedo * open_sky + brdf.specular.albedo) * skylight_at(lighting.planet, point);
    return select(near, mix(near, far, smoothstep(NEAR_GROUND, FAR_GROUND, length(position))), surface.is_ground);
}

fn transmitted_light(surface: Surface, layers: Layers, hit: CameraHit, pixel: vec2f) -> vec3f {
    let solid_exit = hit.position + refract(hit.ray, surface.normal, 1.0 / layers.ior) * layers.thickness;
    let exit = select(solid_exit, liquid_exit(surface, hit, pixel), is_liquid(layers));
    return refracted_light(surface, layers, hit.position, exit, pixel);
}

// Far land fades into the very colour of the sky behind it.
fn air_before_point(position: vec3f, ray: vec3f) -> AerialPerspective {
    if HAS_PLANET {
        let air = air_before(lighting.planet, position);
        return AerialPerspective(air.transmittance, air.radiance * f32(IS_FIRST_GROUP));
    }
    if !HAS_ATMOSPHERE {
        return AerialPerspective(vec3f(1.0), vec3f(0.0));
    }
    let transmittance = haze_transmittance(lighting.atmosphere, position);
    if !IS_FIRST_GROUP {
        return AerialPerspective(transmittance, vec3f(0.0));
    }
    return AerialPerspective(transmittance, sky_backdrop(lighting.sky, ray) * lighting.sky.backdrop_tint * (1.0 - transmittance));
}

// The share of the air along a ray that is in the clouds' shade, from two points of it. The rest shows as shafts.
fn shaded_share(ray: vec3f, reach: f32, pixel: vec2f) -> f32 {
    let random = fract(pixel_noise(pixel) + lighting.clouds.dither);
    let near = ray * min(reach, SHAFT_DISTANCE) / 2.0;
    return SHAFT_CONTRAST * (1.0 - (past_clouds(near * random) + past_clouds(near * (1.0 + random))) / 2.0);
}

// What that shade adds to the light of some air. Air in it has only the light that comes from all around.
fn shaft_correction(air: AerialPerspective, share: f32) -> vec3f {
    return (min(lighting.clouds.shade * (1.0 - air.transmittance), air.radiance * 1.5) - air.radiance) * share;
}

// Puts a cloud in front of some light, which the air has dimmed and added to already.
fn behind_cloud(light: vec3f, cloud: Cloud, ray: vec3f, shaded: f32) -> vec3f {
    if !IS_FIRST_GROUP {
        return light * (1.0 - cloud.opacity);
    }
    let air = air_before_point(ray * max(cloud.distance, 1e-3), ray);
    return mix(light, cloud.radiance * air.transmittance + air.radiance + shaft_correction(air, shaded), cloud.opacity);
}

fn through_air(light: vec3f, hit: CameraHit, pixel: vec2f) -> vec3f {
    let air = air_before_point(hit.position, hit.ray);
    let hazed = light * air.transmittance + air.radiance;
    if !HAS_CLOUDS {
        return hazed;
    }
    let reach = length(hit.position);
    let shaded = shaded_share(hit.ray, reach, pixel);
    return behind_cloud(hazed + shaft_correction(air, shaded), cloud_along(lighting.clouds, hit.ray, reach), hit.ray, shaded);
}

fn clouded_backdrop(ray: vec3f, pixel: vec2f) -> vec3f {
    let clear = backdrop_along(ray);
    if !HAS_CLOUDS || !IS_FIRST_GROUP || HIDES_SKY || SHOWS_NORMALS {
        return clear;
    }
    var below_base = lighting.clouds.base;
    var rise = ray.y;
    if HAS_PLANET {
        below_base -= lighting.planet.height * 1000.0;
        rise = dot(ray, lighting.planet.up);
    }
    let to_base = clamp(below_base / max(rise, 1e-4), 1e-3, HORIZON_DISTANCE);
    let shaded = shaded_share(ray, to_base, pixel);
    let shafted = max(clear + shaft_correction(air_before_point(ray * to_base, ray), shaded), vec3f(0.0));
    return behind_cloud(shafted, cloud_along(lighting.clouds, ray, 1e12), ray, shaded);
}

fn planet_backdrop(toward: vec3f) -> vec3f {
    let planet = lighting.planet;
    let ray = air_ray(planet, toward);
    let air = air_backdrop(planet, ray);
    let darkness = 1.0 - smoothstep(0.0, STARS_OUTSHONE, luminance(air) * planet.scale / max(luminance(planet.tint), TINY));
    let beyond = sun_disc(lighting.atmosphere, toward) + starlight(lighting.atmosphere, toward) * darkness;
    return air + select(beyond * air_along(planet, ray, 1e9).transmittance, vec3f(0.0), ray.meets_ground);
}

fn backdrop_along(ray: vec3f) -> vec3f {
    var radiance = vec3f(0.0);
    if IS_FIRST_GROUP && !HIDES_SKY && !SHOWS_NORMALS {
        if HAS_PLANET {
            return planet_backdrop(ray);
        }
        radiance = lighting.sky.backdrop_tint;
        if HAS_BACKDROP {
            radiance *= sky_backdrop(lighting.sky, ray);
        }
        if HAS_ATMOSPHERE {
            radiance += sun_and_stars(lighting.atmosphere, ray);
        }
    }
    return radiance;
}

fn brdf_at(surface: Surface, layers: Layers, hit: CameraHit, pixel: vec2f) -> Brdf {
    if HAS_LIQUID && is_liquid(layers) {
        return prepare_liquid_brdf(surface, layers, hit, pixel);
    }
    return prepare_brdf(surface, layers, -hit.ray);
}

@fragment
fn surface_fragment(@builtin(position) clip: vec4f) -> @location(0) vec4f {
    let pixel = clip.xy;
    let surface = surface_at(pixel);
    if SHOWS_NORMALS {
        return vec4f(linear_from_srgb(surface.normal * 0.5 + 0.5), 1.0) * f32(IS_FIRST_GROUP && !IS_REFLECTED);
    }
    let hit = camera_hit(pixel);
    let layers = layers_at(pixel);
    var brdf = brdf_at(surface, layers, hit, pixel);
    // The lake's planar reflection takes the sky's place.
    brdf.specular.albedo *= f32(!is_on_lake(layers, hit.position));

    var indirect = NO_INDIRECT;
    if HAS_INDIRECT {
        indirect = indirect_light(lighting.indirect, hit.position, surface.face_normal, brdf.toward_eye, layers.is_transmissive, pixel);
    }
    let point = ShadingPoint(hit.position, surface.face_normal, brdf, vec3f(0.0), pixel);
    var radiance = shade_with_lamps(point, indirect.occluded_lights) * indirect.tint;
    if IS_FIRST_GROUP {
        let traced = traced_lobes(surface, layers);
        var ambient: vec3f;
        if HAS_INDIRECT {
            ambient = shade_with_indirect(indirect, brdf, traced);
        } else {
            ambient = shade_with_sky(surface, brdf);
        }
        if HAS_PLANET {
            ambient = shade_with_own_sky(ambient, surface, brdf, hit.position);
        }
        radiance += ambient;
        if HAS_EMISSION {
            radiance += textureLoad(gbuffer_emission, vec2i(pixel), 0).rgb * brdf.coat_transmittance;
        }
        if HAS_TRANSMISSION && layers.transmission > 0.0 && !has_lobe(traced, TRANSMISSION) {
            radiance += brdf.transmission_albedo * transmitted_light(surface, layers, hit, pixel);
        }
    }
    if HAS_SUN {
        let is_unoccluded = (indirect.occluded_lights & 1u) == 0u;
        var sunlit = surface;
        if HAS_LEAVES {
            // Its shadow is looked up on the side that the sun is on.
            let is_backlit = surface.is_translucent && dot(surface.face_normal, lighting.toward_sun) < 0.0;
            sunlit.face_normal *= select(1.0, -1.0, is_backlit);
        }
        var lux = sun_illuminance(hit.position, sunlit, pixel) * bump_shadowing(surface, hit.position) * f32(is_unoccluded);
        if HAS_CAUSTICS {
            lux *= caustics(hit.position);
        }
        if HAS_REGOLITH {
            lux *= regolith_gain(surface, brdf.toward_eye);
        }
        radiance += evaluate_brdf(brdf, lighting.toward_sun, lighting.sun_highlight_alpha) * lux * indirect.tint;
        if HAS_LEAVES {
            radiance += through_leaf(surface) * lux * indirect.tint;
        }
    }
    radiance = through_air(radiance, hit, pixel);
    var coverage = 1.0;
    if HAS_CATCHER && surface.occlusion == 0.0 {
        radiance = backdrop_along(hit.ray) * indirect.caught;
        coverage = select(1.0, saturate(1.0 - dot(indirect.caught, vec3f(1.0 / 3.0))), HIDES_SKY);
    }
    return to_camera(radiance, coverage, segment_to(hit.position, hit.ray), pixel);
}

@fragment
fn sky_fragment(@builtin(position) clip: vec4f) -> @location(0) vec4f {
    let pixel = clip.xy;
    let ray = camera_ray((lighting.eye_from_pixel * vec4f(pixel, 0.0, 1.0)).xyz);
    let near = lighting.eye_from_pixel * vec4f(pixel, 1.0, 1.0);
    var segment = Segment(near.xyz / near.w, ray, SKY_DISTANCE);
    if IS_REFLECTED {
        segment.start -= ray * height_above_mirror(segment.start) / rise_from_mirror(ray);
    }
    let covered = 1.0 - dot(transmittance_at(pixel), vec3f(1.0 / 3.0)) * fog_transmittance(segment);
    return to_camera(clouded_backdrop(ray, pixel), select(1.0, covered, HIDES_SKY), segment, pixel);
}

fn shard_probe(probe: f32, direction: vec3f) -> vec3f {
    let size = vec2f(textureDimensions(probes));
    let texel = octahedral_texel(direction, size.x) + vec2f(0.0, probe * size.x);
    return textureSampleLevel(probes, bilinear, texel / size, 0.0).rgb * lighting.probe_scale;
}

// It lies on no surface that a shadow map holds, so it needs no shadow bias.
fn black_surface(normal: vec3f, roughness: f32, specular: f32) -> Surface {
    var surface = point_in_air();
    surface.normal = normal;
    surface.roughness = roughness;
    surface.specular = specular;
    return surface;
}

// A loose shard's own reflection, and the light in the edges of glass. The edges' factors are matched by eye.
@fragment
fn shard_fragment(in: Pane) -> PaneOutput {
    let pixel = in.clip.xy;
    let ray = camera_ray(in.position);
    // Both faces reflect, which doubles f0 but cannot raise f90.
    let surface = black_surface(in.normal, SHARD_ROUGHNESS, 2.0);
    var brdf = prepare_brdf(surface, NO_LAYERS, -ray);
    let highlight = max(in.loose, in.edge);
    brdf.specular.f0 *= highlight;
    brdf.specular.f90 *= highlight / 2.0;
    let edge = EDGE_COLOR * in.tint * EDGE_OPACITY * in.edge;
    let isotropic = edge * 0.15 / PI;

    var radiance = shade_with_lamps(ShadingPoint(in.position, vec3f(0.0), brdf, isotropic, pixel), 0u);
    if IS_FIRST_GROUP {
        let reflected = shard_probe(in.probe, reflect(ray, in.normal));
        radiance += reflected * (slab_reflectance(pane_cosine(in)) * in.loose + 0.6 * edge) + 0.5 * edge * ambient_light();
    }
    if HAS_SUN {
        // Light that comes in by one edge leaves by the one across from it, so an edge is bright only at some angles.
        let piped = edge * pow(abs(dot(in.normal, lighting.toward_sun)), 12.0) * 0.8 / PI;
        let per_lux = evaluate_brdf(brdf, lighting.toward_sun, lighting.sun_highlight_alpha) + isotropic + piped;
        radiance += per_lux * sun_illuminance(in.position, surface, pixel);
    }
    let fog = fog_transmittance(segment_to(in.position, ray));
    return pane_output(in, vec4f(radiance * pane_coverage(in) * fog * reflection_mask_at(pixel), 0.0));
}

// The factors are matched by eye.
@fragment
fn droplet_fragment(in: Droplet) -> DropletOutput {
    let pixel = in.clip.xy;
    let ray = camera_ray(in.position);
    let thickness = droplet_thickness(in);
    let brdf = prepare_brdf(black_surface(-ray, 1.0, 0.0), NO_LAYERS, -ray);
    let isotropic = vec3f(0.35 / PI);

    var radiance = shade_with_lamps(ShadingPoint(in.position, vec3f(0.0), brdf, isotropic, pixel), 0u);
    if IS_FIRST_GROUP {
        // Its rim reflects more than its middle.
        radiance += ambient_light() * (1.5 - 0.5 * thickness);
    }
    if HAS_SUN {
        // A drop scatters most of its light onward, so it shines against the sun.
        let phase = 1.5 + 3.0 * pow(saturate(dot(ray, lighting.toward_sun)), 6.0);
        radiance += isotropic * phase * sun_illuminance(in.position, point_in_air(), pixel);
    }
    // All that covers this pixel hides 1 - T of it, and this droplet has its share of the optical depth, -ln T.
    let transmittance = clamp(transmittance_at(pixel).g, 1e-4, 0.999);
    let share = in.optical_depth * thickness * (1.0 - transmittance) / -log(transmittance);
    let fog = fog_transmittance(segment_to(in.position, ray));
    return droplet_output(in, vec4f(radiance * in.color * share * fog * reflection_mask_at(pixel), 0.0));
}

// Light that has scattered within smoke is stood in for by an even part, which its shadow dims less. That is matched by eye.
@vertex
fn sprite_vertex(@builtin(vertex_index) corner: u32, in: SpriteInstance) -> Sprite {
    let placed = sprite_corner(corner, in);
    let position = placed.position;
    let ray = camera_ray(position);
    let pixel = vec2f(0.0);
    let brdf = prepare_brdf(black_surface(-ray, 1.0, 0.0), NO_LAYERS, -ray);
    var light = shade_with_lamps(ShadingPoint(position, vec3f(0.0), brdf, vec3f(0.6 / PI), pixel), 0u);
    var optical_depth = 0.0;
    if HAS_SMOKE && IS_FIRST_GROUP {
        optical_depth = smoke_optical_depth(lighting.smoke_shadows, position);
    }
    if IS_FIRST_GROUP {
        light += ambient_light() * (0.7 + 0.5 / (1.0 + optical_depth));
    }
    if HAS_SUN {
        let phase = 0.11 + 0.3 * pow(saturate(dot(ray, lighting.toward_sun)), 6.0);
        let within = phase * exp(-optical_depth) + 0.14 / (1.0 + 0.6 * optical_depth);
        light += within * sun_illuminance_outside_smoke(position, point_in_air(), pixel);
    }
    let air = air_before_point(position, ray);
    let radiance = (light * in.color + in.emission * f32(IS_FIRST_GROUP)) * air.transmittance + air.radiance;
    var sprite = placed.sprite;
    sprite.radiance = radiance * fog_transmittance(segment_to(position, ray));
    return sprite;
}

@fragment
fn sprite_fragment(in: Sprite) -> SpriteOutput {
    return sprite_output(in, vec4f(in.radiance, 1.0) * sprite_opacity(in));
}

// Adds the sprites, which `background` holds.
@fragment
fn sprites_fragment(@builtin(position) clip: vec4f) -> @location(0) vec4f {
    let light = textureLoad(background, vec2i(clip.xy), 0).rgb;
    return vec4f(light * reflection_mask_at(clip.xy), 0.0);
}
