"""Picks a few sentences, and reads where VERNet looks when it judges them."""

from collections.abc import Iterable, Iterator
from typing import Any

from rapidfuzz.distance import Prefix

from gecrank.formats.attention import Attention, Node
from gecrank.formats.records import Beam, Scores
from gecrank.pipeline.model import Model
from gecrank.runtime.errors import InputError
from gecrank.runtime.sample import sample

TOKENS = range(3, 31)  # of each side: enough to have a context, and few enough to read
POOL = 48  # sentences that are scored, to choose from
END = "[SEP]"


def attend(model: Model, beams: Iterable[Beam], count: int) -> Iterator[Attention]:
    """The gold plays no part in the choice, so what is shown is not picked for being right."""
    if model.manifest.kind != "vernet":
        cause = f"holds a {model.manifest.kind} scorer, but only vernet has this attention"
        raise InputError(cause, model.folder)
    pool = sample(filter(_is_readable, beams), max(POOL, count))
    scored = sorted(zip(pool, model.score(pool), strict=True), key=lambda pair: _dullness(*pair))
    vernet: Any = model.scorer
    for beam, scores in scored:
        if count and (weights := _weights(vernet, beam)):
            count -= 1
            yield _attention(beam, scores, weights)


def _weights(vernet: Any, beam: Beam) -> Any:
    try:
        return vernet.attention(beam)
    except InputError:  # too long for one window, so another sentence takes its place
        return None


def _is_readable(beam: Beam) -> bool:
    texts = {candidate.text for candidate in beam.candidates}
    return len(texts) > 1 and all(len(text.split()) in TOKENS for text in {beam.source, *texts})


def _choice(scores: Scores) -> int:
    return scores.candidates.index(max(scores.candidates))


def _dullness(beam: Beam, scores: Scores) -> tuple[bool, bool]:
    """First come sentences that VERNet corrects, and does so unlike the top beam."""
    text = beam.candidates[_choice(scores)].text
    return text == beam.source, text == beam.candidates[0].text


def _attention(beam: Beam, scores: Scores, weights: Any) -> Attention:
    node, source = _choice(scores), [*beam.source.split(), END]
    texts = [[*candidate.text.split(), END] for candidate in beam.candidates]
    # The first word that it changes, or the end slot if there is none.
    query = min(Prefix.similarity(source, texts[node]), len(texts[node]) - 1)
    nodes = [
        Node(
            source=source,
            text=text,
            score=scores.candidates[place],
            gamma=float(weights.gamma[place]),
            alpha=weights.alpha[node][place][len(source) + query].tolist(),
        )
        for place, text in enumerate(texts)
    ]
    return Attention(sentence_id=beam.sentence_id, nodes=nodes, node=node, query=query)
