"""The types of the public functions' arguments and results.

Other libraries' images are recognised by their members, so that the types hold where those
libraries are not installed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import (
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    Protocol,
    SupportsComplex,
    SupportsFloat,
    SupportsIndex,
    TypeAlias,
    TypeVar,
    cast,
    overload,
)

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

KernelName: TypeAlias = Literal["gaussian", "box", "tap7", "tap5", "tap3"]
FilterName: TypeAlias = Literal[
    "antialias", "nearest", "bilinear", "bicubic", "quilez", "trilinear", "anisotropic"
]
ModeName: TypeAlias = Literal[
    "reflect", "mirror", "nearest", "wrap", "constant", "grid-mirror", "grid-wrap", "grid-constant"
]
NanPolicy: TypeAlias = Literal["propagate", "omit", "preserve", "raise"]
DeviceName: TypeAlias = Literal["auto", "cpu", "gpu"]

Number: TypeAlias = SupportsFloat
Numbers: TypeAlias = Number | Sequence[Number]
"""NumPy's arrays count, since they have `__float__`."""
Whole: TypeAlias = SupportsIndex
Wholes: TypeAlias = Whole | Sequence[Whole] | NDArray[Any]
Value: TypeAlias = complex | SupportsFloat | SupportsComplex
Flag: TypeAlias = bool | np.bool_
Modes: TypeAlias = ModeName | Sequence[ModeName]
Axes: TypeAlias = Whole | str | Sequence[Whole | str] | NDArray[Any]
Radius: TypeAlias = Numbers | dict[Any, Any]
Kernel: TypeAlias = KernelName | Number | Sequence[Numbers]

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class _Pillow(Protocol[T_co]):
    """Whatever its file format's class, an image's copy is a plain `Image`."""

    def getbands(self) -> tuple[str, ...]: ...
    def copy(self) -> T_co: ...


class _Labelled(Protocol):
    def isel(self, *args: Any, **kwargs: Any) -> Any: ...


class _Lazy(Protocol):
    def __dask_graph__(self) -> Any: ...


class _Resident(Protocol):
    def wait(self) -> Any: ...
    def __array__(self) -> Any: ...


class _WithUnit(Protocol):
    def to(self, unit: Any, /) -> Any: ...
    def searchsorted(self, values: Any, /) -> Any: ...  # Others have `to`, but not this.


class _Tensor(Protocol):
    def is_contiguous(self) -> bool: ...


class _Cupy(Protocol):
    def reduced_view(self) -> Any: ...


class _TorchDType(Protocol):
    def to_real(self) -> Any: ...


class _DLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


Readable: TypeAlias = "ArrayLike | _DLPack | _Pillow[Any]"
"""What can be read as a plain array."""
DType: TypeAlias = "DTypeLike | _TorchDType"
MapLike: TypeAlias = "ArrayLike | _Pillow[Any]"

_Kept = TypeVar("_Kept", bound=_Labelled | _Lazy | _Resident | _WithUnit | _Tensor | _Cupy)
_Masked: TypeAlias = "np.ma.MaskedArray[Any, np.dtype[Any]]"
_Out = TypeVar("_Out", bound=NDArray[Any])


class ImageFunction(Protocol[P]):
    """A function whose result is the same kind of image as its first argument."""

    __name__: str

    @overload
    def __call__(  # type: ignore[overload-overlap]
        self, image: _Pillow[Any] | _Labelled, *args: Any, out: _Out, **kwargs: Any
    ) -> _Out: ...
    @overload
    def __call__(self, image: _Pillow[T], *args: P.args, **kwargs: P.kwargs) -> T: ...
    @overload
    def __call__(self, image: _Kept, *args: P.args, **kwargs: P.kwargs) -> _Kept: ...
    @overload
    def __call__(self, image: _Masked, *args: P.args, **kwargs: P.kwargs) -> _Masked: ...
    @overload
    def __call__(
        self, image: ArrayLike | _DLPack, *args: P.args, **kwargs: P.kwargs
    ) -> NDArray[Any]: ...


class FramesFunction(Protocol[P]):
    """The same, from an iterable of images to an iterator."""

    __name__: str

    @overload
    def __call__(
        self, frames: Iterable[_Pillow[T]], *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[T]: ...
    @overload
    def __call__(
        self, frames: Iterable[_Kept], *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[_Kept]: ...
    @overload
    def __call__(
        self, frames: Iterable[_Masked], *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[_Masked]: ...
    @overload
    def __call__(
        self, frames: Iterable[ArrayLike | _DLPack], *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[NDArray[Any]]: ...


def keeps_kind(function: Callable[Concatenate[Any, P], Any]) -> ImageFunction[P]:
    """Gives a function the overloads of `ImageFunction`, and changes nothing at run time."""
    return cast("ImageFunction[P]", function)


def keeps_kind_of_frames(function: Callable[Concatenate[Any, P], Any]) -> FramesFunction[P]:
    return cast("FramesFunction[P]", function)
