//! Runs Rust with the GIL released, answering Ctrl-C and turning every failure into an exception.

use crate::error::{Error, Result, catch_panic};
use crate::watch::Watch;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(
    gblur,
    DeviceError,
    PyRuntimeError,
    "The device asked for is missing, lost or cannot do this call."
);

/// `progress` is called now and then with the fraction done.
pub fn detached<T: Send>(
    py: Python,
    progress: Option<&Py<PyAny>>,
    work: impl FnOnce(&mut Watch) -> Result<T> + Send,
) -> PyResult<T> {
    let mut raised = None;
    let outcome = py.detach(|| {
        let mut look = |fraction: f64| {
            let report = |py: Python| {
                py.check_signals().and_then(|()| {
                    progress.map_or(Ok(()), |progress| progress.call1(py, (fraction,)).map(drop))
                })
            };
            // While the interpreter shuts down there is nobody to tell.
            raised = Python::try_attach(report).and_then(PyResult::err);
            if raised.is_some() { Err(Error::Interrupted) } else { Ok(()) }
        };
        catch_panic(Error::Bug, || work(&mut Watch::new(&mut look)))
    });
    raised.map_or(Ok(()), Err)?;
    outcome.map_err(|error| match error {
        Error::Device(message) => DeviceError::new_err(message),
        Error::Memory(_) => PyMemoryError::new_err(error.to_string()),
        Error::Shares => PyValueError::new_err(error.to_string()),
        _ => PyRuntimeError::new_err(error.to_string()),
    })
}

/// The value that `options` lists under `name`.
pub fn choose<T: Copy>(name: &str, options: &[(&str, T)]) -> PyResult<T> {
    let found = options.iter().find(|(known, _)| *known == name);
    found.map(|&(_, value)| value).ok_or_else(|| PyValueError::new_err(format!("unknown name {name:?}")))
}
