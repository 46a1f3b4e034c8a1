//! What each kind of work costs on one core. The figures are never measured at run time, so choices repeat.

macro_rules! rates {
    ($($(#[$doc:meta])* $name:ident = $nanoseconds:literal,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Rate {
            $($(#[$doc])* $name,)*
        }

        impl Rate {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            #[inline(always)]
            pub const fn nanoseconds(self) -> f64 {
                match self {
                    $(Self::$name => $nanoseconds,)*
                }
            }
        }
    };
}

// In nanoseconds, as `scripts/fit_rates.py` found them on an AMD EPYC with AVX2, but for the pairs',
// `GatheredProduct` and `ByteCurve`, which are estimates. Unless it says otherwise, a rate is for one vector.
rates! {
    /// Setting up one step.
    Step = 870.0,
    /// Starting on one line of one chunk.
    Line = 29.0,
    /// Listing one index that a pass reads.
    Index = 1.3,
    /// A float multiply-add of a sweep, whose operands are at hand.
    SweptProduct = 0.21,
    /// The same in fixed point, which has no fused multiply-add.
    SweptFixedProduct = 0.29,
    /// A multiply-add whose operand is loaded for it alone.
    LoadedProduct = 0.58,
    /// The same from an address that straddles cache lines now and then.
    ShiftedProduct = 0.32,
    /// Adding the two taps of a symmetric pair, and their multiply-add: in a sweep, and along a line.
    SweptPair = 0.36,
    ShiftedPair = 0.55,
    FactoredProduct = 0.44,
    /// A multiply-add of one element.
    SingleProduct = 2.4,
    /// One with its operand gathered, or working out its weight.
    GatheredProduct = 0.4,
    /// Loading a row that the first-level cache has lost, and one that the second has too.
    DistantLoad = 0.34,
    RemoteLoad = 1.4,
    /// Starting and storing a sum.
    Output = 0.36,
    /// A step of a shuffle, and working out one of its lanes.
    Swizzle = 0.5,
    PlannedLane = 3.3,
    /// Copying or converting.
    Copied = 0.25,
    /// Copying into a panel, from rows that lie far apart.
    Packed = 1.9,
    Transposed = 2.5,
    /// Working out one row of a table, and one of its taps.
    TableRow = 65.0,
    TableTap = 10.0,
    /// Weighting by alpha or by what is valid, or undoing that.
    Weighted = 4.2,
    /// An sRGB curve, and the table or the polynomial that serves bytes.
    Curve = 14.0,
    ByteCurve = 4.0,
    /// One input of a point pass.
    PointInput = 1.9,
    /// A disc's output, and each pixel of its reach: of one radius, or of many.
    DiscOutput = 32.0,
    DiscWindow = 0.43,
    DiscLine = 1.6,
    VaryingDiscLine = 0.52,
    /// The same once the windows have outgrown the caches.
    ColdDiscLine = 6.0,
    ZoomRead = 2.6,
    /// One read of one pixel.
    ScatterRead = 3.1,
    /// Copying one element of an array whose strides defeat SIMD.
    ScatteredElement = 0.5,
    /// One byte of scratch memory, and each doubling of it beyond the second-level cache.
    ScratchByte = 0.023,
    SpilledByte = 0.035,
    /// One byte to or from main memory, and starting on a new stretch of it.
    MemoryByte = 0.022,
    MemoryStretch = 230.0,
}

/// Adds up work: as nanoseconds, or as a count for each rate.
pub trait Tally {
    fn add(&mut self, rate: Rate, count: f64);
}

impl Tally for f64 {
    #[inline(always)]
    fn add(&mut self, rate: Rate, count: f64) {
        *self += rate.nanoseconds() * count;
    }
}

impl Tally for Vec<f64> {
    fn add(&mut self, rate: Rate, count: f64) {
        self[rate as usize] += count;
    }
}
