// Applies any table of taps, whose rows repeat every `p.rows` outputs, `p.step` source pixels further on.
// The array is cut into PER_THREAD parts across its lines or its lanes, and a thread makes the same output
// in each part, so that it looks up each tap once for all of them.

@compute @workgroup_size(THREADS)
fn resample(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let number = thread_number(group, local);
    let pixel = quotient(number, p.part_lanes);
    let line = quotient(pixel, p.outputs);
    if line >= p.part_lines {
        return;
    }
    let index = pixel - line * p.outputs;
    let repeat = quotient(index, p.rows);
    let row = p.row_starts + index - repeat * p.rows;
    let end = min(ints[row + 1], ints[row] + p.end_tap);

    // Pairs of line and lane. The last part may be short, and then reads the array's last again.
    let first = vec2(line, number - pixel * p.part_lanes);
    let next_part = select(vec2(0, p.part_lanes), vec2(p.part_lines, 0), p.part_lanes == p.lanes);
    let last = vec2(p.lines, p.lanes) - 1;
    var own: array<vec2<i32>, PER_THREAD>;
    var totals = array<Real, PER_THREAD>();
    for (var i = 0; i < PER_THREAD; i++) {
        own[i] = min(first + i * next_part, last);
        // A long kernel takes several dispatches, each going on from the sums so far.
        if p.first_tap > 0 {
            totals[i] = output[place(own[i].x, index, own[i].y)];
        }
    }
    for (var block = ints[row] + p.first_tap; block < end; block += BLOCK) {
        var sums = array<Real, PER_THREAD>();
        // TOGETHER taps, which divides BLOCK, are read at once; any past the end are read again and ignored.
        for (var group_start = block; group_start < min(end, block + BLOCK); group_start += TOGETHER) {
            for (var step = 0; step < TOGETHER; step++) {
                let tap = min(group_start + step, end - 1);
                let position = position_of(ints[p.offsets + tap] + repeat * p.step);
                let weight = reals[p.weights + tap];
                for (var i = 0; i < PER_THREAD; i++) {
                    let sum = fma(read(own[i].x, position, own[i].y), weight, sums[i]);
                    sums[i] = select(sums[i], sum, tap == group_start + step);
                }
            }
        }
        for (var i = 0; i < PER_THREAD; i++) {
            totals[i] += sums[i];
        }
    }
    for (var i = 0; i < PER_THREAD; i++) {
        if all(first + i * next_part <= last) {
            output[place(own[i].x, index, own[i].y)] = totals[i];
        }
    }
}
