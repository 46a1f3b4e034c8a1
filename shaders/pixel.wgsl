// For passes whose weights differ from pixel to pixel: a thread takes PER_THREAD channels, at most four, and
// works out each weight once for all of them.

alias Pixel = vec4<Real>;

fn read_pixel(at: i32) -> Pixel {
    var pixel = Pixel();
    for (var channel = 0; channel < PER_THREAD; channel++) {
        pixel[channel] = source[at + channel];
    }
    return pixel;
}

fn write_pixel(at: i32, pixel: Pixel) {
    for (var channel = 0; channel < PER_THREAD; channel++) {
        output[at + channel] = pixel[channel];
    }
}
