"""The corpora known by name: their terms, their downloads and their places in a data folder."""

from pathlib import Path
from typing import Literal, NamedTuple

from gecrank.runtime.errors import InputError

DEMO_READER = "gecrank.corpora.demo:read_demo"


class Download(NamedTuple):
    url: str
    sha256: str | None
    # Where the archive's own checksum is unknown, the file read from it must have one of these.
    member_sha256: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def is_archive(self) -> bool:
        return self.url.endswith(".tar.gz")


class CorpusFile(NamedTuple):
    plain: str  # its path under corpora/ in a data folder
    official: str | None = None  # its path once the official release is unpacked
    download: Download | None = None


class Corpus(NamedTuple):
    title: str
    credit: str
    licence: str
    metrics: tuple[str, ...]  # what papers report on it, the main one first
    layout: Literal["m2", "text", "demo"]  # text is a source file, then any references
    files: tuple[CorpusFile, ...] = ()

    @property
    def has_gold(self) -> bool:
        return bool(self.metrics)

    @property
    def downloads(self) -> list[Download]:
        return [file.download for file in self.files if file.download]


_BEA = "https://www.cl.cam.ac.uk/research/nl/bea2019st/data"
_NUS = "https://www.comp.nus.edu.sg/~nlp"
_JFLEG = "https://raw.githubusercontent.com/keisks/jfleg/ee06ff806a208aba815ac45313f4e750a48330a5"

_WI = Download(
    f"{_BEA}/wi+locness_v2.1.bea19.tar.gz",
    "d5cbf68cda3da0c3af69dd672614d07287bfe996b87da0c75051d5349d76c666",
)
_FCE = Download(
    f"{_BEA}/fce_v2.1.bea19.tar.gz",
    "c574c1cdba6d3ab5a87280f180133cdcf0609848f5dc87cfa2c3f4b0c07ec67e",
)
_CONLL13 = Download(
    f"{_NUS}/conll13st/release2.3.1.tar.gz",
    None,
    # Two versions of these sentences are in use, with 3,462 and with 3,412 edits.
    member_sha256=(
        "064f2d8afb8c552f01f814226223c751e789c748185e9cfa825e99be125c58e4",
        "39e427cca008f791cadbf9ca9333f2eb2e93a93df6db4f3b05837032cfb20d9f",
    ),
)
_CONLL14 = Download(
    f"{_NUS}/conll14st/conll14st-test-data.tar.gz",
    "d45784ef928b47521d2fb30f4fa24e59d316357f1567eae922ce02560ba6cf04",
)
_JFLEG_SHA256 = {
    "dev.src": "4a0e8b86d18a1058460ff0a592dac1ba68986d135256efbd27e997ac43f295f8",
    "dev.ref0": "adea6287c6e2240b7777e63cd56f8e228e742bbfb42c5152bc0bd2bc91f4e53e",
    "dev.ref1": "d40d56ec7468ddab03fdcca97065ab3f9d391d749dbc7097b7c777a19ce4242e",
    "dev.ref2": "b070691d633e0c4143d96ba21299ae71cb126086517d2970df47420842067793",
    "dev.ref3": "9187fd834693fa77d07957991282d32d61ff84a207c25cbfab318c871bacdbc4",
    "test.src": "893db119162487aa7f956b65978453576919e6797cd6c1955f93b7a8b9f4bbd8",
    "test.ref0": "875953280a3ea1dea2827337b1778c0105f0c0aa79f2517a6e0e42db5e5e170c",
    "test.ref1": "190d3398f2765f54a39b5489d1e96c483412a656086c731f8712ad0591087d80",
    "test.ref2": "0e3c6abe934ccd16c9dffb2fd889d6f55afc3ad13a63c1e148c720bb4e99046b",
    "test.ref3": "19f49de6eff813b26505ecf756c20dc301aeb80696696b01ca950298f6e58441",
}

_RESEARCH_ONLY = "Non-commercial research and education only; not to be passed on."
_FREE = "Freely distributed by the shared task's organisers, who keep the copyright."


def _wi(title: str, plain: str, member: str, gold: bool = True) -> Corpus:
    return Corpus(
        title,
        "Write & Improve and LOCNESS (Bryant et al. 2019; Yannakoudakis et al. 2018)",
        _RESEARCH_ONLY,
        ("errant",) if gold else (),
        "m2" if gold else "text",
        (CorpusFile(plain, f"wi+locness/{member}", _WI),),
    )


def _fce(split: str) -> Corpus:
    file = CorpusFile(f"fce/{split}.m2", f"fce/m2/fce.{split}.gold.bea19.m2", _FCE)
    credit = "FCE v2.1 (Yannakoudakis et al. 2011)"
    return Corpus(f"FCE {split}", credit, _RESEARCH_ONLY, ("errant", "m2"), "m2", (file,))


def _conll(title: str, credit: str, file: CorpusFile) -> Corpus:
    return Corpus(title, f"The CoNLL shared task ({credit})", _FREE, ("m2",), "m2", (file,))


def _jfleg(split: str) -> Corpus:
    files = tuple(
        CorpusFile(
            f"jfleg/{name}", f"jfleg/{split}/{name}", Download(f"{_JFLEG}/{split}/{name}", sha256)
        )
        for name, sha256 in _JFLEG_SHA256.items()
        if name.startswith(split)
    )
    credit = "JFLEG (Napoles et al. 2017; Heilman et al. 2014)"
    licence = "CC BY-NC-SA 4.0: non-commercial use, with credit, shared on the same terms."
    return Corpus(f"JFLEG {split}", credit, licence, ("gleu",), "text", files)


def _demo(split: str, *metrics: str) -> Corpus:
    credit = "Model-written sentences with injected errors"
    return Corpus(f"Demo {split}", credit, "Part of gecrank.", metrics, "demo")


CATALOGUE = {
    "wi-train": _wi("W&I train", "wi/train.m2", "m2/ABC.train.gold.bea19.m2"),
    "wi-dev": _wi("W&I dev", "wi/dev.m2", "m2/ABCN.dev.gold.bea19.m2"),
    "bea19-test": _wi("BEA-2019 test", "wi/test.src", "test/ABCN.test.bea19.orig", gold=False),
    "fce-train": _fce("train"),
    "fce-dev": _fce("dev"),
    "fce-test": _fce("test"),
    "conll13-test": _conll(
        "CoNLL-2013 test",
        "Ng et al. 2013",
        CorpusFile(
            "conll13/test.m2", "release2.3.1/original/data/official-preprocessed.m2", _CONLL13
        ),
    ),
    "conll13-test-cleaned": _conll(
        "CoNLL-2013 test, cleaned",
        "Ng et al. 2013; punctuation cleaned by Zhang et al. 2023",
        CorpusFile("conll13/test-cleaned.m2"),
    ),
    "conll14-test": _conll(
        "CoNLL-2014 test",
        "Ng et al. 2014",
        CorpusFile(
            "conll14/test.m2", "conll14st-test-data/noalt/official-2014.combined.m2", _CONLL14
        ),
    ),
    "jfleg-dev": _jfleg("dev"),
    "jfleg-test": _jfleg("test"),
    "demo-train": _demo("train", "errant"),
    "demo-dev": _demo("dev", "m2", "errant"),
    "demo-test": _demo("test", "m2", "errant", "gleu"),
    "demo-fluency": _demo("fluency", "gleu", "m2", "errant"),
}


def lookup(name: str) -> Corpus:
    if name not in CATALOGUE:
        raise InputError(f"unknown corpus {name!r}; choose from {', '.join(CATALOGUE)}")
    return CATALOGUE[name]


def local_files(name: str, data_folder: Path | None) -> list[Path]:
    """The files, or the archive, that `name` is read from; none if it is downloaded or embedded."""
    corpus = lookup(name)
    if data_folder is None:
        if absent := [file.plain for file in corpus.files if not file.download]:
            raise InputError(f"{name} has no download; give a data folder with corpora/{absent[0]}")
        return []
    return [_locate(name, file, Path(data_folder)) for file in corpus.files]


def _locate(name: str, file: CorpusFile, folder: Path) -> Path:
    places = [file.plain, *([file.official] if file.official else [])]
    if file.download and file.download.is_archive:
        places.append(file.download.name)
    for place in places:
        for path in (folder / "corpora" / place, folder / place):
            if path.is_file():
                return path
    if not folder.is_dir():
        raise InputError("no such data folder", folder)
    raise InputError(f"holds no {name}; looked for corpora/{', '.join(places)}", folder)
