"""The verifier's settings. Free of torch."""

from pydantic import Field

from gecrank.modeling.settings import ROBERTA, Training
from gecrank.runtime.settings import Settings


class VerifierSettings(Settings):
    model: str = ROBERTA  # a BERT, ELECTRA, RoBERTa or XLM-R, by name or folder
    context: int = Field(1, ge=1, le=8)  # source words on each side of an edit, in its branch
    hide: bool = True  # a branch does not attend to the source words that it stands for
    frozen: float = Field(0, ge=0, le=1)  # share of lower layers kept fixed, with the embeddings
    dropout: float = Field(0.1, ge=0, lt=1)  # of the encoder; 0 suits a single epoch
    training: Training = Training(
        epochs=4,
        update_tokens=4000,
        learning_rate=4e-5,
        warmup=0.06,
        clip=1,
        dev_sentences=3000,
    )
