import gzip
import json
import math
import tracemalloc
from itertools import chain

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gecrank.corpora.demo import read_demo
from gecrank.formats.candidates import read_beams
from gecrank.formats.corpus import write_corpus
from gecrank.formats.m2 import read_m2
from gecrank.formats.nbest.values import MAX_CANDIDATES
from gecrank.formats.records import Candidate, Sentence
from gecrank.formats.sources import read_sources
from gecrank.formats.text import MAX_LINE_CHARACTERS, MAX_SENTENCE_TOKENS, read_sentences
from gecrank.metrics.m2 import M2
from gecrank.pipeline.importing import import_candidates
from gecrank.runtime.errors import InputError

LN2 = math.log(2)
SOURCES = ["Owls hunts at night .", "She have two kite ."]
TEXTS = [["Owls hunt at night .", SOURCES[0]], ["She has two kites .", "She has two kite ."]]
ROWS = [(at, text) for at, texts in enumerate(TEXTS) for text in texts]
LISTS = {
    "jsonl": [
        json.dumps({"source": source, "candidates": texts})
        for source, texts in zip(SOURCES, TEXTS, strict=True)
    ],
    "fairseq": [f"H-{at}\t-0.5\t{text}" for at, text in ROWS],
    "moses": [f"{at} ||| {text} ||| F0= -1 ||| -1" for at, text in ROWS],
    "flat": [text for _, text in ROWS],
}


class Importer:
    def __init__(self, cli, folder):
        self.cli, self.folder, self.out = cli, folder, folder / "out.parquet"

    def file(self, lines, name="list.txt"):
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return self.folder / name

    def run(self, layout, files, *options, source=None):
        if isinstance(files, list):
            files = self.file(files)
        if isinstance(source, list):
            source = self.file(source, "source.txt")
        files = files if isinstance(files, tuple) else (files,)
        options += ("--source", source) if source else ()
        return self.cli("import", *files, "--format", layout, *options, "--out", self.out)

    def beams(self, *arguments, **options):
        outcome = self.run(*arguments, **options)
        assert (outcome.status, outcome.out) == (0, ""), outcome
        return list(read_beams(self.out))

    def texts(self, *arguments, **options):
        return [[c.text for c in beam.candidates] for beam in self.beams(*arguments, **options)]

    def refusal(self, *arguments, **options):
        self.out.unlink(missing_ok=True)
        line = self.run(*arguments, **options).refusal()
        assert not self.out.exists() and not list(self.folder.glob(".partial*"))
        return line.replace(f"{self.folder}/", "")


@pytest.fixture
def importer(cli, tmp_path):
    return Importer(cli, tmp_path)


def top(beams):
    return [beam.candidates[0].text for beam in beams]


def m2(gold, texts):
    metric = M2()
    return metric.corpus(metric.statistics(read_m2(gold), texts))


@pytest.mark.parametrize("name", ["nbest.txt", "nbest_spm.txt"])
@pytest.mark.parametrize("source", ["source.txt", "gold.m2", None])
def test_case_bpe_markers(importer, cases, name, source):
    case = cases / "bpe-markers"
    beams = importer.beams("fairseq", case / name, source=source and case / source)
    assert [beam.source for beam in beams] == read_sentences(case / "source.txt")
    assert top(beams) == read_sentences(case / "top1.txt")
    assert m2(case / "gold.m2", top(beams))[:3] == (2, 0, 0)


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("Type @@ here .", "Ty@@ pe @@ there .", "Type @@ there ."),
        ("Type @@ here .", "Type @@@ @ there .", "Type @@ there ."),
        ("Draw ▁ here .", "Draw ▁ there .", "Draw ▁ there ."),
        ("It 's a & b .", "It &apos;s a &amp; c .", "It 's a & c ."),
        ("Write &amp; .", "Type &amp; .", "Type &amp; ."),
        ("a well known one", "a well @-@ known one", "a well-known one"),
    ],
)
def test_markers_go_unless_the_source_holds_them(importer, source, text, expected):
    assert importer.texts("systems", [text], source=[source]) == [[expected]]


def test_case_crlf_bom(importer, cases):
    case = cases / "crlf-bom"
    beams = importer.beams("systems", case / "hyp.txt", source=case / "source.txt")
    assert not {"\ufeff", "\r"} & set("".join([*top(beams), *(beam.source for beam in beams)]))
    assert m2(case / "gold.m2", top(beams))[:3] == (3, 0, 0)


def test_case_duplicate_candidates(importer, cases):
    case = cases / "duplicate-candidates"
    (beam,) = importer.beams("fairseq", case / "nbest.txt", "--log-base", "e")
    assert [(each.text.split()[2], each.score) for each in beam.candidates] == [
        ("leaves", -0.1),
        ("leave", -0.4),
        ("leaves", -0.7),
        ("leaves", -0.9),
    ]


def test_case_fairseq_log_base(importer, cases):
    (beam,) = importer.beams("fairseq", cases / "fairseq-log-base/nbest.txt")
    scores = [each.score for each in beam.candidates]
    assert scores == pytest.approx([-0.6931, -1.3863], abs=1e-4)
    assert math.exp(scores[0]) / sum(map(math.exp, scores)) == pytest.approx(2 / 3)


def test_case_fairseq_out_of_order(importer, cases):
    case = cases / "fairseq-out-of-order"
    beams = importer.beams("fairseq", case / "nbest.txt", source=case / "source.txt")
    assert [(beam.sentence_id, len(beam.candidates)) for beam in beams] == [
        (at, 2) for at in range(12)
    ]
    assert top(beams) == read_sentences(case / "top1.txt")
    assert beams[0].candidates[0][1:4] == pytest.approx((-1.5 * LN2, 6, -0.25 * LN2))


def test_case_fairseq_unk(importer, cases, caplog):
    case = cases / "fairseq-unk"
    beams = importer.beams("fairseq", case / "nbest.txt", source=case / "source.txt")
    assert beams[0].source == "The quokka sleep all day ."
    assert "<unk> is in 1 of the candidates" in caplog.text
    assert m2(case / "gold.m2", top(beams))[:3] == (1, 1, 0)
    assert "lost a word to <unk>; give --source" in importer.refusal("fairseq", case / "nbest.txt")


def test_case_fewer_than_k(importer, cases):
    case = cases / "fewer-than-k"
    texts = importer.texts("fairseq", case / "nbest.txt", "-k", 3, source=case / "source.txt")
    assert list(map(len, texts)) == [3, 1, 2]
    line = importer.refusal("flat", case / "flat.txt", "-k", 3, source=case / "source.txt")
    assert line.endswith("flat.txt: 9 lines expected (3 sentences x 3) and 6 found")
    assert "needs -k" in importer.refusal("flat", case / "flat.txt", source=case / "source.txt")


def test_case_line_count_mismatch(importer, cases):
    hyp, source = (cases / "line-count-mismatch" / name for name in ("hyp.txt", "source.txt"))
    line = importer.refusal("systems", hyp, source=source)
    assert line == f"gecrank: {hyp} has 2 sentences, but {source} has 3"


def test_case_pipes_in_token(importer, cases):
    case = cases / "pipes-in-token"
    (beam,) = importer.beams("moses", case / "nbest.txt", source=case / "source.txt")
    assert [(each.text, each.score, each.features) for each in beam.candidates] == [
        ("Type ||| between the two columns .", -0.2, {"F0": -0.2}),
        ("Type ||| between the two column .", -0.9, {"F0": -0.9}),
    ]


def test_case_untokenised_hypothesis(importer, cases):
    case = cases / "untokenised-hypothesis"
    arguments, source = ("systems", case / "hyp.txt"), case / "source.txt"
    line = importer.refusal(*arguments, source=source)
    assert "not tokenised" in line and "--tokenize" in line and "--keep-spacing" in line
    tokenised = importer.beams(*arguments, "--tokenize", source=source)
    assert top(tokenised) == read_sentences(case / "hyp_tokenised.txt")
    kept = importer.beams(*arguments, "--keep-spacing", source=source)
    assert m2(case / "gold.m2", top(kept))[:3] == (1, 3, 1)


def test_case_very_long_sentence(importer, cases):
    case = cases / "very-long-sentence"
    beams = importer.beams("fairseq", case / "nbest.txt", source=case / "source.txt")
    assert [len(each.text.split()) for each in beams[0].candidates] == [606, 606]
    assert m2(case / "gold.m2", top(beams))[:3] == (1, 0, 0)


@pytest.mark.parametrize("layout", LISTS)
def test_files_as_people_save_them_read_alike(importer, layout):
    path = importer.folder / "list.txt.gz"
    odd = [f" {line.replace(' at ', '  at' + chr(0xA0))}\t" for line in LISTS[layout]]
    path.write_bytes(gzip.compress(("\ufeff" + "\r\n".join(odd) + "\r\n\r\n").encode()))
    assert importer.texts(layout, path, "-k", 2, source=[*SOURCES, ""]) == TEXTS


@pytest.mark.parametrize("layout", LISTS)
def test_parts_of_a_list_are_joined(importer, layout):
    half = len(LISTS[layout]) // 2
    parts = importer.file(LISTS[layout][:half], "a"), importer.file(LISTS[layout][half:], "b")
    assert importer.texts(layout, parts, "-k", 2, source=SOURCES) == TEXTS


@pytest.mark.parametrize("layout", ["fairseq", "moses"])
def test_sentences_are_put_in_order_and_cut_to_k(importer, layout):
    lines = LISTS[layout][2:] + LISTS[layout][:2]
    assert importer.texts(layout, lines, "-k", 1, source=SOURCES) == [t[:1] for t in TEXTS]


def test_systems_are_named_after_their_files(importer):
    files = tuple(importer.file([t[at] for t in TEXTS], f"{n}.txt") for at, n in enumerate("ab"))
    beam, _ = importer.beams("systems", files, source=SOURCES)
    assert beam.candidates == (
        Candidate(TEXTS[0][0], system="a"),
        Candidate(SOURCES[0], system="b"),
    )


def test_systems_with_one_stem_get_distinct_names(importer):
    files = importer.file(SOURCES, "out.a"), importer.file(SOURCES, "out.b")
    beam, _ = importer.beams("systems", files, source=SOURCES)
    assert [candidate.system for candidate in beam.candidates] == ["out.a", "out.b"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "0 ||| a b ||| d: 0 -1 lm: -3 ||| -4 ||| 0-1=0-1 ||| 0-0 1-1",
            Candidate("a b", score=-4, features={"d_0": 0, "d_1": -1, "lm": -3}),
        ),
        (
            "0 ||| a b ||| 0-0 1-1 2-2 ||| WordScores= -1 -2 -0.5 ||| F0=-3.5 ||| -1.2",
            Candidate("a b", -3.5, 3, -1.2, features={"F0": -3.5}),
        ),
        ("0 |||  ||| score= 2 ||| 1e-3", Candidate("", score=1e-3, features={"feature_score": 2})),
        ("0|||a ||| 1-2 ||| ||| -1", Candidate("a ||| 1-2", score=-1)),
    ],
)
def test_moses_and_marian_fields(importer, line, expected):
    assert importer.beams("moses", [line], source=["a b"])[0].candidates == (expected,)


def test_fairseq_with_gpt2_pieces_takes_the_decoded_text(importer):
    lines = ["S-0\t46 120 7", "W-0\t0.1\tseconds", "H-0\t-1\t46 99 7", f"D-0\t-1\t{TEXTS[0][0]}"]
    assert importer.texts("fairseq", lines, source=SOURCES[:1]) == [TEXTS[0][:1]]
    assert "piece numbers" in importer.refusal("fairseq", lines)


def test_spacing_follows_the_source_unless_told_not_to(importer):
    lines = [json.dumps({"source": "an ice-cold drinks", "candidates": ["an ice - cold drink"]})]
    assert importer.texts("jsonl", lines) == [["an ice-cold drink"]]
    assert importer.texts("jsonl", lines, "--keep-spacing") == [["an ice - cold drink"]]


@pytest.mark.parametrize("with_source", [True, False])
def test_shards_cover_the_corpus_once(importer, with_source):
    sources = [f"Gate {at} open ." for at in range(7)]
    lines = [json.dumps({"source": source, "candidates": [source]}) for source in sources]
    source = sources if with_source else None
    parts = [importer.beams("jsonl", lines, "--shard", f"{at}/3", source=source) for at in range(3)]
    assert list(map(len, parts)) == [2, 2, 3]
    assert list(chain(*parts)) == importer.beams("jsonl", lines)


def test_a_limit_keeps_the_corpus_sample(importer, cli):
    sources = [f"Gate {at} open ." for at in range(30)]
    lines = [json.dumps({"source": source, "candidates": [source]}) for source in sources]
    corpus = importer.folder / "corpus.parquet"
    cli("corpus", "--source", importer.file(sources, "all.txt"), "--limit", 5, "--out", corpus)
    shards = (("--limit", "5", "--shard", f"{at}/2") for at in range(2))
    beams = chain(*(importer.beams("jsonl", lines, *each, source=sources) for each in shards))
    assert [beam[:2] for beam in beams] == list(enumerate(read_sources(corpus)))


def test_a_corpus_table_gives_the_sources(importer, cli):
    corpus = importer.folder / "corpus.parquet"
    cli("corpus", "--source", importer.file(SOURCES[::-1], "source.txt"), "--out", corpus)
    line = importer.refusal("jsonl", LISTS["jsonl"], source=corpus)
    assert "list.txt, line 1: the source is not sentence 1 of corpus.parquet" in line


def test_whole_files_that_do_not_match_are_refused(importer):
    sentences = list(read_demo("test"))
    sources = [each.source for each in sentences]
    by_sentence = [text for each in sentences for text in each.references]
    by_rank = [each.references[rank] for rank in range(4) for each in sentences]
    assert len(importer.beams("flat", by_sentence, "-k", 4, source=sources)) == 120
    assert "check the files and order" in importer.refusal("flat", by_rank, "-k", 4, source=sources)
    pieces = [source.replace("e", "e@@ ") for source in sources]
    assert "cut into subwords" in importer.refusal("systems", pieces, source=pieces)


@pytest.mark.parametrize(
    ("layout", "lines", "message"),
    [
        ("jsonl", ["", '{"source": "a", '], "list.txt, line 2: not one JSON object a line"),
        ("jsonl", ["[" * 100_000], "line 1: the JSON holds too long a number, or nests too deeply"),
        ("jsonl", ['{"hyps": []}'], "must be a JSON object with 'candidates'"),
        ("jsonl", ['{"candidates": ["\\ud800"]}'], "line 1: not UTF-8"),
        ("jsonl", LISTS["jsonl"][:1], "list.txt has 1 sentences, but source.txt has 2"),
        ("jsonl", ["x" * (MAX_LINE_CHARACTERS + 1)], "line 1: longer than 1,000,000 characters"),
        ("fairseq", ["loading model"], "not fairseq's output"),
        ("fairseq", ["H-1\t-1\ta"], "id 0 has no candidates, though id 1 has"),
        ("fairseq", LISTS["fairseq"] * 2, "line 5: id 0 appears again"),
        ("fairseq", [*LISTS["fairseq"][:2], "S-1\tb"], "line 3: a source has no H- line"),
        ("fairseq", ["H-0\t-inf\ta"], "line 1: a score must be a finite number, not '-inf'"),
        ("fairseq", ["S-0\tBats <unk> .", "H-0\t-1\ta"], "the source is not sentence 1"),
        ("fairseq", ["H-0\t-1\t" + "a " * (MAX_SENTENCE_TOKENS + 1)], "the limit is 5,000"),
        ("fairseq", ["H-0\t-1\ta"] * (MAX_CANDIDATES + 9), "line 2049: a sentence has more than"),
        ("moses", ["0 ||| a ||| ||| -1"] * (MAX_CANDIDATES + 9), "line 2049: a sentence has more"),
        ("moses", ["0 ||| a ||| -1"], "line 1: a line must read ID ||| TEXT"),
        ("moses", ["0 ||| a ||| F0= -1 ||| -1,5"], "not '-1,5'"),
        ("flat", [*LISTS["flat"], "more"], "4 lines expected (2 sentences x 2) and 5 found"),
        ("flat", LISTS["flat"][:3], "4 lines expected (2 sentences x 2) and 3 found"),
    ],
)
def test_bad_lists_get_one_line_and_no_output(importer, layout, lines, message):
    assert message in importer.refusal(layout, lines, "-k", 2, source=SOURCES)


def test_bad_options_get_one_line(importer):
    assert "holds no candidates" in importer.refusal("jsonl", [])
    assert "give --source" in importer.refusal("moses", LISTS["moses"])
    assert "needs --source" in importer.refusal("systems", SOURCES)
    assert "at least 1" in importer.refusal("jsonl", LISTS["jsonl"], "-k", 0)
    assert "more than 2,048" in importer.refusal("flat", SOURCES, "-k", 10**20, source=SOURCES)
    assert "I/N" in importer.refusal("jsonl", LISTS["jsonl"], "--shard", "2/2")


FRAGMENTS = [
    *["\n", "\r", "\t", " ", "\0", "\ufeff", "\u2028", "|||", "=", ":", ",", "@@", "▁", "<unk>"],
    *["S-0\t", "\nH-1\t", "\nP-1 ", "\nD-0\t", "WordScores=", "0-0", "nan", "1e999", "9" * 5000],
    *['"', "\\", "\\ud800", "[", "]", "{", "}", "null", '{"text": "a", "length": 1e30}', "-", "²"],
]
changes = st.tuples(st.integers(0, 200), st.integers(0, 12), st.sampled_from(FRAGMENTS))


@pytest.mark.parametrize("layout", LISTS)
@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(changes=st.lists(changes, max_size=4), with_source=st.booleans())
def test_a_damaged_list_gives_sound_beams_or_one_line(importer, layout, changes, with_source):
    text = "\n".join(LISTS[layout])
    for at, size, fragment in changes:
        at %= len(text) + 1
        text = text[:at] + fragment + text[at + size :]
    source = importer.file(SOURCES, "source.txt") if with_source else None
    try:
        import_candidates([importer.file([text])], layout, importer.out, source, k=2)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        beams = list(read_beams(importer.out))
        assert [beam.sentence_id for beam in beams] == list(range(len(beams)))
        assert not with_source or [beam.source for beam in beams] == SOURCES


@pytest.mark.parametrize(("name", "before", "after"), [("t5-base", 62, 63.8), ("t5gec", 63, 66.4)])
def test_restoring_spacing_on_conll14(importer, data, name, before, after):
    lists, gold = data / f"nbest/{name}/conll14-test.jsonl", data / "corpora/conll14/test.m2"
    kept = importer.beams("jsonl", lists, "--keep-spacing", source=gold)
    assert 100 * m2(gold, top(kept)).f == pytest.approx(before, abs=0.05)
    restored = importer.beams("jsonl", lists, source=gold)
    assert 100 * m2(gold, top(restored)).f == pytest.approx(after, abs=0.15)


def test_the_sources_of_a_corpus_table_are_not_held_in_memory(tmp_path):
    words, size = "word " * 100, 60_000
    write_corpus(tmp_path / "corpus.parquet", (Sentence(f"{words}{n}") for n in range(size)))
    tracemalloc.start()
    sources = read_sources(tmp_path / "corpus.parquet")
    assert len(sources) == size
    assert all(source == f"{words}{n}" for n, source in enumerate(sources))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < size * len(words) / 4
