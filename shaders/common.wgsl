// Comes before every shader. `src/gpu/shaders.rs` adds `Real` (f32 or f64) and the constants that all share.
// `src/gpu/record` names the rest for each dispatch: capitals are compiled in, and `p` holds the parameters.

// One buffer of constants, seen both ways. Parameters say where each table starts.
@group(0) @binding(MAX_INPUTS) var<storage> ints: array<i32>;
@group(0) @binding(MAX_INPUTS + 1) var<storage> reals: array<Real>;

// A dimension holds only 65,535 workgroups, so long dispatches are folded into two.
fn group_number(group: vec3<u32>) -> i32 {
    return i32(group.y * GROUPS_PER_ROW + group.x);
}

fn thread_number(group: vec3<u32>, local: u32) -> i32 {
    return group_number(group) * THREADS + i32(local);
}

// Both numbers are non-negative, and unsigned division is the cheaper kind.
fn quotient(a: i32, b: i32) -> i32 {
    return i32(u32(a) / u32(b));
}

// Compilers fold `x != x` to false, but leave bits alone.
fn is_nan(value: Real) -> bool {
    return (bitcast<u32>(f32(value)) & 0x7fffffffu) > 0x7f800000u;
}
