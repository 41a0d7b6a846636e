"""Where a list's candidates come from, and what a tuned selector must therefore find again."""

import logging
from collections.abc import Sequence
from typing import Self

from pydantic import model_validator

from gecrank.edits.pool import Pool
from gecrank.formats.records import Beam, Edit
from gecrank.runtime.errors import InputError
from gecrank.runtime.settings import Settings
from gecrank.selectors.base import Scored
from gecrank.selectors.features import GENERATOR_SCORES, candidate_features
from gecrank.selectors.vote import elect

logger = logging.getLogger(__name__)

RETUNE = "run `gecrank tune` on dev candidates like these"


class Origin(Settings):
    """One generator's ranked lists, or the outputs of several systems."""

    systems: tuple[str, ...] = ()
    generator: str | None = None  # the feature that holds the generator's score, if any
    features: tuple[str, ...] = ()  # all that every candidate has, the generator's first

    @model_validator(mode="after")
    def _generator_leads(self) -> Self:
        if self.generator and self.features[:1] != (self.generator,):
            raise ValueError(f"features must start with the generator's, {self.generator!r}")
        return self

    @classmethod
    def of(cls, items: Sequence[Scored]) -> Self:
        named = [{each.system for each in item.beam.candidates if each.system} for item in items]
        systems = sorted(set.intersection(*named)) if named else []
        # A lone copy of the source leaves nothing to weigh, so it may lack any feature.
        contested = [item for item in items if not _is_lone_copy(item.beam)] or items
        rows = [row for item in contested for row in candidate_features(item)]
        complete = set(rows[0]).intersection(*rows)
        ignored = {"length", *(GENERATOR_SCORES if len(systems) > 1 else ())}
        for name in sorted(set().union(*rows) - complete - ignored):
            logger.warning("leaving out the feature %r, which some dev candidates lack", name)
        others = tuple(sorted(complete - {"rank", "length", *GENERATOR_SCORES}))
        if len(systems) > 1:  # whose own scores cannot be compared
            return cls(systems=tuple(systems), features=others)
        generator = next((name for name in ("log_prob", "score") if name in complete), None)
        return cls(generator=generator, features=(generator, *others) if generator else others)

    @property
    def baseline(self) -> str:
        """What there is with no tuning."""
        return "the plain vote" if self.systems else "the top beam"

    def baseline_edits(self, beam: Beam, pool: Pool) -> list[Edit]:
        if self.systems:
            return elect(pool, len(beam.candidates))
        return [edit for edit, ranks in pool.items() if ranks[0] == 0]

    def system_numbers(self, beam: Beam) -> list[int]:
        """Each candidate's place in `systems`, or -1."""
        names = [each.system for each in beam.candidates]
        if absent := set(self.systems).difference(names):
            raise InputError(
                f"sentence {beam.sentence_id} has no candidate from {min(absent)!r}, one of the"
                f" systems that this one combines; supply it, or {RETUNE}"
            )
        return [self.systems.index(name) if name in self.systems else -1 for name in names]


def _is_lone_copy(beam: Beam) -> bool:
    return [each.text for each in beam.candidates] == [beam.source]
