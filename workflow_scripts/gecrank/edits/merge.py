"""Joins alignment steps into edits, by ERRANT's strategies.

ERRANT's own rule search takes up to the fourth power of a run's length, which is hours on a
looping candidate. This one gives the same edits in quadratic time.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from string import punctuation

from rapidfuzz.distance import Indel

from gecrank.edits.analysis import OPEN_CLASSES, UNTAGGED, Reading
from gecrank.edits.steps import DELETE, INSERT, SUBSTITUTE, Step

CONTENT = OPEN_CLASSES | {"AUX", UNTAGGED}
VERBAL = {"AUX", "PART", "VERB"}
POSSESSIVE = "POS"

# Whether two steps that touch belong to one run.
STRATEGIES: dict[str, Callable[[int, int], bool]] = {
    "rules": lambda a, b: a < 0 and b < 0,  # a transposition stands alone
    "all-split": lambda a, b: False,
    "all-merge": lambda a, b: True,
    "all-equal": lambda a, b: a == b,
}


def merge(
    steps: list[Step], strategy: str, source: Sequence[Reading], target: Sequence[Reading]
) -> Iterator[tuple[Step, Step]]:
    """The first and last step of each edit, in order."""
    together = STRATEGIES[strategy]
    first = 0
    for end, step in enumerate(steps, 1):
        if end < len(steps):
            following = steps[end]
            if step.end == following.start and together(step.operation, following.operation):
                continue
        run, first = steps[first:end], end
        if strategy == "rules" and len(run) > 1 and not _is_one_gap(run):
            yield from ((run[a], run[b - 1]) for a, b in _Run(run, source, target).edits())
        else:
            yield run[0], step


def _is_one_gap(steps: Sequence[Step]) -> bool:
    """Whether the steps all insert, or all delete."""
    first, last = steps[0], steps[-1]
    return first.start == last.end or first.target_start == last.target_end


# A rule's verdict: the steps between the two cuts are one edit, and each side is searched again.
Cuts = tuple[int, int]


class _Run:
    """Neighbouring substitutions, insertions and deletions.

    A range a..b holds steps a to b-1. Tables indexed by these boundaries make each rule's test
    take constant time.
    """

    def __init__(
        self, steps: list[Step], source: Sequence[Reading], target: Sequence[Reading]
    ) -> None:
        self.steps, self.source, self.target = steps, source, target
        self.i = [step.start for step in steps] + [steps[-1].end]
        self.j = [step.target_start for step in steps] + [steps[-1].target_end]
        self.substitutions = _totals([step.operation == SUBSTITUTE for step in steps])
        old = [source[step.start] if step.operation != INSERT else None for step in steps]
        new = [target[step.target_start] if step.operation != DELETE else None for step in steps]
        self.old_letters, self.old_offsets = _letters(old)
        self.new_letters, self.new_offsets = _letters(new)
        self.classes = [{each.pos for each in pair if each} for pair in zip(old, new, strict=True)]
        self.nonverbal = _totals([not each <= VERBAL for each in self.classes])
        self.mixed = _totals([len(each) > 1 or UNTAGGED in each for each in self.classes])
        self.changes = _totals([a != b for a, b in pairwise(self.classes)])

    def edits(self) -> list[Cuts]:
        edits: list[Cuts] = []
        pending = [(0, len(self.steps), len(self.steps))]
        while pending:
            low, high, longest = pending.pop()
            if high - low > 1 and (found := self._search(low, high, longest)):
                (a, b), longest = found
                edits += [(a, b)] if a < b else []
                pending += [(low, a, longest), (b, high, longest)]
            elif high - low > 1 and self._stays_whole(low, high):
                edits.append((low, high))
            else:
                edits += pairwise(range(low, high + 1))
        return sorted(edits)

    def _search(self, low: int, high: int, longest: int) -> tuple[Cuts, int] | None:
        """Apply the rules to the longest, then earliest, range with a substitution that fits one.

        A range longer than `longest` fitted none in an enclosing search. That can only have
        changed if it now starts the search.
        """
        substitutions = self.substitutions
        if substitutions[low] == substitutions[high]:
            return None
        if POSSESSIVE in (self.source[self.i[low]].tag, self.target[self.j[low]].tag):
            return (low, low + 1), longest
        for length in range(high - low, 1, -1):
            for a in range(low, high - length + 1 if length <= longest else low + 1):
                b = a + length
                if substitutions[a] < substitutions[b]:
                    cuts = self._join(a, b, a == low)
                    if not cuts and length == 2:
                        cuts = self._part(a, b == high)
                    if cuts:
                        return cuts, min(length, longest)
        return None

    def _join(self, a: int, b: int, is_first: bool) -> Cuts | None:
        source, target, i, j = self.source, self.target, self.i[b], self.j[b]
        old_count, new_count = i - self.i[a], j - self.j[a]
        old, new = source[i - 1], target[j - 1]
        if old.tag == POSSESSIVE or new.tag == POSSESSIVE:
            return b - 2, b
        if old.text.lower() == new.text.lower():
            # A capital moves to an added word, or from a dropped one.
            if is_first and (
                (old_count == 1 and target[self.j[a]].text[0].isupper())
                or (new_count == 1 and source[self.i[a]].text[0].isupper())
            ):
                return a, b
            # The case follows from the punctuation before it.
            if (old_count > 1 and _is_punctuation(source[i - 2])) or (
                new_count > 1 and _is_punctuation(target[j - 2])
            ):
                return b - 2, b
        # Only spaces, hyphens, apostrophes and case differ.
        p, q, r, s = (
            self.old_offsets[a],
            self.old_offsets[b],
            self.new_offsets[a],
            self.new_offsets[b],
        )
        if q - p == s - r and self.old_letters[p:q] == self.new_letters[r:s]:
            return a, b
        # A phrase of one part of speech, or a verb group, changes length.
        if old_count != new_count and (
            self.nonverbal[a] == self.nonverbal[b]
            or (self.mixed[a] == self.mixed[b] and self.changes[a] == self.changes[b - 1])
        ):
            return a, b
        return None

    def _part(self, a: int, is_last: bool) -> Cuts | None:
        """Whether steps a and a+1 are separate edits."""
        pair = self.steps[a : a + 2]
        replaced = [step for step in pair if step.operation == SUBSTITUTE]
        if (
            len(replaced) == 2
            or self._similarity(replaced[0]) > 0.75
            or (is_last and "DET" in self.classes[a + 1])
        ):
            return a + 1, a + 1
        return None

    def _similarity(self, step: Step) -> float:
        old, new = self.source[step.start], self.target[step.target_start]
        return 1 - Indel.normalized_distance(old.text, new.text)

    def _stays_whole(self, low: int, high: int) -> bool:
        """Whether a range that fits no rule is one edit, or else one edit a step."""
        if self.substitutions[low] == self.substitutions[high]:
            return _is_one_gap(self.steps[low:high])
        return any(each & CONTENT for each in self.classes[low:high])


def _totals(counts: Sequence[int]) -> list[int]:
    return list(accumulate(counts, initial=0))


def _letters(readings: list[Reading | None]) -> tuple[str, list[int]]:
    """The tokens run together, and where each step's share begins."""
    parts = [
        each.text.lower().replace("'", "").replace("-", "") if each else "" for each in readings
    ]
    return "".join(parts), _totals([len(part) for part in parts])


def _is_punctuation(reading: Reading) -> bool:
    return reading.pos == "PUNCT" or reading.text in punctuation
