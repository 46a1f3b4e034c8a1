// What the passes over a plane share. Arrays are (outer, y, between, x, channel), and the source is padded.

@group(0) @binding(0) var<storage> source: array<Real>;
@group(0) @binding(OUTPUT_BINDING) var<storage, read_write> output: array<Real>;

struct Place {
    // Within the output.
    y: i32,
    x: i32,
    // The same pixel's index in the source.
    own: i32,
}

fn real_pair(at: i32) -> vec2<Real> {
    return vec2(reals[at], reals[at + 1]);
}

fn source_pitch() -> i32 {
    return p.between * p.source_columns * p.channels;
}

fn locate(index: i32) -> Place {
    let pixel = quotient(index, p.channels);
    let line = quotient(pixel, p.columns);
    let row = quotient(line, p.between);
    let outer = quotient(row, p.rows);
    let y = row - outer * p.rows;
    let x = pixel - line * p.columns;
    let source_line = (outer * p.source_rows + p.source_top + y) * p.between + line - row * p.between;
    let source_pixel = source_line * p.source_columns + p.source_left + x;
    return Place(y, x, index + (source_pixel - pixel) * p.channels);
}
