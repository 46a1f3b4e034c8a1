//! A recording in the making: its slots, its tables and its dispatches.

use super::recording::{Dispatch, Recording, Slot};
use crate::array::{Element, Region};
use crate::error::{Error, Result};
use crate::gpu::shaders::{Parameters, Program, Shader};
use crate::plan::{Pixels, Weights};

/// Outputs to a thread, in shaders with no better number. Their reads are then in flight together.
pub const PER_THREAD: usize = 4;

pub struct Recorder<'a> {
    pub pixels: &'a Pixels,
    pub working: Element,
    /// The step between a pixel's channels in the image, and in the result.
    pub channel_strides: [usize; 2],
    pub fuses: bool,
    pub longest_loop: usize,
    slots: Vec<usize>,
    dispatches: Vec<Dispatch>,
    constants: Vec<u8>,
}

/// A slot, and the region that it holds.
#[derive(Clone)]
pub struct Held {
    pub slot: Slot,
    pub region: Region,
}

impl<'a> Recorder<'a> {
    pub fn new(pixels: &'a Pixels, working: Element, channel_strides: [usize; 2], fuses: bool) -> Self {
        Self {
            pixels,
            working,
            channel_strides,
            fuses,
            longest_loop: 0,
            slots: Vec::new(),
            dispatches: Vec::new(),
            constants: Vec::new(),
        }
    }

    pub fn finish(self, output: Slot) -> Recording {
        Recording {
            double: self.is_double(),
            slots: self.slots,
            dispatches: self.dispatches,
            constants: self.constants.into(),
            output,
            longest_loop: self.longest_loop,
        }
    }

    fn is_double(&self) -> bool {
        self.working == Element::F64
    }

    /// A program with neither a load nor a store.
    pub fn program(&self, shader: Shader, constants: Parameters) -> Program {
        Program {
            shader,
            double: self.is_double(),
            loads: false,
            stores: None,
            reads_doubles: false,
            constants,
        }
    }

    pub fn push(&mut self, dispatch: Dispatch) -> Result<()> {
        reserve(&mut self.dispatches, 1)?;
        self.dispatches.push(dispatch);
        Ok(())
    }

    pub fn slot(&mut self, elements: usize, element: Element) -> Slot {
        self.slots.push(elements * element.size());
        self.slots.len() - 1
    }

    pub fn working_slot(&mut self, elements: usize) -> Slot {
        self.slot(elements, self.working)
    }

    /// Appends a table, and returns the index of its first entry.
    pub fn table<T: bytemuck::Pod>(&mut self, entries: impl IntoIterator<Item = T>) -> Result<usize> {
        let start = self.constants.len().next_multiple_of(size_of::<T>());
        let entries = entries.into_iter();
        reserve(&mut self.constants, (1 + entries.size_hint().0) * size_of::<T>())?;
        self.constants.resize(start, 0);
        for entry in entries {
            reserve(&mut self.constants, size_of::<T>())?;
            self.constants.extend_from_slice(bytemuck::bytes_of(&entry));
        }
        Ok(start / size_of::<T>())
    }

    /// For `broadcast.wgsl`: the smaller array holds `region` on the axes that it `varies_along`.
    pub fn broadcast_table(
        &mut self,
        region: &Region,
        varies_along: impl Fn(usize) -> bool,
    ) -> Result<usize> {
        let axes: Vec<usize> = (0..region.len()).rev().filter(|&axis| region[axis].len > 1).collect();
        let mut entries = vec![0];
        let mut stride = 1;
        for group in axes.chunk_by(|&a, &b| varies_along(a) == varies_along(b)) {
            let len = group.iter().map(|&axis| region[axis].len).product::<usize>() as i32;
            entries[0] += 1;
            entries.extend([len, if varies_along(group[0]) { stride } else { 0 }]);
            stride *= if varies_along(group[0]) { len } else { 1 };
        }
        self.table(entries)
    }

    pub fn reals(&mut self, values: impl IntoIterator<Item = f64>) -> Result<usize> {
        if self.is_double() {
            self.table(values)
        } else {
            self.table(values.into_iter().map(|value| value as f32))
        }
    }

    pub fn weights(&mut self, weights: &Weights, taps: impl Iterator<Item = usize>) -> Result<usize> {
        if self.is_double() {
            self.table(taps.map(|tap| weights.double[tap]))
        } else {
            self.table(taps.map(|tap| weights.single[tap]))
        }
    }
}

/// A `Vec` that cannot grow by itself aborts the process.
fn reserve<T>(list: &mut Vec<T>, more: usize) -> Result<()> {
    list.try_reserve(more).map_err(|_| Error::Memory((list.len() + more) * size_of::<T>()))
}
