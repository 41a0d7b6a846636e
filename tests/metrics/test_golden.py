"""The official tools' scores on real data."""

import json
from pathlib import Path

import pytest

from gecrank.formats.text import write_lines


def golden_rows(data, metric):
    rows = map(json.loads, (data / "golden/scores.jsonl").read_text().splitlines())
    return [row for row in rows if row["metric"] == metric]


def hypothesis_file(row, data, folder):
    path = data / row["hypothesis"]
    if "rank" not in row:
        return path
    beams = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    write_lines(folder / "hyp.txt", (beam["candidates"][row["rank"]]["text"] for beam in beams))
    return folder / "hyp.txt"


@pytest.mark.parametrize("metric", ["m2", "errant"])
def test_every_golden_count(cli, data, tmp_path, metric):
    rows = golden_rows(data, metric)
    assert rows
    for row in rows:
        hypothesis = hypothesis_file(row, data, tmp_path)
        score = json.loads(
            cli("evaluate", metric, hypothesis, "--gold", data / row["gold"], "--json").out
        )
        assert {**row, **{key: score[key] for key in ("tp", "fp", "fn")}} == row


def test_every_golden_gleu(cli, data, tmp_path):
    rows = golden_rows(data, "gleu")
    assert rows
    for row in rows:
        stem = data / row["gold"]
        gold = ["--source", f"{stem}.src", *(f"--ref={stem}.ref{at}" for at in range(4))]
        outcome = cli("evaluate", "gleu", hypothesis_file(row, data, tmp_path), *gold, "--json")
        assert round(json.loads(outcome.out)["gleu"], 6) == row["gleu"]


def test_every_sentence_has_the_official_annotator_and_counts(cli, data):
    rows = {Path(row["hypothesis"]).stem: row for row in golden_rows(data, "m2")}
    tables = sorted((data / "golden/m2-per-sentence").glob("*.tsv"))
    assert tables
    for table in tables:
        files = data / rows[table.stem]["hypothesis"], "--gold", data / rows[table.stem]["gold"]
        score = json.loads(cli("evaluate", "m2", *files, "--sentences", "--json").out)
        ours = [
            [one["annotator"], one["tp"], one["tp"] + one["fp"], one["tp"] + one["fn"]]
            for one in score["sentences"]
        ]
        assert ours == [list(map(int, line.split())) for line in table.read_text().splitlines()[1:]]
