"""What the user may set. The defaults are RankLib's, as VERNet used them."""

from typing import Annotated

from pydantic import Field, FilePath, PositiveFloat, PositiveInt

from gecrank.runtime.settings import Settings


class RankLibOptions(Settings):
    features: Annotated[list[str], Field(min_length=1)] | None = None
    top_k: PositiveInt | None = None  # limits the final choice, not the tuning
    jar: FilePath | None = None
    objective: str = Field("MAP", pattern=r"^(MAP|(NDCG|DCG|P|RR|ERR)@[1-9]\d{0,3})$")
    restarts: int = Field(5, ge=1, le=1000)
    iterations: int = Field(25, ge=1, le=100)  # doubling steps, in each direction
    tolerance: PositiveFloat = 0.001
