import pytest

from gecrank.formats.records import Edit
from gecrank.selectors.vote import Vote
from tests.selectors.lists import candidate, chosen, item

A, B, C, D = Edit(1, 2, "a"), Edit(1, 3, "b"), Edit(5, 5, "c"), Edit(5, 5, "d")


@pytest.mark.parametrize(
    ("ballots", "min_votes", "expected"),
    [
        pytest.param([[A, C], [A], [D]], None, [A], id="majority"),
        pytest.param([[A], [A], [C], []], None, [], id="half-is-no-majority"),
        pytest.param([[A, C]], None, [A, C], id="one-candidate"),
        pytest.param([[A], [B], [B]], 1, [B], id="more-votes-win"),
        pytest.param([[B, D], [A, C]], 1, [B, D], id="a-tie-goes-to-the-earlier"),
        pytest.param([[A], [A]], 3, [], id="too-few-voters"),
    ],
)
def test_voting(ballots, min_votes, expected):
    scored = item(map(candidate, ballots))
    assert chosen(Vote(min_votes=min_votes), [scored]) == [candidate(expected).text]
