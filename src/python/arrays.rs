//! Sees NumPy arrays as views, whatever their strides, alignment and byte order.

use crate::array::{Element, Layout, Region, View, ViewMut};
use numpy::npyffi::{_PyArray_GET_ITEM_DATA, NPY_ARRAY_WRITEABLE};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

pub type Array<'py> = Bound<'py, PyUntypedArray>;

pub fn element(dtype: &Bound<PyArrayDescr>) -> PyResult<Element> {
    use Element::*;
    let of_kind: &[Element] = match dtype.kind() {
        b'b' => &[Bool],
        b'u' => &[U8, U16, U32, U64],
        b'i' => &[I8, I16, I32, I64],
        b'f' => &[F16, F32, F64],
        _ => &[],
    };
    let found = of_kind.iter().find(|element| element.size() == dtype.itemsize());
    found.copied().ok_or_else(|| PyTypeError::new_err(format!("cannot blur {dtype}")))
}

/// The block of memory that a non-empty array spans, its layout there, and whether it may be written.
/// `shape` is the array's own, perhaps with further axes of length 1.
fn inspect(array: &Array, shape: &[usize]) -> PyResult<(*mut [u8], Layout, bool)> {
    let matches = shape.strip_prefix(array.shape()).is_some_and(|extra| extra.iter().all(|&len| len == 1));
    if !matches || shape.is_empty() || array.is_empty() {
        return Err(PyValueError::new_err(format!(
            "expected a non-empty array of shape {shape:?}, got {:?}",
            array.shape()
        )));
    }
    let dtype = array.dtype();
    let (element, swapped) = (element(&dtype)?, dtype.is_native_byteorder() == Some(false));
    let mut layout =
        Layout { element, swapped, region: Region::whole(shape), offset: 0, strides: Default::default() };
    let mut len = element.size();
    for (axis, &count) in shape.iter().enumerate() {
        let stride = if count > 1 { array.strides()[axis] } else { 0 };
        let reach = stride.unsigned_abs() * (count - 1);
        (len, layout.offset) = (len + reach, layout.offset + if stride < 0 { reach } else { 0 });
        layout.strides.push(stride);
    }
    // SAFETY: the pointer is to the live array object.
    let (data, flags) = unsafe {
        let fields = &*_PyArray_GET_ITEM_DATA(array.as_array_ptr());
        (fields.data, fields.flags)
    };
    let block = std::ptr::slice_from_raw_parts_mut(data.cast::<u8>().wrapping_sub(layout.offset), len);
    Ok((block, layout, flags & NPY_ARRAY_WRITEABLE != 0))
}

pub fn view<'a>(array: &'a Array, shape: &[usize]) -> PyResult<View<'a>> {
    let (block, layout, _) = inspect(array, shape)?;
    // SAFETY: the array keeps the block alive. As with NumPy's own functions, a caller that writes it from
    // another thread meanwhile gets a mixture; no index depends on its contents unchecked.
    Ok(View { bytes: unsafe { &*block }, layout })
}

/// A view to write, of an array that must be writable and lie apart from `sources`.
pub fn view_mut<'a>(
    array: &'a Array,
    shape: &[usize],
    element: Element,
    sources: &[View],
) -> PyResult<ViewMut<'a>> {
    let (block, layout, writable) = inspect(array, shape)?;
    let overlaps = |source: &View| {
        source.bytes.as_ptr().addr() < block.addr() + block.len()
            && block.addr() < source.bytes.as_ptr_range().end.addr()
    };
    if !writable || layout.element != element || sources.iter().any(overlaps) {
        return Err(PyValueError::new_err(
            "the result needs a writable array of its own type that overlaps no input",
        ));
    }
    // SAFETY: the array keeps the block alive, it is writable, and this call reads it through no other view.
    Ok(unsafe { ViewMut::from_raw(block, layout) })
}
