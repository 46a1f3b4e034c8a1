// Unpacks the caller's elements into the working format.

@group(0) @binding(0) var<storage> words: array<u32>;
@group(0) @binding(1) var<storage> doubles: array<Real>;
@group(0) @binding(2) var<storage> mask: array<u32>;
@group(0) @binding(OUTPUT_BINDING) var<storage, read_write> output: array<Real>;

// By hand, because `unpack2x16float` may flush subnormals.
fn from_half(bits: u32) -> f32 {
    let sign = (bits & 0x8000u) << 16u;
    let size = bits & 0x7fffu;
    if size < 0x400u {
        return bitcast<f32>(sign | bitcast<u32>(f32(size) * 0x1p-24));
    }
    return bitcast<f32>(sign | ((size << 13u) + select(0x38000000u, 0x70000000u, size >= 0x7c00u)));
}

fn element(index: i32) -> Real {
    let at = u32(transposed(index, p.channel_stride, CHANNELS));
    if SIZE == 8 {
        if IS_FLOAT == 1 {
            return doubles[at];
        }
        let high = words[2u * at + 1u];
        return select(Real(high), Real(i32(high)), IS_SIGNED == 1) * WORD + Real(words[2u * at]);
    }
    let byte = at * u32(SIZE);
    let spare = 32u - 8u * u32(min(SIZE, 4));
    let top = words[byte >> 2u] << (spare - 8u * (byte & 3u));
    if IS_FLOAT == 1 {
        return Real(select(bitcast<f32>(top), from_half(top >> 16u), SIZE == 2));
    }
    if IS_SIGNED == 1 {
        return Real(i32(top) >> spare);
    }
    return Real(select(top >> spare, min(top >> spare, 1u), IS_BOOL == 1));
}

fn is_missing(index: i32, value: Real) -> bool {
    let masked = MASKED == 1 && extractBits(mask[index >> 2u], 8u * u32(index & 3), 8u) != 0u;
    return masked || (OMIT_NAN == 1 && is_nan(value));
}

fn load_element(index: i32, given: Real) {
    var value = given;
    var weight: Real = 1.0;
    var missing = is_missing(index, value);
    if LINEAR_LIGHT == 1 && is_colour(index) {
        value = decode(as_fraction(value)) * full_scale();
    }
    if STRAIGHT_ALPHA == 1 && is_colour(index) {
        let alpha = element(alpha_of(index));
        missing |= is_missing(alpha_of(index), alpha);
        weight = as_fraction(alpha);
        value *= weight;
    }
    if PAIRED == 1 {
        output[2 * index] = select(value, 0.0, missing);
        output[2 * index + 1] = select(weight, 0.0, missing);
    } else {
        output[index] = value;
    }
}

@compute @workgroup_size(THREADS)
fn load(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let first = group_number(group) * THREADS * PER_THREAD + i32(local);
    // Reading everything first keeps the reads in flight together.
    var values: array<Real, PER_THREAD>;
    for (var i = 0; i < PER_THREAD; i++) {
        values[i] = element(min(first + i * THREADS, p.count - 1));
    }
    for (var i = 0; i < PER_THREAD; i++) {
        if first + i * THREADS < p.count {
            load_element(first + i * THREADS, values[i]);
        }
    }
}
