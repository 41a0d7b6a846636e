"""VERNet's settings. The defaults are those behind the paper's figures. Free of torch."""

from pydantic import Field

from gecrank.modeling.settings import BERT, Training
from gecrank.runtime.settings import Settings


class VERNetSettings(Settings):
    model: str = BERT
    # Eq. 2 has a learned matrix, which the authors' released model leaves out.
    interaction_matrix: bool = False
    # Pieces in a source and candidate together, past which they are read in windows.
    window: int | None = Field(default=None, ge=16)  # by default, all that the encoder takes
    head_rate: float = Field(default=1, gt=0)  # multiplies the learning rate outside the encoder
    training: Training = Training()
