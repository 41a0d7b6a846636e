"""numba, without the sixth of a second that it spends on loading SciPy's BLAS."""

from importlib import import_module

from numba import njit

from gecrank.runtime.imports import hidden

__all__ = ["njit"]

# This module probes for BLAS when the first compiled function is called, and works without.
with hidden("scipy.linalg.cython_blas"):
    import_module("numba.np.arraymath")
