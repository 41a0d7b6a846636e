"""Five-best lists as people usually get them: transformers' `generate`, in fp32."""

import torch

from gecrank.generation.search import length_limit
from gecrank.modeling import pretrained
from gecrank.runtime.chunks import chunks


class PlainGenerator:
    """Batches are sorted by length, and the search stops early, both of which favour it."""

    def __init__(self, folder, prefix, device, batch_sentences):
        self.tokenizer = pretrained.load_tokenizer(folder)
        self.model = pretrained.load_model(folder, "AutoModelForSeq2SeqLM").to(device)
        self.prefix, self.batch_sentences = prefix, batch_sentences

    def generate(self, sources, k):
        """The texts of each source's hypotheses that came to an end."""
        inputs = self.tokenizer([f"{self.prefix} {each}".strip() for each in sources]).input_ids
        order = sorted(range(len(sources)), key=lambda index: -len(inputs[index]))
        found = {}
        for batch in chunks(order, self.batch_sentences):
            padded = self.tokenizer.pad(
                {"input_ids": [inputs[index] for index in batch]}, return_tensors="pt"
            )
            with torch.inference_mode():
                rows = self.model.generate(
                    **padded.to(self.model.device),
                    num_beams=k,
                    num_return_sequences=k,
                    early_stopping=True,
                    length_penalty=1.0,
                    max_new_tokens=length_limit(inputs[batch[0]]),
                )[:, 1:].tolist()
            for index, beam in zip(batch, chunks(rows, k), strict=True):
                found[index] = [self._text(row) for row in beam if self.end in row]
        return [found[index] for index in range(len(sources))]

    @property
    def end(self):
        return self.tokenizer.eos_token_id

    def _text(self, row):
        pieces = row[: row.index(self.end)]
        return " ".join(self.tokenizer.decode(pieces, clean_up_tokenization_spaces=False).split())
