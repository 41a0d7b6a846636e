"""Finds, loads and saves pretrained models. torch and transformers load on use."""

import json
import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gecrank.runtime.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

CONFIG = "config.json"
WEIGHTS = "model.safetensors"
ORIGIN = "origin.json"
VOCABULARIES = ["tokenizer.json", "vocab.txt", "vocab.json", "*.model"]
SMALL_FILES = [
    *VOCABULARIES,
    *(CONFIG, "generation_config.json", "tokenizer_config.json"),
    *("special_tokens_map.json", "added_tokens.json", "merges.txt"),
]
# In order of preference. Some publishers, ELECTRA's among them, ship only the second kind.
WEIGHT_FILES = ["model*.safetensors", "pytorch_model*.bin"]


class Snapshot(NamedTuple):
    """A model's files on this machine."""

    folder: Path
    name: str
    revision: str | None = None  # the hub's commit

    def record(self, out: Path) -> None:
        """Note in a trained model's folder what it started from."""
        (out / ORIGIN).write_text(json.dumps({"name": self.name, "revision": self.revision}))


def resolve(model: str | Path) -> Snapshot:
    """Find a folder, `NAME` or `NAME@REVISION`. What is cached is used without the network."""
    if not model:
        raise InputError("name a model: a folder, NAME or NAME@REVISION")
    folder = Path(os.path.expanduser(model))
    if folder.is_dir():
        if lack := _lack(folder):
            raise InputError(f"not a model's folder: it has no {lack}", model)
        return Snapshot(folder, str(model))
    if isinstance(model, Path) or model.startswith((".", "/", "~")) or model.count("/") > 1:
        raise InputError("no such model folder", model)
    name, _, revision = model.partition("@")
    folder = _cached(name, revision or None) or _download(name, revision or None, model)
    return Snapshot(folder, name, folder.name)


def _has(folder: Path, patterns: list[str]) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def _lack(folder: Path) -> str | None:
    needs = {CONFIG: [CONFIG], "weights": WEIGHT_FILES}
    for index in folder.glob("model.safetensors.index.json"):
        needs |= {shard: [shard] for shard in read_json(index).get("weight_map", {}).values()}
    lacking = (need for need, patterns in needs.items() if not _has(folder, patterns))
    return next(lacking, _tokenizer_lack(folder))


def _tokenizer_lack(folder: Path) -> str | None:
    if not _has(folder, VOCABULARIES):
        return "tokenizer"
    is_half = _has(folder, ["vocab.json"]) and not _has(folder, ["tokenizer.json", "merges.txt"])
    return "merges.txt" if is_half else None


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, CONFIG, revision=revision)
    except ValueError:
        return None
    return (
        Path(config).parent if isinstance(config, str) and not _lack(Path(config).parent) else None
    )


def _download(name: str, revision: str | None, model: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        # The weights come last, so that a folder that has them has the whole tokenizer too.
        small = [*SMALL_FILES, *(each.replace("*", "") + ".index.json" for each in WEIGHT_FILES)]
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=small))
        for weights in WEIGHT_FILES:
            snapshot_download(name, revision=folder.name, allow_patterns=[weights])
            if _has(folder, [weights]):
                break
    except Exception as error:  # the hub's client lets its HTTP library's own errors through
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"is no folder, and the model hub did not give it: {cause}", model
        ) from None
    if lack := _lack(folder):
        raise InputError(f"the model hub has no {lack} for it", model)
    return folder


def read_json(path: Path) -> dict[str, Any]:
    try:
        values = json.loads(path.read_bytes())
    except ValueError:
        values = None
    if not isinstance(values, dict):
        raise InputError("is not a JSON object", path)
    return values


def read_config(folder: Path) -> dict[str, Any]:
    config = read_json(folder / CONFIG)
    if not isinstance(config.get("model_type"), str):
        raise InputError("names no model_type", folder / CONFIG)
    return config


def read_tensors(path: Path) -> "dict[str, Tensor]":
    import torch
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        return torch.load(path, map_location="cpu", weights_only=True)
    except (SafetensorError, RuntimeError, EOFError, pickle.UnpicklingError):
        raise InputError("is damaged, or holds more than weights", path) from None


def write_tensors(path: Path, tensors: "dict[str, Tensor]") -> None:
    from safetensors import SafetensorError
    from safetensors.torch import save_file

    copies = {
        name: each.detach().to("cpu", copy=True).contiguous() for name, each in tensors.items()
    }
    try:
        save_file(copies, path, metadata={"format": "pt"})
    except SafetensorError as error:  # a full disk, say
        raise InputError(str(error), path) from None
    path.chmod(path.parent.stat().st_mode & 0o666)  # safetensors makes it private


def read_weights(folder: Path) -> "dict[str, Tensor]":
    """A model's tensors by name, without the seconds that importing transformers takes."""
    for pattern in WEIGHT_FILES:
        if paths := sorted(folder.glob(pattern)):
            return {name: each for path in paths for name, each in read_tensors(path).items()}
    raise InputError("not a model's folder: it has no weights", folder)


@contextmanager
def fitting_weights(folder: Path) -> Iterator[None]:
    """Refuse a folder whose weights are missing or misshapen, while a model takes them."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"the model lacks {error}", folder) from None
    except RuntimeError:
        raise InputError(f"the weights do not fit {CONFIG}", folder) from None


def quiet_transformers() -> Any:
    """The transformers module, with its notes and progress bars off."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def load_model(folder: Path, kind: str, **options: Any) -> Any:
    """Load with the transformers class named `kind`, such as "AutoModelForSeq2SeqLM", in fp32."""
    import torch
    from safetensors import SafetensorError

    loader = getattr(quiet_transformers(), kind)
    try:
        return loader.from_pretrained(folder, **{"dtype": torch.float32, **options})
    except (ValueError, OSError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot be loaded as {kind}: {cause}", folder) from None


def load_tokenizer(folder: Path) -> Any:
    """transformers' tokenizer. `vocabulary.Vocabulary` starts much sooner, where it will do."""
    if lack := _tokenizer_lack(folder):  # transformers would make up an empty vocabulary
        raise InputError(f"not a model's folder: it has no {lack}", folder)
    try:
        return quiet_transformers().AutoTokenizer.from_pretrained(folder)
    except (ValueError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"its tokenizer cannot be loaded: {cause}", folder) from None


def save_model(model: Any, start: Snapshot, out: Path) -> None:
    """Save a transformers model as safetensors, with the tokenizer and origin of `start`."""
    quiet_transformers()
    copy_tokenizer(start.folder, out)
    model.save_pretrained(out)
    for path in out.glob(WEIGHT_FILES[0]):
        path.chmod(out.stat().st_mode & 0o666)
    start.record(out)


def copy_tokenizer(folder: Path, out: Path) -> None:
    for pattern in SMALL_FILES:
        for path in folder.glob(pattern):
            if path.name not in (CONFIG, "generation_config.json"):
                (out / path.name).write_bytes(path.read_bytes())
    if not (out / "tokenizer.json").exists():
        load_tokenizer(folder).save_pretrained(out)
