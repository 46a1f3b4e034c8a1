//! Reads Python's arguments as the planner's types.

use super::arrays::{Array, element, view};
use super::call::choose;
use crate::array::Dims;
use crate::device::Request;
use crate::plan::recipes::Radius;
use crate::plan::{Alpha, Border, Filter, Map, Nodata};
use numpy::{PyArrayDescr, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyFloat, PyString, PyTuple};

pub const BORDERS: &[(&str, Border)] = &[
    ("reflect", Border::Reflect),
    ("mirror", Border::Mirror),
    ("nearest", Border::Nearest),
    ("wrap", Border::Wrap),
    ("constant", Border::Constant),
];
pub const FILTERS: &[(&str, Filter)] = &[
    ("antialias", Filter::Antialias),
    ("nearest", Filter::Nearest),
    ("bilinear", Filter::Bilinear),
    ("bicubic", Filter::Bicubic),
    ("quilez", Filter::Quilez),
    ("trilinear", Filter::Trilinear),
    ("anisotropic", Filter::Anisotropic),
];
pub const ALPHAS: &[(&str, Alpha)] =
    &[("none", Alpha::None), ("straight", Alpha::Straight), ("opaque", Alpha::Opaque)];

/// `"auto"`, `"cpu"`, `"gpu"` or the number of an adapter.
impl<'py> FromPyObject<'_, 'py> for Request {
    type Error = PyErr;

    fn extract(device: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let Ok(name) = device.cast::<PyString>() else { return Ok(Self::Adapter(device.extract()?)) };
        choose(name.to_str()?, &[("auto", Self::Auto), ("cpu", Self::Cpu), ("gpu", Self::Gpu)])
    }
}

#[derive(FromPyObject)]
pub enum Kernel {
    Named(PyBackedStr),
    Weights(Vec<f64>),
    /// Whether the lists are the two factors of the kernel, and not its rows.
    Plane(bool, Vec<Vec<f64>>),
}

/// A number, or a dense float64 array with the image's dimensions.
impl<'py> FromPyObject<'_, 'py> for Radius {
    type Error = PyErr;

    fn extract(radius: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(number) = radius.cast::<PyFloat>() {
            return Ok(Self::One(number.value()));
        }
        let array: Array = radius.extract()?;
        Ok(Self::ByLine {
            shape: array.shape().into(),
            values: bytemuck::pod_collect_to_vec(view(&array)?.bytes),
        })
    }
}

/// A map's shape and type.
pub type MapForm<'py> = (PerAxis<usize>, Bound<'py, PyArrayDescr>);

pub fn read_map((shape, dtype): MapForm) -> PyResult<Map> {
    Ok(Map { element: element(&dtype)?, shape: shape.0 })
}

/// `array` holds one element of the image's type.
pub fn read_nodata(array: &Array) -> PyResult<Nodata> {
    let bytes = view(array)?.bytes;
    let mut padded = [0; 8];
    padded[..bytes.len()].copy_from_slice(bytes);
    Ok(Nodata { value: array.call_method0("item")?.extract()?, bits: u64::from_ne_bytes(padded) })
}

/// One value for each axis, from a tuple.
pub struct PerAxis<T>(pub Dims<T>);

impl<'py, T: FromPyObjectOwned<'py>> FromPyObject<'_, 'py> for PerAxis<T> {
    type Error = PyErr;

    fn extract(values: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let tuple = values.cast::<PyTuple>()?;
        tuple
            .iter_borrowed()
            .map(|value| value.extract().map_err(Into::into))
            .collect::<PyResult<_>>()
            .map(Self)
    }
}
