// What the passes along one axis share. Arrays are (line, index, lane).

@group(0) @binding(0) var<storage> source: array<Real>;
@group(0) @binding(6) var<storage, read_write> output: array<Real>;

// `index` counts from the start of the extent that the outputs read. The host has resolved the border.
fn read(line: i32, index: i32, lane: i32) -> Real {
    var position = p.first_inside + index - p.before;
    if index < p.before || index >= p.before + p.inside {
        position = ints[p.edges + select(index - p.inside, index, index < p.before)];
        if position < 0 {
            return reals[p.outside + (lane & 7)];
        }
    }
    return source[(line * p.source_len + position) * p.lanes + lane];
}

fn place(line: i32, index: i32, lane: i32) -> i32 {
    return (line * p.output_len + p.first_output + index) * p.lanes + lane;
}

// A long kernel takes several dispatches, each going on from the sum so far.
fn sum_so_far(line: i32, index: i32, lane: i32) -> Real {
    if p.first_tap == 0 {
        return 0.0;
    }
    return output[place(line, index, lane)];
}
