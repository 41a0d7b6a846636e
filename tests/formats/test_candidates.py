import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gecrank.formats import parquet
from gecrank.formats.candidates import RESERVED, read_beams, write_beams
from gecrank.formats.corpus import read_corpus
from gecrank.formats.nbest.values import MAX_CANDIDATES, MAX_FEATURES, beams_from, feature_column
from gecrank.formats.records import Annotation, Beam, Candidate, Edit
from gecrank.runtime.errors import InputError

EDIT = Edit(1, 2, "hunt", "R:VERB:SVA")
LABELLED = Beam(
    0,
    "Owls hunts",
    (
        Candidate("Owls hunt", -1.5, 3, -0.5, "a", {"lm": 2.0}, (EDIT,), ((1, 1, 1), (1, 0, 1))),
        Candidate("Owls hunts", edits=(), labels=((1, 0, 1), (1, 1, 1))),
    ),
    ("Owls hunt", "Owls hunts"),
    (Annotation(0, (EDIT,)), Annotation(3, ())),
    ((EDIT,), ()),
    ((1, 0, 1), (1, 1, 1)),
)
ROWS = {"sentence_id": [0, 0, 1], "rank": [0, 1, 0], "source": list("ssu"), "text": list("abc")}
PLAIN = [Beam(0, "s", (Candidate("a"), Candidate("b"))), Beam(1, "u", (Candidate("c"),))]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "candidates.parquet"


@pytest.fixture(autouse=True)
def small_row_groups(monkeypatch):
    monkeypatch.setattr(parquet, "ROW_GROUP", 3)


@pytest.mark.parametrize("count", [0, 1, 7])
def test_beams_survive_a_round_trip(path, count):
    beams = [LABELLED._replace(sentence_id=2 * at) for at in range(count)]
    write_beams(path, beams)
    assert list(read_beams(path)) == beams


def test_features_and_labels_that_appear_late_are_kept(path):
    beams = [Beam(at, "s", (Candidate("a", features={f"f{at // 4}": at}),)) for at in range(12)]
    beams.append(LABELLED._replace(sentence_id=12))
    write_beams(path, beams)
    assert list(read_beams(path)) == beams
    assert list(path.parent.iterdir()) == [path]


def test_too_many_features_are_refused(path):
    features = {f"f{at}": 0.0 for at in range(MAX_FEATURES + 1)}
    with pytest.raises(InputError, match="more than 1,000 different features"):
        write_beams(path, [Beam(0, "s", (Candidate("a", features=features),))])


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda frame: frame.iloc[[1, 2, 0]], id="shuffled"),
        pytest.param(lambda frame: frame.set_index(["sentence_id", "rank"]), id="indexed"),
        pytest.param(lambda frame: frame.assign(rank=[1.0, 5.0, 1.0]), id="float-ranks"),
        pytest.param(lambda frame: frame.astype({"source": "category"}), id="categories"),
        pytest.param(lambda frame: frame.assign(sentence_id=["0", "0", "1"]), id="text-ids"),
        pytest.param(lambda frame: frame.assign(text=[" a", "b\r\n", "\ufeffc"]), id="spaces"),
        pytest.param(lambda frame: frame.assign(source=["s", "s\xa0", "u"]), id="source-spaces"),
        pytest.param(lambda frame: frame.assign(length=math.nan, system=None), id="nothing"),
        pytest.param(lambda frame: frame.assign(note="x"), id="other-column"),
    ],
)
def test_a_table_from_pandas_reads_the_same(path, change):
    change(pd.DataFrame(ROWS)).to_parquet(path)
    assert list(read_beams(path)) == PLAIN


def test_a_labelled_table_survives_pandas(path):
    write_beams(path, [LABELLED])
    pd.read_parquet(path).iloc[::-1].to_parquet(path)
    assert list(read_beams(path)) == [LABELLED]


def test_nan_is_missing_and_numbers_are_features(path):
    more = {"length": [2.0, math.nan, None], "lm": [math.nan, 1, 2], "ok": [True, False, None]}
    pq.write_table(pa.table(ROWS | more), path)
    assert next(read_beams(path)).candidates == (
        Candidate("a", length=2, features={"ok": 1.0}),
        Candidate("b", features={"lm": 1.0, "ok": 0.0}),
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"rank": [0, 0, 0]}, "two rows have sentence_id 0 and rank 0"),
        ({"source": list("stu")}, "sentence_id 0 has two different sources"),
        ({"text": ["a", None, "c"]}, "'text' has a missing value"),
        ({"sentence_id": [0, math.nan, 1]}, "'sentence_id' has a missing value"),
        ({"sentence_id": [-1, -1, 0]}, "negative"),
        ({"sentence_id": list("xxy")}, "'sentence_id' holds string values"),
        ({"rank": [0, 0.5, 0]}, "'rank' holds double values"),
        ({"text": [["a"], ["b"], ["c"]]}, "'text' holds list"),
        ({"text": [1.5, 2.5, 3.5]}, "'text' holds double"),
        ({"score": [0, -math.inf, 0]}, "'score' holds an infinite number"),
        ({"lm": [0, math.inf, 0]}, "'lm' holds an infinite number"),
        ({"edits": [1, 2, 3]}, "'edits' holds int64"),
        ({"edits": [[{"start": 0}], [], []]}, "'edits'"),
    ],
)
def test_an_unsound_table_gets_one_line(path, columns, message):
    pq.write_table(pa.table(ROWS | columns), path)
    with pytest.raises(InputError, match=message):
        list(read_beams(path))


def test_other_files_get_one_line(path):
    pq.write_table(pa.table(ROWS).replace_schema_metadata({parquet.VERSION_KEY: "99"}), path)
    with pytest.raises(InputError, match="format version 99"):
        list(read_beams(path))
    write_beams(path, [LABELLED])
    with pytest.raises(InputError, match="holds candidates, where a corpus is needed"):
        list(read_corpus(path))
    whole = path.read_bytes()
    path.write_bytes(whole[:-20])
    with pytest.raises(InputError, match="not a Parquet file"):
        list(read_beams(path))
    path.write_bytes(whole[:4] + bytes(200) + whole[204:])
    with pytest.raises(InputError, match="damaged"):
        list(read_beams(path))


def test_a_changed_byte_of_text_is_noticed(path):
    write_beams(path, [LABELLED])
    path.write_bytes(path.read_bytes().replace(b"Owls", b"Awls", 1))
    with pytest.raises(InputError, match="damaged"):
        list(read_beams(path))


def test_python_values_become_beams():
    records = [
        {"text": " a  b", "log_prob": np.float32(-2), "length": 3.0, "lm": 1, "note": "x"},
        {"text": "c", "score": math.nan, "system": "s", "edits": 2, "features": {"qe": 0.5}},
        Candidate("d", features={"lm": 3}),
        "e",
    ]
    (beam,) = beams_from(np.array(["a\tb"]), (records,))
    assert beam == Beam(
        0,
        "a b",
        (
            Candidate("a b", -2.0, 3, features={"lm": 1.0}),
            Candidate("c", system="s", features={"feature_edits": 2.0, "qe": 0.5}),
            Candidate("d", features={"lm": 3.0}),
            Candidate("e"),
        ),
    )


def test_records_with_ranks_are_put_in_order():
    (beam,) = beams_from(["s"], [[{"text": "b", "rank": 1}, {"text": "a", "rank": 0}]])
    assert beam == PLAIN[0]


def test_no_feature_takes_a_fixed_column():
    assert not RESERVED.keys() & set(map(feature_column, RESERVED))


@pytest.mark.parametrize(
    ("sources", "candidates", "message"),
    [
        ("ab", [["a"], ["b"]], "sources must be a list"),
        (["s", "t"], [["a"]], "candidates has 1 sentences, but sources has 2"),
        (["s"], ["abc"], "index 0: the candidates must be a list"),
        ([None], [["a"]], "the source must be a string"),
        (["s"], [[]], "there are no candidates"),
        (["s"], [[("a", -1)]], "a string or a record with 'text'"),
        (["s"], [[{"text": "a", "score": "high"}]], "'score' must be a number"),
        (["s"], [[{"text": "a", "lm": 10**400}]], "'lm' must be a finite number"),
        (["s"], [[{"text": "a", "length": 2.5}]], "'length' must be a count"),
        (["s"], [["a"] * (MAX_CANDIDATES + 1)], "more than 2,048 candidates"),
    ],
)
def test_bad_python_values_get_one_line(sources, candidates, message):
    with pytest.raises(InputError, match=message):
        beams_from(sources, candidates)


def test_values_and_the_catalogue_import_nothing_heavy():
    imports = "import sys, gecrank.formats.nbest.values, gecrank.corpora.catalogue"
    check = "assert not {'pyarrow', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", f"{imports}; {check}"], check=True)
