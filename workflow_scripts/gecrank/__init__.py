"""Rerank a grammar corrector's candidates, and prove the gain."""

__version__ = "0.1.0"

# Import paths, so that `import gecrank` loads no heavy library.
_API = {
    "InputError": "gecrank.runtime.errors:InputError",
    "compare": "gecrank.metrics.api:compare",
    "evaluate": "gecrank.metrics.api:evaluate",
    "load": "gecrank.pipeline.system:load",
}
__all__ = list(_API)


def __getattr__(name: str) -> object:
    if name not in _API:
        raise AttributeError(f"module 'gecrank' has no attribute {name!r}")
    from pkgutil import resolve_name

    return resolve_name(_API[name])
