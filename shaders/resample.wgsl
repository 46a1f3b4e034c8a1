// Applies any table of taps, one output per thread. The table's rows repeat every `p.rows` outputs,
// `p.step` source pixels further on.

@compute @workgroup_size(THREADS)
fn resample(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let number = thread_number(group, local);
    let pixel = quotient(number, p.lanes);
    let line = quotient(pixel, p.outputs);
    if line >= p.lines {
        return;
    }
    let lane = number - pixel * p.lanes;
    let index = pixel - line * p.outputs;
    let repeat = quotient(index, p.rows);
    let row = p.row_starts + index - repeat * p.rows;
    let end = min(ints[row + 1], ints[row] + p.end_tap);

    var total = sum_so_far(line, index, lane);
    for (var block = ints[row] + p.first_tap; block < end; block += BLOCK) {
        var sum: Real = 0.0;
        for (var tap = block; tap < min(end, block + BLOCK); tap++) {
            sum = fma(read(line, ints[p.offsets + tap] + repeat * p.step, lane), reals[p.weights + tap], sum);
        }
        total += sum;
    }
    output[place(line, index, lane)] = total;
}
