"""MaxMatch's lattice and search written out cell by cell, to check the bit-set versions."""

from functools import cache


def cheapest_steps(source, hypothesis):
    """Every step ((i, j), (i2, j2)) of a cheapest path, with a substitution costing 1 or 2."""
    found = set()
    for substitution in 1, 2:

        def steps_into(i, j, substitution=substitution):
            if i and j:
                yield (i - 1, j - 1), substitution * (source[i - 1] != hypothesis[j - 1])
            if i:
                yield (i - 1, j), 1
            if j:
                yield (i, j - 1), 1

        @cache
        def distance(i, j):
            return min((distance(*start) + cost for start, cost in steps_into(i, j)), default=0)

        pending = {(len(source), len(hypothesis))}
        while pending:
            end = pending.pop()
            for start, cost in steps_into(*end):
                if distance(*start) + cost == distance(*end):
                    found.add((start, end))
                    pending.add(start)
    return found


def counts(source, hypothesis, gold, max_unchanged):
    """(tp, fp) with every fused arc listed. The gold is in order, and inserts nothing."""
    steps = cheapest_steps(source, hypothesis)

    @cache
    def walks(vertex):
        """(end, steps, tokens kept) of each walk from the vertex."""
        found = {(vertex, 0, 0)}
        for (i, j), end in steps:
            if (i, j) == vertex:
                keeps = end == (i + 1, j + 1) and source[i] == hypothesis[j]
                found |= {(last, size + 1, kept + keeps) for last, size, kept in walks(end)}
        return found

    @cache
    def best(vertex):
        """The least (-matches, other steps, other edits) from the vertex to the end."""
        options = []
        for end, size, kept in walks(vertex) - {(vertex, 0, 0)}:
            matches, others, edits = best(end)
            if size == kept == 1:
                options.append((matches, others + 1, edits))
            elif size > kept <= max_unchanged:
                if (vertex[0], end[0], " ".join(hypothesis[vertex[1] : end[1]])) in gold:
                    options.append((matches - 1, others, edits))
                options.append((matches, others + size, edits + 1))
        return min(options, default=(0, 0, 0))

    matches, _, edits = best((0, 0))
    return -matches, edits
