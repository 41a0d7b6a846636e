"""Miniature, model-written files in the layouts of the official corpora."""

import gzip
import io
import json
import random
import tarfile
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gecrank.corpora.catalogue import CATALOGUE
from gecrank.corpora.demo import read_demo
from gecrank.formats.m2 import write_m2
from gecrank.formats.text import write_lines

SENTENCES = 12


class Miniatures(NamedTuple):
    data: Path  # for --data
    nucle: Path
    clang8: Path
    realnewslike: Path
    glove: Path


def write_miniatures(folder, sentences=SENTENCES, packed=True, pool=None):
    """Write every corpus of the catalogue, and the inputs that users supply, into `folder`.

    Official releases are .tar.gz archives if `packed`, and otherwise unpacked. The
    sentences are the demo's, or those of `pool`, which have four references.
    """
    folder = Path(folder)
    # One copy of each sentence, so that no two corpora share any.
    single = iter({each.references: each for each in read_demo("train")}.values())
    double = iter([*read_demo("test"), *read_demo("fluency")])
    if pool:
        single = double = iter(pool)
    archives = {}
    for name, corpus in CATALOGUE.items():
        if not corpus.files:
            continue
        supply = double if name.startswith(("conll14", "jfleg")) else single
        part = list(islice(supply, sentences))
        for index, file in enumerate(corpus.files):
            path = folder / (file.official or f"corpora/{file.plain}")
            if corpus.layout == "m2":
                write_m2(path, part)
            else:
                write_lines(path, [(each.source, *each.references)[index] for each in part])
            if packed and file.download and file.download.is_archive:
                archives.setdefault(file.download.name, {})[file.official] = path.read_bytes()
                path.unlink()
    for name, members in archives.items():
        (folder / name).write_bytes(archive(members))

    files = Miniatures(
        folder,
        folder / "nucle.train.gold.bea19.m2",
        folder / "clang8_source_target_en.spacy_tokenized.tsv",
        folder / "c4-train.00000-of-00512.json.gz",
        folder / "glove.6B.50d.txt",
    )
    write_m2(files.nucle, islice(single, sentences))
    pairs = islice(single, 2 * sentences)
    write_lines(files.clang8, [f"{each.source}\t{each.references[0]}" for each in pairs])
    _write_news(files.realnewslike, [each.references[0] for each in islice(single, 3 * sentences)])
    _write_glove(files.glove)
    return files


def archive(members):
    """The bytes of a .tar.gz with these {path: bytes}."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as packed:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            packed.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def _write_news(path, sentences):
    """Untokenised documents of two paragraphs each, as in C4."""
    with gzip.open(path, "wt", encoding="utf-8") as stream:
        for start in range(0, len(sentences), 3):
            first, *rest = sentences[start : start + 3]
            text = f"{first}\n{' '.join(rest)}"
            for mark in (".", ",", "?", "!", "n't", "'s"):
                text = text.replace(f" {mark}", mark)
            record = {
                "text": text,
                "timestamp": "2019-04-20T00:00:00Z",
                "url": "https://example.org",
            }
            stream.write(json.dumps(record) + "\n")


def _write_glove(path, width=50):
    words = sorted({word for each in read_demo("dev") for word in each.source.lower().split()})
    draw = random.Random(0).random
    rows = ([word, *(f"{draw() - 0.5:.4f}" for _ in range(width))] for word in words)
    write_lines(path, map(" ".join, rows))
