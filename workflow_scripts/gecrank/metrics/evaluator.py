"""One metric and one gold, against which any number of outputs are read and scored."""

from collections.abc import Sequence
from typing import Any

from gecrank.formats.records import Sentence
from gecrank.metrics.base import GleuScore, Score, Statistics
from gecrank.metrics.fscore import FMetric, count
from gecrank.metrics.gold import extractor, gold_annotations, hypothesis_text, unannotated
from gecrank.metrics.inputs import File, Output, Text, read_gold, read_output
from gecrank.metrics.registry import make_metric
from gecrank.metrics.tokenisation import (
    report_unknown_words,
    require_tokenised_alike,
    tokenise_alike,
)
from gecrank.runtime.errors import InputError


class Evaluator:
    def __init__(
        self,
        metric: str,
        *,
        gold: File | Sequence[Sentence] | None = None,
        source: Text | None = None,
        references: Sequence[Text] = (),
        tokenize: bool = False,
        as_is: bool = False,
        **options: Any,
    ) -> None:
        if tokenize and as_is:
            raise InputError("give --tokenize or --as-is, not both")
        self.metric = make_metric(metric, **options)
        self.gold = read_gold(gold, source, references)
        self.tokenize = tokenize
        self.as_is = as_is
        self._annotated: dict[bool, list[Sentence]] = {}

    def read(self, hypothesis: Text, label: str = "the hypothesis") -> Output:
        output, gold = read_output(hypothesis, self.gold, label), self.gold.sentences
        if texts := output.texts:
            if self.tokenize:
                tokenised = tokenise_alike(gold, texts, self.metric.language)
                output = Output(output.name, list(tokenised))
            elif not self.as_is:
                require_tokenised_alike(output.name, gold, texts)
            report_unknown_words(output.name, gold, texts)
        return output

    def statistics(self, output: Output) -> list[Statistics]:
        if isinstance(self.metric, FMetric):
            return self.metric.statistics(self._with_edits(self.metric), output.hypotheses)
        paired = zip(self.gold.sentences, output.hypotheses, strict=True)
        texts = [hypothesis_text(sentence.source, hypothesis) for sentence, hypothesis in paired]
        return self.metric.statistics(self.gold.sentences, texts)

    def score(
        self, output: Output, sentences: bool = False, categories: int | None = None
    ) -> Score:
        metric = self.metric
        if categories not in (None, 1, 2, 3):
            raise InputError(f"categories must be 1, 2 or 3, not {categories!r}")
        if isinstance(metric, FMetric):
            typed = categories is not None
            outcomes = metric.outcomes(self._with_edits(metric, typed), output.hypotheses, typed)
            return metric.corpus(count(outcomes))._replace(
                signature=self.signature(output),
                categories=metric.by_category(outcomes, categories) if categories else None,
                sentences=metric.by_sentence(outcomes) if sentences else None,
            )
        if categories:
            raise InputError(f"{metric.name} has no error categories")
        statistics = self.statistics(output)
        score = metric.corpus(statistics)
        assert isinstance(score, GleuScore)
        return score._replace(
            signature=self.signature(output),
            sentences=list(map(metric.sentence, statistics)) if sentences else None,
        )

    def signature(self, *outputs: Output) -> str:
        """The metric's own, and what was done to these outputs and to the gold."""
        metric, fields = self.metric, self.metric.signature.split("|")
        has_text = any(output.texts for output in outputs)
        if self.tokenize and has_text:
            from importlib.metadata import version

            fields.append(f"tokenize:spacy-{version('spacy')}")
        extracts_output = has_text and metric.name == "errant"
        if isinstance(metric, FMetric) and (extracts_output or self._extracts_gold()):
            fields += extractor(metric.language, metric.threads).signature.split("|")
        return "|".join(dict.fromkeys(fields))

    def _extracts_gold(self) -> bool:
        return any(source != text for source, text in unannotated(self.gold.sentences))

    def _with_edits(self, metric: FMetric, typed: bool = False) -> list[Sentence]:
        """The gold, with edits extracted from bare references once for all outputs."""
        typed = typed or metric.needs_types
        if typed not in self._annotated:
            gold = self.gold.sentences
            annotations = gold_annotations(gold, metric.language, metric.threads, typed)
            self._annotated[typed] = [
                Sentence(one.source, (), own) for one, own in zip(gold, annotations, strict=True)
            ]
        return self._annotated[typed]
