"""The detectors' losses: sums over a sentence's slots, and a mean over sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch.nn import functional

from gecrank.formats.records import Beam
from gecrank.modeling.devices import Compute
from gecrank.modeling.store import Example
from gecrank.modeling.updates import Loss
from gecrank.scorers.baselines.recurrent.forms import Batch, Forms
from gecrank.scorers.baselines.recurrent.network import Network
from gecrank.scorers.baselines.recurrent.settings import LSTMSettings
from gecrank.scorers.baselines.words import START


def faulty_share(beam: Beam) -> float:
    """The share of annotators who found an error in the source."""
    return sum(0 in labels for labels in beam.source_labels) / len(beam.source_labels)


@dataclass(frozen=True)
class DetectorTask:
    model: Network
    settings: LSTMSettings
    forms: Forms

    def example(self, beam: Beam) -> Example:
        targets = (1 - np.mean(beam.source_labels, 0), [faulty_share(beam)])
        slots = self.forms.encode(beam.source)
        parts = [slots, *(np.array(each, np.float32).view(np.int32) for each in targets)]
        return Example(parts, len(slots))

    def loss(self, batch: Sequence[Example], compute: Compute, random: np.random.Generator) -> Loss:
        model, settings = self.model, self.settings
        slots, *targets = zip(*(example.parts for example in batch), strict=True)
        wrong, faulty = (compute.put(np.concatenate(each).view(np.float32)) for each in targets)
        sentences = Batch(slots, self.forms, compute)
        reading, rows, words = model(sentences), sentences.rows, sentences.words
        if reading.sentences is None:
            total = functional.binary_cross_entropy_with_logits(
                reading.tokens, wrong, reduction="sum"
            )
        else:
            errors = reading.tokens.sigmoid()
            lowest, highest = rows.filled(errors, 2).amin(1), rows.filled(errors, -1).amax(1)
            extremes = lowest.square() + (highest - faulty).square()
            misses = (reading.sentences.sigmoid() - faulty).square()
            total = (misses + settings.attention_weight * extremes).sum()
        if settings.variant != "attn" and settings.lm_weight:
            ahead = model.next_word(reading.rightward, rows.shifted(words, 1, START), sentences)
            back = model.previous_word(reading.leftward, rows.shifted(words, -1, START), sentences)
            total = total + settings.lm_weight * (ahead + back)
        if settings.variant == "joint":
            between = model.middle_word(rows.around(reading.spelt, (-1, 1)), words, sentences)
            total = total + (errors - wrong).square().sum() + settings.character_lm_weight * between
        return Loss(total, len(batch))
