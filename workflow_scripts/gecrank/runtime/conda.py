"""Programs and models from conda-forge, put in the cache with no conda installed."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gecrank.runtime.cache import cache_folder, cached
from gecrank.runtime.errors import InputError

logger = logging.getLogger(__name__)

CHANNEL = "conda-forge"


def conda_environment(spec: str) -> Path:
    """The prefix of an environment with `spec`, such as "openjdk=21", and all that it needs."""

    async def install(draft: Path, target: Path) -> None:
        import rattler

        records = await rattler.solve(
            [CHANNEL],
            [spec],
            gateway=rattler.Gateway(draft.parent / ".index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            draft,
            cache_dir=draft.parent / ".packages",
            show_progress=False,
            alternative_target_prefix=target,
        )

    return _once(spec, install)


def conda_package(spec: str, sha256: str) -> Path:
    """The unpacked files of the noarch package with this checksum, without its dependencies."""

    async def unpack(draft: Path, target: Path) -> None:
        import rattler
        from rattler.package_streaming import download_to_path, extract

        gateway = rattler.Gateway(draft.parent / ".index")
        (records,) = await gateway.query([CHANNEL], ["noarch"], [spec], recursive=False)
        expected = bytes.fromhex(sha256)
        record = next((record for record in records if record.sha256 == expected), None)
        if record is None:
            raise LookupError(f"it has no build with the checksum {sha256}")
        archive = draft.parent / record.file_name
        await download_to_path(rattler.Client(), record.url, archive)
        if extract(archive, draft)[0] != expected:
            raise LookupError(f"the download does not have the checksum {sha256}")

    return _once(spec, unpack)


def _once(spec: str, fill: Callable[[Path, Path], Awaitable[None]]) -> Path:
    target = cache_folder() / "conda" / re.sub(r"[^\w.]+", "-", spec)

    async def attempt(draft: Path) -> None:
        logger.info("fetching %s from %s into %s", spec, CHANNEL, target)
        try:
            await fill(draft, target)
        except Exception as error:  # rattler's errors share no narrower base
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"could not fetch {spec} from {CHANNEL}: {cause}") from None

    def make(draft: Path) -> None:
        # In a thread of its own, since a notebook's main thread already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, attempt(draft)).result()

    return cached(target, make)
