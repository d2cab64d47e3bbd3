// A sum over a workgroup of 64 threads, in a fixed order.

var<workgroup> addends: array<vec4f, 64>;

// Every thread must call it. Only the first gets the sum.
fn workgroup_sum(thread: u32, value: vec4f) -> vec4f {
    addends[thread] = value;
    workgroupBarrier();
    var sum = vec4f(0.0);
    if thread == 0u {
        for (var index = 0u; index < 64u; index++) {
            sum += addends[index];
        }
    }
    workgroupBarrier();
    return sum;
}
