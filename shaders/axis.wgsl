// What the passes along one axis share. Arrays are (line, index, lane).

@group(0) @binding(0) var<storage> source: array<Real>;
@group(0) @binding(OUTPUT_BINDING) var<storage, read_write> output: array<Real>;

// Where `index`, counted from the start of the outputs' extent, lies in the source; negative for a constant
// border. The host has resolved the edges. Without branches, a run of reads can all be in flight at once.
fn position_of(index: i32) -> i32 {
    let past = index - p.before;
    let is_inside = u32(past) < u32(p.inside);
    let edge = select(select(index - p.inside, index, past < 0), 0, is_inside);
    return select(ints[p.edges + edge], p.first_inside + past, is_inside);
}

fn read(line: i32, position: i32, lane: i32) -> Real {
    let value = source[(line * p.source_len + max(position, 0)) * p.lanes + lane];
    if HAS_CONSTANT == 1 {
        return select(value, reals[p.outside + (lane & 7)], position < 0);
    }
    return value;
}

fn place(line: i32, index: i32, lane: i32) -> i32 {
    return (line * p.output_len + p.first_output + index) * p.lanes + lane;
}
