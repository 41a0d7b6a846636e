"""The LSTM detectors' settings, by default those of their authors. Free of torch."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from gecrank.modeling.settings import Training
from gecrank.runtime.settings import Settings


class LSTMSettings(Settings):
    variant: Literal["plain", "attn", "joint"] = "plain"  # learns tokens, sentences, or both
    glove: str | None = None  # a GloVe text file; without one, word vectors start at random
    glove_words: NonNegativeInt = 50_000  # its first words that training lacks, kept as they are
    min_count: PositiveInt = 2  # a word that is seen less often gets no trained vector
    embedding: PositiveInt = 300  # width of a word's vector; must be that of `glove`
    character_embedding: PositiveInt = 100  # width of a character's vector
    character_hidden: PositiveInt = 100  # width of the character LSTM, each way
    hidden: PositiveInt = 300  # width of the word LSTM, each way
    output_hidden: PositiveInt = 50  # width of the layer before each classifier and language model
    token_hidden: PositiveInt = 200  # attn, joint: width of the token vectors that are pooled
    attention_hidden: PositiveInt = 100  # attn, joint: width of the layer that rates a token
    attention_weight: NonNegativeFloat = 0.01  # attn, joint: of the loss on the extreme ratings
    lm_words: PositiveInt = 7500  # plain, joint: words that the language models tell apart
    lm_weight: NonNegativeFloat = 0.1  # plain, joint: of the next- and previous-word losses
    character_lm_weight: NonNegativeFloat = 0.1  # joint: of the loss from neighbours' spellings
    dropout: float = Field(default=0.5, ge=0, lt=1)  # share of values dropped
    training: Training = Training(  # on sources alone
        epochs=200,
        length_pool=20,
        optimizer="adadelta",
        learning_rate=1,
        schedule="constant",
        weight_decay=0,
        dev_every=None,
        patience=7,
    )
