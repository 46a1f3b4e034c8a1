// Convolves with neighbouring taps. A workgroup caches a stretch of WIDTH lanes, and each thread makes
// OUTPUTS neighbouring outputs, so one load feeds that many products. OUTPUTS is odd, which puts
// neighbouring threads on different banks of the cache.

const SEGMENTS = THREADS / WIDTH;
const STRETCH = SEGMENTS * OUTPUTS;

var<workgroup> cache: array<Real, (STRETCH + BLOCK) * WIDTH + THREADS>;
var<workgroup> weights: array<Real, BLOCK>;

// The thread's last OUTPUTS inputs, and its sums over the current block of taps.
var<private> ring: array<Real, OUTPUTS>;
var<private> sums: array<Real, OUTPUTS>;

// Adds `count` taps from `tap` on. Padding the last few with zeros instead would spread NaN too far.
fn add_taps(own: i32, tap: i32, count: i32) {
    let next = own + (tap + OUTPUTS - 1) * WIDTH;
    for (var step = 0; step < OUTPUTS; step++) {
        if step < count {
            ring[(step + OUTPUTS - 1) % OUTPUTS] = cache[next + step * WIDTH];
            let weight = weights[tap + step];
            for (var i = 0; i < OUTPUTS; i++) {
                sums[i] = fma(ring[(step + i) % OUTPUTS], weight, sums[i]);
            }
        }
    }
}

@compute @workgroup_size(SEGMENTS * WIDTH)
fn convolve(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let number = group_number(group);
    let stretch = quotient(number, p.lane_groups);
    let line = quotient(stretch, p.stretches);
    if line >= p.lines {
        return;
    }
    let segment = i32(local / WIDTH);
    let column = i32(local % WIDTH);
    let wanted_lane = (number - stretch * p.lane_groups) * WIDTH + column;
    let lane = min(wanted_lane, p.lanes - 1);
    let first = (stretch - line * p.stretches) * STRETCH;
    let outputs = min(STRETCH, p.outputs - first);
    let own = segment * OUTPUTS * WIDTH + column;

    var totals = array<Real, OUTPUTS>();
    // A long kernel takes several dispatches, each going on from the sums so far.
    if p.first_tap > 0 {
        for (var i = 0; i < OUTPUTS; i++) {
            totals[i] = output[place(line, first + min(segment * OUTPUTS + i, outputs - 1), lane)];
        }
    }
    for (var block = p.first_tap; block < p.end_tap; block += BLOCK) {
        let taps = min(BLOCK, p.end_tap - block);
        let last_row = outputs + taps - 2;
        for (var i = 0; i <= OUTPUTS; i++) {
            let position = position_of(first + block + min(segment + i * SEGMENTS, last_row));
            cache[i32(local) + i * SEGMENTS * WIDTH] = read(line, position, lane);
        }
        for (var row = segment + STRETCH + SEGMENTS; row <= last_row; row += SEGMENTS) {
            cache[row * WIDTH + column] = read(line, position_of(first + block + row), lane);
        }
        if i32(local) < taps {
            weights[local] = reals[p.weights + block + i32(local)];
        }
        workgroupBarrier();

        if segment * OUTPUTS < outputs {
            sums = array<Real, OUTPUTS>();
            for (var i = 0; i < OUTPUTS - 1; i++) {
                ring[i] = cache[own + i * WIDTH];
            }
            var tap = 0;
            for (; tap + OUTPUTS <= taps; tap += OUTPUTS) {
                add_taps(own, tap, OUTPUTS);
            }
            add_taps(own, tap, taps - tap);
            for (var i = 0; i < OUTPUTS; i++) {
                totals[i] += sums[i];
            }
        }
        workgroupBarrier();
    }

    // Going back through the cache lets neighbouring threads write neighbouring elements.
    for (var i = 0; i < OUTPUTS; i++) {
        cache[own + i * WIDTH] = totals[i];
    }
    workgroupBarrier();
    for (var i = 0; i < OUTPUTS; i++) {
        let row = segment + i * SEGMENTS;
        if row < outputs && lane == wanted_lane {
            output[place(line, first + row, lane)] = cache[row * WIDTH + column];
        }
    }
}
