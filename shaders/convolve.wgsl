// Convolves with neighbouring taps. A workgroup caches a stretch of up to MOST_LANES lanes, and each thread
// makes OUTPUTS neighbouring outputs, so one load feeds that many products. OUTPUTS is odd, which puts
// neighbouring threads on different banks of the cache.

var<workgroup> cache: array<Real, THREADS * OUTPUTS + BLOCK * MOST_LANES>;
var<workgroup> weights: array<Real, BLOCK>;

@compute @workgroup_size(THREADS)
fn convolve(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let number = group_number(group);
    let stretch = quotient(number, p.lane_groups);
    let line = quotient(stretch, p.stretches);
    if line >= p.lines {
        return;
    }
    let width = p.group_lanes;
    let segments = quotient(THREADS, width);
    let segment = quotient(i32(local), width);
    let column = i32(local) - segment * width;
    let lane = (number - stretch * p.lane_groups) * width + column;
    let first = (stretch - line * p.stretches) * segments * OUTPUTS;
    let outputs = select(0, min(segments * OUTPUTS, p.outputs - first), lane < p.lanes && segment < segments);
    let own = segment * OUTPUTS;

    var totals: array<Real, OUTPUTS>;
    for (var i = 0; i < OUTPUTS; i++) {
        if own + i < outputs {
            totals[i] = sum_so_far(line, first + own + i, lane);
        }
    }
    for (var block = p.first_tap; block < p.end_tap; block += BLOCK) {
        let taps = min(BLOCK, p.end_tap - block);
        for (var row = segment; row < outputs + taps - 1 && outputs > 0; row += segments) {
            cache[row * width + column] = read(line, first + block + row, lane);
        }
        if i32(local) < taps {
            weights[local] = reals[p.weights + block + i32(local)];
        }
        workgroupBarrier();

        if own < outputs {
            var sums = array<Real, OUTPUTS>();
            var ring: array<Real, OUTPUTS>;
            var next = own * width + column;
            for (var i = 0; i < OUTPUTS - 1; i++) {
                ring[i] = cache[next];
                next += width;
            }
            for (var tap = 0; tap < taps; tap += OUTPUTS) {
                for (var step = 0; step < OUTPUTS; step++) {
                    // Padding the kernel with zeros instead would spread NaN too far.
                    if tap + step < taps {
                        ring[(step + OUTPUTS - 1) % OUTPUTS] = cache[next];
                        next += width;
                        let weight = weights[tap + step];
                        for (var i = 0; i < OUTPUTS; i++) {
                            sums[i] = fma(ring[(step + i) % OUTPUTS], weight, sums[i]);
                        }
                    }
                }
            }
            for (var i = 0; i < OUTPUTS; i++) {
                totals[i] += sums[i];
            }
        }
        workgroupBarrier();
    }

    // Going back through the cache lets neighbouring threads write neighbouring elements.
    if own < outputs {
        for (var i = 0; i < OUTPUTS; i++) {
            cache[(own + i) * width + column] = totals[i];
        }
    }
    workgroupBarrier();
    for (var row = segment; row < outputs; row += segments) {
        output[place(line, first + row, lane)] = cache[row * width + column];
    }
}
