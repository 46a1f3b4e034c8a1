// The mean over a disc. A workgroup takes one channel of a stretch of a row, and grows the pairs and
// columns that `plan::Disc` describes one height at a time.

@group(0) @binding(1) var<storage> radius_map: array<f32>;

var<workgroup> pairs: array<Real, THREADS + 2 * MOST_REACH>;
var<workgroup> columns: array<Real, THREADS + 2 * MOST_REACH>;

fn constant(index: i32) -> Real {
    return reals[p.constants + index];
}

fn radius_at(y: i32, x: i32) -> Real {
    if p.has_map == 1 {
        return Real(radius_map[y * p.columns + x]);
    }
    if p.has_focus == 0 {
        return constant(0);
    }
    let dy = Real(p.top + y) - constant(2);
    let dx = Real(p.left + x) - constant(3);
    let a = constant(4) * dy + constant(5) * dx;
    let b = constant(6) * dy + constant(7) * dx;
    let t = clamp(sqrt(a * a + b * b) - 0.5, 0.0, 1.0);
    return constant(0) * t * t * (3.0 - t - t);
}

// How many of the offsets 0, 1, 2... at a height lie within a radius.
fn count_within(radius: f32, height: i32) -> i32 {
    let h = f32(height);
    return select(min(i32(sqrt(radius * radius - h * h)), p.reach) + 1, 0, radius < h);
}

fn sides(offset: i32) -> i32 {
    return min(offset, 1) + 1;
}

@compute @workgroup_size(THREADS)
fn disc(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let number = group_number(group);
    let stretch = quotient(number, p.channels);
    let line = quotient(stretch, p.stretches);
    let first = (line * p.columns + (stretch - line * p.stretches) * THREADS) * p.channels + number - stretch * p.channels;
    if first >= p.count {
        return;
    }
    let start = locate(first);
    let pixels = min(THREADS, p.columns - start.x);
    let thread = min(i32(local), pixels - 1);
    let centre = thread + p.reach;
    let radius = radius_at(start.y, start.x + thread);
    let headroom = constant(1);

    var sum: Real = 0.0;
    var area: Real = 0.0;
    var covered = count_within(f32(radius) - 0.5, 0);
    for (var height = 0; height <= p.reach; height++) {
        for (var i = i32(local); i < pixels + 2 * p.reach; i += THREADS) {
            let own = start.own + (i - p.reach) * p.channels;
            var pair = source[own + height * source_pitch()] * headroom;
            var column = pair;
            if height > 0 {
                pair += source[own - height * source_pitch()] * headroom;
                column = columns[i] + pair;
            }
            pairs[i] = pair;
            columns[i] = column;
        }
        workgroupBarrier();

        let taller = min(covered, count_within(f32(radius) - 0.5, height + 1));
        for (var dx = taller; dx < covered; dx++) {
            sum += columns[centre + dx] + select(columns[centre - dx], 0.0, dx == 0);
            area += Real(sides(dx) * (2 * height + 1));
        }
        for (var dx = covered; dx <= p.reach; dx++) {
            let weight = min(radius + 0.5 - sqrt(Real(dx * dx + height * height)), 1.0);
            if weight <= 0.0 {
                break;
            }
            sum += weight * (pairs[centre + dx] + select(pairs[centre - dx], 0.0, dx == 0));
            area += weight * Real(sides(dx) * sides(height));
        }
        covered = taller;
        workgroupBarrier();
    }
    if i32(local) < pixels {
        output[first + thread * p.channels] = sum / (area * headroom);
    }
}
