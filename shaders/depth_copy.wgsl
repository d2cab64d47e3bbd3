// The depth copy pass: copies depth into a texture of plain floats, which every back end can read back.

@group(0) @binding(0) var depths: texture_2d<f32>;
@group(0) @binding(1) var copy: texture_storage_2d<r32float, write>;

@compute @workgroup_size(8, 8)
fn copy_depth(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < textureDimensions(copy)) {
        textureStore(copy, id.xy, textureLoad(depths, id.xy, 0));
    }
}
