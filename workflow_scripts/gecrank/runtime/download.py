"""Files from the network, fetched once and checked."""

import hashlib
import logging
import sys
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from gecrank.runtime.cache import cache_folder, cached
from gecrank.runtime.errors import InputError

logger = logging.getLogger(__name__)


def download(url: str, sha256: str | None) -> Path:
    """Return the cached copy of `url`. With no `sha256`, the caller must check the content."""
    name = PurePosixPath(urlsplit(url).path).name
    key = sha256 or hashlib.sha256(url.encode()).hexdigest()
    target = cache_folder() / "downloads" / f"{key[:16]}-{name}"
    return cached(target, lambda draft: _retrieve(url, sha256, draft))


def _retrieve(url: str, sha256: str | None, draft: Path) -> None:
    import pooch
    import requests

    logger.info("downloading %s", url)
    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=1 << 16)
    try:
        pooch.retrieve(url, sha256, draft.name, draft.parent, downloader=downloader)
    except requests.HTTPError as error:
        raise InputError(f"the download failed: {error}", url) from None
    except requests.RequestException as error:
        cause = f"the download failed ({type(error).__name__}); check the network and try again"
        raise InputError(cause, url) from None
    except ValueError:
        raise InputError(f"the download does not have the checksum {sha256}", url) from None
