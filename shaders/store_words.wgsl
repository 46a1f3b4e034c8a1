// Packs the result in its own type. A unit is a word of PER_UNIT elements, or one 64-bit integer.

// Two workgroups can share a word.
@group(0) @binding(OUTPUT_BINDING) var<storage, read_write> words: array<atomic<u32>>;

const ELEMENT_BITS = 32u / PER_UNIT;
const ELEMENT_MASK = 0xffffffffu >> (32u - ELEMENT_BITS);

// By hand, because `pack2x16float` need not round to nearest.
fn to_half(value: f32) -> u32 {
    let sign = (bitcast<u32>(value) >> 16u) & 0x8000u;
    let size = bitcast<u32>(value) & 0x7fffffffu;
    if size < 0x38800000u {
        return sign | u32(round(abs(value) * 0x1p24));
    }
    let rounded = (size - 0x38000000u + 0xfffu + ((size >> 13u) & 1u)) >> 13u;
    return sign | select(min(rounded, 0x7c00u), 0x7e00u, size > 0x7f800000u);
}

// Ties go to even.
fn nearest_whole(value: Real) -> Real {
    if IS_DOUBLE == 0 {
        return round(value);
    }
    // By hand, because lavapipe's `round` leaves an f64 as it is on some processors.
    let below = floor(value);
    let rest = value - below;
    let is_odd = 2.0 * floor(0.5 * below) != below;
    return select(below, below + 1.0, rest > 0.5 || (rest == 0.5 && is_odd));
}

fn to_integer(value: Real) -> Real {
    return nearest_whole(clamp(select(value, 0.0, is_nan(value)), scalar(LOWEST), scalar(HIGHEST)));
}

fn bits_of(whole: Real) -> u32 {
    if OUTPUT_SIZE < 4 {
        return u32(i32(whole));
    }
    return select(u32(whole), u32(i32(whole)), whole < 0.0);
}

fn packed(index: i32) -> u32 {
    let value = finished(index);
    if OUTPUT_IS_FLOAT == 0 {
        return bits_of(to_integer(value)) & ELEMENT_MASK;
    }
    if OUTPUT_SIZE == 2 {
        return to_half(f32(value));
    }
    return bitcast<u32>(f32(value));
}

// The low word, then the high one.
fn long_integer(index: i32) -> vec2<u32> {
    if INPUT_IS_LONG_INTEGER && KEEPS_INPUT == 1 && stays(index, 0.0) {
        let given = long_words(KEPT_IMAGE, index);
        if KEEPS_TYPE == 1 || i32(given.y) >= 0 {
            return given;
        }
    }
    let whole = to_integer(finished(index));
    // The largest value rounds up to a power of two, which is one too many.
    let over = whole == scalar(HIGHEST);
    let high = floor(whole * 0x1p-32) - select(0.0, Real(1.0), over);
    return vec2(select(u32(whole - high * WORD), 0xffffffffu, over), bits_of(high));
}

// Writes those of a unit's elements that lie in `start..end`.
fn write_unit(unit: i32, start: i32, end: i32) {
    if OUTPUT_SIZE == 8 {
        let halves = long_integer(unit);
        atomicStore(&words[2 * unit], halves.x);
        atomicStore(&words[2 * unit + 1], halves.y);
        return;
    }
    let first = unit * PER_UNIT;
    var word = 0u;
    if PER_UNIT == 1 || (first >= start && first + PER_UNIT <= end) {
        for (var part = 0u; part < PER_UNIT; part++) {
            word |= packed(first + i32(part)) << (part * ELEMENT_BITS);
        }
        atomicStore(&words[unit], word);
        return;
    }
    var own = 0u;
    for (var index = max(first, start); index < min(first + PER_UNIT, end); index++) {
        let shift = u32(index - first) * ELEMENT_BITS;
        word |= packed(index) << shift;
        own |= ELEMENT_MASK << shift;
    }
    atomicAnd(&words[unit], ~own);
    atomicOr(&words[unit], word);
}
