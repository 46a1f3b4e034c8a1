// Convolves with neighbouring taps. A workgroup caches a stretch of WIDTH lanes, with the reach of
// CACHED_TAPS taps. Each thread makes OUTPUTS neighbouring outputs, so one load feeds that many products.
// OUTPUTS is odd, which puts neighbouring threads on different banks of the cache.

const GROUP_SIZE = SEGMENTS * WIDTH;
const STRETCH = SEGMENTS * OUTPUTS;
const WEIGHT_LOADS = (CACHED_TAPS + GROUP_SIZE - 1) / GROUP_SIZE;

// Up to four lanes are all that there are, so the stretch is one run.
const IS_ONE_RUN = WIDTH <= 4;
const RUNS = select(STRETCH, 1, IS_ONE_RUN);
const LONGEST_RUN = select(WIDTH, STRETCH * WIDTH, IS_ONE_RUN);
const CACHE_PITCH = WIDTH;

var<workgroup> cache: array<Real, LOADS * GROUP_SIZE>;
var<workgroup> weights: array<Real, CACHED_TAPS>;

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

// Without a loop, so that reads of the cache overlap the products before them.
fn add_block(own: i32, tap: i32) {
    const_assert SUM_BLOCK == 4 * OUTPUTS;
    add_taps(own, tap, OUTPUTS);
    add_taps(own, tap + OUTPUTS, OUTPUTS);
    add_taps(own, tap + 2 * OUTPUTS, OUTPUTS);
    add_taps(own, tap + 3 * OUTPUTS, OUTPUTS);
}

// Caches the indices `first..=last` of a line's extent. All of a thread's reads are in flight together.
fn fill_cache(local: i32, line: i32, lane: i32, first: i32, last: i32) {
    let own_first = first + quotient(local, WIDTH);
    var positions: array<i32, LOADS>;
    if is_inside(edges(), first) && is_inside(edges(), last) {
        for (var i = 0; i < LOADS; i++) {
            positions[i] = inside_position(edges(), min(own_first + i * SEGMENTS, last));
        }
    } else {
        for (var i = 0; i < LOADS; i++) {
            positions[i] = position_of(edges(), min(own_first + i * SEGMENTS, last));
        }
    }
    for (var i = 0; i < LOADS; i++) {
        cache[local + i * GROUP_SIZE] = read(line, positions[i], lane);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let number = group_number(group);
    let stretch = quotient(number, p.lane_groups);
    let line = quotient(stretch, p.stretches);
    let first = (stretch - line * p.stretches) * STRETCH;
    let first_lane = (number - stretch * p.lane_groups) * WIDTH;
    let outputs = min(STRETCH, p.outputs - first);

    let local = i32(thread);
    let segment = i32(thread / WIDTH);
    let column = i32(thread % WIDTH);
    let lane = min(first_lane + column, p.lanes - 1);
    let own = segment * OUTPUTS * WIDTH + column;

    var totals = array<Real, OUTPUTS>();
    if p.first_tap > 0 {
        for (var i = 0; i < OUTPUTS; i++) {
            totals[i] = sum_so_far(place(line, first + min(segment * OUTPUTS + i, outputs - 1), lane));
        }
    }
    for (var first_tap = p.first_tap; first_tap < p.end_tap; first_tap += CACHED_TAPS) {
        let taps = min(CACHED_TAPS, p.end_tap - first_tap);
        var own_weights: array<Real, WEIGHT_LOADS>;
        for (var i = 0; i < WEIGHT_LOADS; i++) {
            own_weights[i] = reals[p.weights + first_tap + min(local + i * GROUP_SIZE, taps - 1)];
        }
        fill_cache(local, line, lane, first + first_tap, first + first_tap + outputs + taps - 2);
        for (var i = 0; i < WEIGHT_LOADS; i++) {
            if local + i * GROUP_SIZE < taps {
                weights[local + i * GROUP_SIZE] = own_weights[i];
            }
        }
        workgroupBarrier();

        if segment * OUTPUTS < outputs {
            for (var i = 0; i < OUTPUTS - 1; i++) {
                ring[i] = cache[own + i * WIDTH];
            }
            for (var block = 0; block < taps; block += SUM_BLOCK) {
                let block_end = min(block + SUM_BLOCK, taps);
                sums = array<Real, OUTPUTS>();
                var tap = block;
                if block_end - block == SUM_BLOCK {
                    add_block(own, block);
                    tap = block_end;
                }
                for (; tap + OUTPUTS <= block_end; tap += OUTPUTS) {
                    add_taps(own, tap, OUTPUTS);
                }
                if tap < block_end {
                    add_taps(own, tap, block_end - tap);
                }
                for (var i = 0; i < OUTPUTS; i++) {
                    totals[i] += sums[i];
                }
            }
        }
        workgroupBarrier();
    }

    for (var i = 0; i < OUTPUTS; i++) {
        cache[own + i * WIDTH] = totals[i];
    }
    workgroupBarrier();
    let runs = select(outputs, 1, IS_ONE_RUN);
    let run_len = select(min(WIDTH, p.lanes - first_lane), outputs * WIDTH, IS_ONE_RUN);
    write_runs(local, place(line, first, first_lane), p.lanes, runs, run_len);
}
