// The same weighted sum of shifted pixels everywhere.

@compute @workgroup_size(THREADS)
fn stencil(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let index = thread_number(group, local);
    if index >= p.count {
        return;
    }
    let own = locate(index).own;
    var total: Real = 0.0;
    for (var block = 0; block < p.taps; block += BLOCK) {
        var sum: Real = 0.0;
        for (var tap = block; tap < min(p.taps, block + BLOCK); tap++) {
            sum = fma(source[own + ints[p.shifts + tap]], reals[p.weights + tap], sum);
        }
        total += sum;
    }
    output[index] = total;
}
