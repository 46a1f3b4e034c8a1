//! Picks the cheapest way to apply one kernel: tap by tap, factored, or through a spline.

use super::builder::Builder;
use super::spline::Spline;
use crate::error::Result;
use crate::plan::image::Line;
use crate::plan::weights::{
    Arithmetic, Deviation, Factored, Factoring, Kernel, Nested, Profile, Smooth, Taps,
};
use crate::watch::Watch;
use std::cell::OnceCell;
use std::sync::Arc;

/// A product of a factored sum costs about this many of a direct one, whose inputs stay in registers.
const FACTORED_PRODUCT: f64 = 1.3;
/// A tap of a symmetric pair costs about this many.
const PAIRED_TAP: f64 = 0.6;
/// A factored kernel is not folded, so its memory grows with its reach. It may read this many pixels for each
/// that the axis has.
const MOST_INPUTS: f64 = 32.0;
/// No factoring or spline is cheaper than this many taps.
const FEWEST_TAPS: usize = 17;
/// With fewer taps, halving the pixels costs what adding them in pairs saves.
const FEWEST_PAIRED_TAPS: usize = 7;

/// A pass, and the length it leaves its axis.
pub type Pass = (Arc<Taps>, usize);

/// What stands in for one application of a kernel.
pub struct Passes {
    pub reduce: Option<Pass>,
    pub blur: Pass,
    pub enlarge: Option<Pass>,
    /// From the kernel, apart from rounding.
    pub deviation: Deviation,
}

impl Passes {
    fn single(taps: Arc<Taps>, len: usize, deviation: Deviation) -> Self {
        Self { reduce: None, blur: (taps, len), enlarge: None, deviation }
    }
}

/// The ways to apply a kernel. Each is worked out when first needed, and serves every axis that has the kernel.
pub struct Methods {
    pub profile: Profile,
    /// How far one application may be from exact.
    limit: Deviation,
    /// The weight that the kernel's outer taps may lose; 0 unless the image may take the 8-bit shortcuts.
    trimming: f64,
    /// The kernel without those taps, and what they weighed.
    trimmed: OnceCell<(Kernel, f64)>,
    direct: OnceCell<Arc<Taps>>,
    factored: OnceCell<Arc<Taps>>,
    spline: OnceCell<Option<Spline>>,
}

impl Methods {
    pub fn new(profile: Profile, limit: Deviation, trimming: f64) -> Self {
        Self {
            trimming: if trimming > 0.0 && profile.is_mean() { trimming } else { 0.0 },
            profile,
            limit,
            trimmed: OnceCell::new(),
            direct: OnceCell::new(),
            factored: OnceCell::new(),
            spline: OnceCell::new(),
        }
    }

    pub fn passes(&self, builder: &Builder, line: Line, watch: &mut Watch) -> Result<Passes> {
        let direct_cost = self.profile.count().min(2 * line.len);
        if direct_cost > FEWEST_TAPS && (!builder.is_fixed() || has_running_sum(&self.profile, builder, line))
        {
            let direct_cost =
                direct_cost as f64 * if has_pairs(&self.profile, builder) { PAIRED_TAP } else { 1.0 };
            let shortcut = self.through_spline(builder, line, direct_cost);
            if let Some(passes) = shortcut.or_else(|| self.factored(builder, line, direct_cost)) {
                return Ok(passes);
            }
        }
        self.direct(builder, line, watch)
    }

    pub fn through_spline(&self, builder: &Builder, line: Line, other_cost: f64) -> Option<Passes> {
        // A box has edges that no spline can follow.
        if self.trimming == 0.0 || !self.profile.is_short() || matches!(self.profile, Profile::Box { .. }) {
            return None;
        }
        let find = || Spline::find(&self.profile.kernel(), self.limit.global, builder.arithmetic);
        let spline =
            self.spline.get_or_init(find).as_ref().filter(|spline| spline.cost(line.len) < other_cost)?;
        let [reduce, blur, enlarge] = spline.passes(line.len);
        let deviation = Deviation::of_range(spline.error);
        Some(Passes { reduce: Some(reduce), blur, enlarge: Some(enlarge), deviation })
    }

    fn factored(&self, builder: &Builder, line: Line, direct_cost: f64) -> Option<Passes> {
        let inputs = inputs_to_each_output(&self.profile, line);
        if !builder.abilities.factored || inputs > MOST_INPUTS {
            return None;
        }
        let is_cheaper = |cost: f64| FACTORED_PRODUCT * cost < direct_cost;
        let factor = || {
            if let Some(nested) = Nested::of(&self.profile, builder.arithmetic) {
                return Some(Factoring::Box(Box::new(nested)));
            }
            let kernel = Smooth::of(&self.profile)?;
            let shapes = Factored::shapes_for(kernel, builder.arithmetic, self.limit).into_iter();
            let mut fits = shapes.filter(|shape| is_cheaper(shape.cost(inputs)));
            let factored =
                fits.find_map(|shape| Factored::new(kernel, shape, builder.arithmetic, self.limit))?;
            Some(Factoring::Gaussian(Box::new(factored)))
        };
        // A short axis may find none where a long one will.
        let taps = match self.factored.get() {
            Some(taps) => taps,
            None => factor()
                .map(|factoring| self.factored.get_or_init(|| Arc::new(Taps::from_factored(factoring))))?,
        };
        let taps = taps
            .factored
            .as_ref()
            .is_some_and(|factored| is_cheaper(factored.cost(inputs)))
            .then(|| taps.clone())?;
        Some(Passes::single(taps, line.len, Deviation::default()))
    }

    fn direct(&self, builder: &Builder, line: Line, watch: &mut Watch) -> Result<Passes> {
        let table = |kernel| Arc::new(table(kernel, builder));
        if !self.profile.is_short() {
            let kernel = self.profile.folded(line, watch)?;
            watch.check(0.0)?;
            return Ok(Passes::single(table(kernel), line.len, Deviation::default()));
        }
        let (kernel, lost) = self.trimmed.get_or_init(|| match self.profile.kernel() {
            kernel if self.trimming > 0.0 => kernel.trimmed(self.trimming),
            kernel => (kernel, 0.0),
        });
        let taps = if kernel.fits(line) {
            self.direct.get_or_init(|| table(kernel.clone())).clone()
        } else {
            table(kernel.folded(line))
        };
        let deviation = if *lost > 0.0 { Deviation::of_range(*lost) } else { Deviation::default() };
        Ok(Passes::single(taps, line.len, deviation))
    }
}

fn inputs_to_each_output(profile: &Profile, line: Line) -> f64 {
    (line.len + profile.count()) as f64 / line.len as f64
}

/// Whether fixed point can apply `profile` with an error that does not grow with its taps.
pub fn has_running_sum(profile: &Profile, builder: &Builder, line: Line) -> bool {
    builder.abilities.factored
        && inputs_to_each_output(profile, line) <= MOST_INPUTS
        && Nested::of(profile, builder.arithmetic).is_some()
}

/// How many products' worth fixed point rounds off in applying `profile` directly.
pub fn rounded_products(profile: &Profile, builder: &Builder) -> usize {
    let taps = profile.count();
    // A long kernel loses a pair or two to trimming, which pays for halving the pixels.
    if taps > 2 * FEWEST_PAIRED_TAPS && has_pairs(profile, builder) { taps.div_ceil(2) } else { taps }
}

/// Whether [`table`] would pair up a `profile` that is long enough.
fn has_pairs(profile: &Profile, builder: &Builder) -> bool {
    builder.may_pair(profile.count())
        && match profile {
            Profile::Gaussian { order, .. } => order.is_multiple_of(2),
            Profile::Box { centre, .. } => *centre == 0.0,
            Profile::Taps(kernel) => kernel.is_dense() && kernel.is_symmetric(),
        }
}

/// A kernel tap by tap, or pair by pair where it is symmetric.
fn table(kernel: Kernel, builder: &Builder) -> Taps {
    let is_long = kernel.count() >= FEWEST_PAIRED_TAPS;
    if !(builder.may_pair(kernel.count()) && is_long && kernel.is_dense() && kernel.is_symmetric()) {
        return Taps::convolution(kernel, builder.arithmetic);
    }
    let exact: Vec<f64> = kernel.weights().collect();
    // Only the pairs are applied, so only they need to be kept in range.
    let mut taps = Taps::convolution(kernel, Arithmetic { is_final: false, ..builder.arithmetic });
    taps.weights.pair_up(&exact, builder.arithmetic);
    taps
}
