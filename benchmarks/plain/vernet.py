"""VERNet, equation by equation, at the cost of its authors' code.

That is fp32 with eager attention, beams in file order and tokenised batch by batch, every pair
padded to one length, eq. 4 over the whole pair, a loop over the nodes for eqs. 2 and 3, and the
classifier at every position. All beams of a batch need the same number of candidates.
"""

from typing import NamedTuple

import torch
from torch import nn

from gecrank.formats.records import Scores
from gecrank.modeling import pretrained
from gecrank.runtime.chunks import chunks

SIDE = 120  # pieces that either side may have, without its [SEP]
LATER, IGNORED = 2, 3


class Batch(NamedTuple):
    """Each is [beams, K, length]."""

    ids: torch.Tensor
    in_source: torch.Tensor
    in_text: torch.Tensor
    labels: torch.Tensor


class PlainVERNet(nn.Module):
    def __init__(self, folder, head, side=SIDE):
        """`head` is the state of gecrank's head, so that both have the same weights."""
        super().__init__()
        self.length = 2 * side + 3
        self.tokenizer = pretrained.load_tokenizer(folder)
        self.encoder = pretrained.load_model(folder, "AutoModel", attn_implementation="eager")
        self.encoder.pooler = None
        width = self.encoder.config.hidden_size
        self.interact = nn.Identity()
        if "interact.weight" in head:
            self.interact = nn.Linear(width, width, bias=False)
        self.match = nn.Linear(width, width)
        self.select = nn.Linear(3 * width, 1)
        self.classify = nn.Linear(3 * width, 4)
        assert not self.load_state_dict(head, strict=False).unexpected_keys
        self.eval()

    def side(self, text, labels):
        """Ids and labels of a text and its [SEP]."""
        words = text.split()
        labels = labels or [1] * (len(words) + 1)
        ids, marks = [], []
        for word, label in zip(words, labels, strict=False):
            pieces = self.tokenizer.convert_tokens_to_ids(self.tokenizer.tokenize(f" {word}"))
            ids += pieces
            marks += [label] + [LATER] * (len(pieces) - 1)
        return [*ids, self.tokenizer.sep_token_id], [*marks, labels[-1]]

    def batch(self, beams, annotator=None):
        def chosen(label_sets):
            return None if annotator is None else label_sets[annotator]

        nodes = []
        for beam in beams:
            source, source_labels = self.side(beam.source, chosen(beam.source_labels))
            for candidate in beam.candidates:
                text, text_labels = self.side(candidate.text, chosen(candidate.labels))
                spare = self.length - 1 - len(source) - len(text)
                padding = [self.tokenizer.pad_token_id] * spare
                nodes.append(
                    [
                        [self.tokenizer.cls_token_id, *source, *text, *padding],
                        [0] + [1] * len(source) + [0] * (len(text) + spare),
                        [0] * (1 + len(source)) + [1] * len(text) + [0] * spare,
                        [IGNORED, *source_labels, *text_labels] + [IGNORED] * spare,
                    ]
                )
        grid = torch.tensor(nodes, device=self.match.weight.device)
        ids, in_source, in_text, labels = grid.view(len(beams), -1, 4, self.length).unbind(2)
        return Batch(ids, in_source.bool(), in_text.bool(), labels)

    def forward(self, batch):
        """Logits [beams, K, length, 4], γ [beams, K], and each node's α."""
        beams, k, _ = batch.ids.shape
        in_pair = batch.in_source | batch.in_text
        attended = in_pair.clone()
        attended[..., 0] = True
        segments = batch.in_text.long() * (self.encoder.config.model_type == "bert")
        states = self.encoder(  # eq. 1
            input_ids=batch.ids.flatten(0, 1),
            attention_mask=attended.flatten(0, 1).long(),
            token_type_ids=segments.flatten(0, 1),
        ).last_hidden_state.unflatten(0, (beams, k))

        block = batch.in_source[..., :, None] & batch.in_text[..., None, :]
        matches = (self.match(states) @ states.mT).masked_fill(~block, -1e4)  # eq. 4
        source_beta = (matches.softmax(2) * block).sum(3) / batch.in_text.sum(2, True)  # eq. 5
        text_beta = (matches.softmax(3) * block).sum(2) / batch.in_source.sum(2, True)  # eq. 6
        source = (source_beta[..., None] * states).sum(2)  # eq. 7
        text = (text_beta[..., None] * states).sum(2)
        gamma = self.select(torch.cat([source * text, source, text], -1))[..., 0].softmax(
            1
        )  # eq. 8

        alphas, evidence = [], []
        for node in range(k):
            reader = self.interact(states[:, node : node + 1]).repeat(1, k, 1, 1)
            pairs = in_pair[:, node, None, :, None] & in_pair[:, :, None, :]
            alphas.append((reader @ states.mT).masked_fill(~pairs, -1e4).softmax(-1))  # eq. 2
            evidence.append((gamma[..., None, None] * (alphas[-1] @ states)).sum(1))  # eqs. 3, 9
        verified = torch.stack(evidence, 1)
        logits = self.classify(torch.cat([states * verified, states, verified], -1))  # eq. 10
        return logits, gamma, alphas

    def loss(self, beams, annotator=0):
        """Eqs. 12 and 13."""
        batch = self.batch(beams, annotator)
        logits = self(batch)[0].flatten(0, 2)
        return nn.functional.cross_entropy(logits, batch.labels.flatten(), ignore_index=IGNORED)

    @torch.no_grad()
    def score(self, beams, batch_size=16):
        scores = []
        for group in chunks(beams, batch_size):
            batch = self.batch(group)
            correct = self(batch)[0][..., :2].softmax(-1)[..., 1].cpu()
            is_first = batch.labels < LATER
            sides = (batch.in_source & is_first).cpu(), (batch.in_text & is_first).cpu()
            for nodes, *masks in zip(correct, *sides, strict=True):
                sources, texts = (
                    tuple(
                        tuple(node[kept].tolist()) for node, kept in zip(nodes, mask, strict=True)
                    )
                    for mask in masks
                )
                means = tuple(sum(text) / len(text) for text in texts)  # eq. 11
                scores.append(Scores(means, sources, texts))
        return scores

    def optimizer(self):
        groups = [
            {"params": [each for each in self.parameters() if each.ndim > 1], "weight_decay": 0.01},
            {"params": [each for each in self.parameters() if each.ndim == 1], "weight_decay": 0},
        ]
        return torch.optim.AdamW(groups, lr=5e-5)

    def update(self, beams, optimizer, batch_size=4):
        self.train()
        groups = list(chunks(beams, batch_size))
        total = 0.0
        for group in groups:
            loss = self.loss(group) / len(groups)
            loss.backward()
            total += loss.item()
        optimizer.step()
        optimizer.zero_grad()
        return total
