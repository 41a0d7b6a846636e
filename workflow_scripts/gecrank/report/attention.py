"""VERNet's Figure 5: where it looks when it judges one word."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unicodedata import east_asian_width

from gecrank.formats.attention import Attention
from gecrank.report.blocks import Figure
from gecrank.report.records import Run
from gecrank.report.templates import template

DATA = Path(__file__).with_name("attention_data")
# In pixels, for a fixed-width font.
WIDTH, MARGIN, LETTER, LINE, GAP = 920, 112, 7.2, 21, 10
LONGEST_WORD = 40
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


class Word(NamedTuple):
    text: str
    x: float
    y: float
    width: float
    heat: float  # from 0 to 1, against the node's heaviest word
    is_query: bool


class Band(NamedTuple):
    """One node's lines."""

    y: float
    gamma: float
    score: float
    is_chosen: bool
    words: list[Word]


def attention_figures(run: Run) -> Iterator[Figure]:
    for scorer, sentences in run.attention.items():
        for number, sentence in enumerate(sentences, 1):
            bands = list(_bands(sentence))
            height = bands[-1].words[-1].y + LINE + GAP
            svg = template(DATA / "attention.svg").render(bands=bands, width=WIDTH, height=height)
            word = sentence.nodes[sentence.node].text[sentence.query]
            title = f"VERNet’s Figure 5: judging “{word[:LONGEST_WORD]}”"
            caption = (
                f"Each node is the source above one candidate. {scorer} rates node"
                f" {sentence.node + 1} highest (f), and the boxed word is the one being judged."
                " Darker words get more of its attention within their node (α); γ is each node's"
                " share of the evidence."
            )
            name = f"vernet-figure-5-{scorer}-{number}"
            yield Figure(name, title, caption, svg, is_wide=True)


def _bands(sentence: Attention) -> Iterator[Band]:
    y = GAP / 2
    for place, node in enumerate(sentence.nodes):
        top, heaviest = y, max(node.alpha) or 1
        words: list[Word] = []
        query = len(node.source) + sentence.query if place == sentence.node else None
        for side in node.source, node.text:
            x = float(MARGIN)
            for word in side:
                text = _NOT_XML.sub("\ufffd", word[:LONGEST_WORD])
                width = LETTER * sum(1 + (east_asian_width(letter) in "WF") for letter in text)
                if x + width > WIDTH - LETTER:
                    x, y = MARGIN + 3 * LETTER, y + LINE
                heat = node.alpha[len(words)] / heaviest
                words.append(Word(text, x, y, width, heat, len(words) == query))
                x += width + LETTER
            y += LINE
        yield Band(top, node.gamma, node.score, place == sentence.node, words)
        y += GAP
