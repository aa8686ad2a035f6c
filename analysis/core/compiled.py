"""The decorator for compiled kernels, and where their machine code is cached."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar, cast

_FROZEN = getattr(sys, "frozen", False)
# A bundle carries kernels compiled ahead of time. The build names their folder in this variable.
_SHIPPED_CACHE = (
    str(Path(sys._MEIPASS) / "kernel_cache")  # type: ignore[attr-defined]
    if _FROZEN
    else os.environ.get("LEAFWISE_KERNEL_CACHE")
)
if _SHIPPED_CACHE:
    os.environ["NUMBA_CPU_NAME"] = "generic"
    os.environ["NUMBA_CPU_FEATURES"] = ""
    os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = f"{__name__}.ShippedLocator"
else:
    os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = (
        f"{__name__}.SourceLocator,InTreeCacheLocator,UserWideCacheLocator"
    )

import numba  # noqa: E402 - it reads the variables above when it loads
from numba.core.caching import FunctionCache, UserWideCacheLocator  # noqa: E402

numba.config.reload_config()

Function = TypeVar("Function", bound=Callable[..., Any])
KERNELS: list[Any] = []


def kernel(function: Function) -> Function:
    """Compile as serial code that releases the GIL, with IEEE division instead of exceptions."""
    compiled = numba.njit(nogil=True, cache=True, error_model="numpy")(function)
    if _SHIPPED_CACHE:
        compiled._cache = ShippedCache(function)  # numba has no setting for the cache's class
    KERNELS.append(compiled)
    return cast(Function, compiled)


def freshly_compiled() -> list[str]:
    """The kernels that this process compiled because the cache did not have them."""
    return [each.__name__ for each in KERNELS if each.stats.cache_misses]


def inlined(function: Function) -> Function:
    """For a small step inside a kernel's innermost loop."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))


@cache
def _folder_digest(folder: Path) -> bytes:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).digest()


class SourceLocator(UserWideCacheLocator):
    """numba watches a kernel's own file, but a kernel also embeds those it calls next door."""

    def get_source_stamp(self) -> bytes:
        return _folder_digest(Path(self._py_file).parent)

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self | None:
        ours = function.__module__.startswith("analysis.")
        return super().from_function(function, file) if ours else None


class ShippedLocator(UserWideCacheLocator):
    """Valid wherever the bundle is unpacked, also in a folder that cannot be written."""

    def get_cache_path(self) -> str:
        return str(_SHIPPED_CACHE)

    def get_source_stamp(self) -> bytes:
        return b"shipped"

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> Self:
        return cls(function, file)


class ShippedCache(FunctionCache):
    """Found on any version of the system, and only ever read once it is in a bundle."""

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        # On macOS the target holds the system's exact version, as in arm64-apple-darwin23.6.0.
        _, (_target, *processor), bytecode = super()._index_key(signature, codegen)
        return signature, *processor, bytecode

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # The app's folder may be read-only, and a new file would break a Mac app's signature.
        if not _FROZEN:
            super().save_overload(signature, compiled)
