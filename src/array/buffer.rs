//! Working memory, kept between calls because touching fresh pages costs more than a narrow blur.

use super::element::Element;
use super::layout::Layout;
use super::region::Region;
use super::view::{View, ViewMut};
use crate::error::{Error, Result};
use bytemuck::Pod;
use std::cell::RefCell;

/// In bytes.
pub const CACHE_LINE: usize = 64;
/// A calling thread holds whole stages between passes; a helper, only tiles.
const SPARE_BYTES: usize = 96 << 20;
const HELPER_SPARE_BYTES: usize = 12 << 20;
const SPARE_BUFFERS: usize = 24;

thread_local! {
    /// Oldest first. Per thread, so there is no lock to inherit across a fork.
    static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// Bytes of unspecified content. They start on a cache line, and have one to spare for vector reads past the
/// last element.
pub struct Buffer {
    storage: Vec<u8>,
    start: usize,
    len: usize,
}

impl Buffer {
    pub fn new<T>(count: usize) -> Result<Self> {
        let len = (count * size_of::<T>()).next_multiple_of(CACHE_LINE) + CACHE_LINE;
        let needed = len + CACHE_LINE;
        // The newest buffer that fits is the likeliest to be in the cache.
        let spare = SPARE.with_borrow_mut(|spare| {
            let found = spare.iter().rposition(|storage| (needed..=4 * needed).contains(&storage.len()));
            found.map(|index| spare.remove(index))
        });
        let fresh = || bytemuck::try_zeroed_vec(needed + needed / 8).map_err(|()| Error::Memory(needed));
        let storage = spare.map_or_else(fresh, Ok)?;
        Ok(Self { start: storage.as_ptr().align_offset(CACHE_LINE), storage, len })
    }

    pub fn elements<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(&self.storage[self.start..][..self.len])
    }

    pub fn elements_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.storage[self.start..][..self.len])
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let most = if rayon::current_thread_index().is_some() { HELPER_SPARE_BYTES } else { SPARE_BYTES };
        SPARE.with_borrow_mut(|spare| {
            spare.push(std::mem::take(&mut self.storage));
            while spare.len() > SPARE_BUFFERS || spare.iter().map(Vec::len).sum::<usize>() > most {
                spare.remove(0);
            }
        });
    }
}

/// A dense array in working memory.
pub struct Image {
    buffer: Buffer,
    layout: Layout,
}

impl Image {
    pub fn new(region: &Region, element: Element) -> Result<Self> {
        let buffer = Buffer::new::<u8>(region.size() * element.size())?;
        Ok(Self { buffer, layout: Layout::dense(region.clone(), element) })
    }

    pub fn view(&self) -> View<'_> {
        View { bytes: self.buffer.elements(), layout: self.layout.clone() }
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::new(self.buffer.elements_mut(), self.layout.clone())
    }
}
