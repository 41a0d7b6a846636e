"""The verifier's settings. Free of torch."""

from pydantic import Field

from gecrank.modeling.settings import Training
from gecrank.runtime.settings import Settings


class VerifierSettings(Settings):
    model: str = "FacebookAI/roberta-base"
    context: int = Field(1, ge=1, le=8)  # source words on each side of an edit, in its branch
    hide: bool = False
    training: Training = Training(
        epochs=4,
        update_tokens=4000,
        learning_rate=4e-5,
        warmup=0.06,
        clip=1,
        dev_sentences=3000,
    )
