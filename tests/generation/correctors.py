"""Tiny correctors: random ones of each family, and ones trained on the spot."""

import atexit
import json
import shutil
import tempfile
from functools import cache
from pathlib import Path

from gecrank.formats.corpus import write_corpus
from gecrank.formats.records import Sentence
from gecrank.generation.settings import GeneratorSettings
from gecrank.modeling import pretrained
from gecrank.modeling.settings import Job
from tests import tiny


def scratch():
    folder = Path(tempfile.mkdtemp(prefix="corrector-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def random_model(family):
    import torch

    if family in tiny.T5S:
        return tiny.model(family, dropout=0.0)
    folder, transformers = scratch(), pretrained.quiet_transformers()
    if family == "mt5":
        shutil.copytree(random_model("t5-v1.1"), folder, dirs_exist_ok=True)
        config = pretrained.read_config(folder) | {"model_type": "mt5"}
        (folder / "config.json").write_text(json.dumps(config))
        return folder
    pretrained.copy_tokenizer(tiny.model("roberta"), folder)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=pretrained.read_config(tiny.model("roberta"))["vocab_size"],
        d_model=32,
        max_position_embeddings=64,
        dropout=0.0,
        init_std=0.1,
        decoder_start_token_id=2,
        **{f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()},
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    model.generation_config.update(forced_bos_token_id=0, no_repeat_ngram_size=1)
    model.save_pretrained(folder)
    return folder


def sentences(count, seed=0):
    return [Sentence(beam.source, beam.references) for beam in tiny.beams(count, seed)]


def accuracy(dev, texts):
    return sum(text in each.references for each, text in zip(dev, texts, strict=True)) / len(dev)


def train(family, corpus, updates, hold_out=None, dev=(), dev_score=accuracy, **framing):
    from gecrank.generation.train import train_generator

    folder = scratch()
    write_corpus(folder / "train.parquet", corpus)
    training = {"max_updates": updates, "learning_rate": 0.01, "precision": "fp32"}
    settings = GeneratorSettings(model=str(random_model(family)), training=training, **framing)
    (folder / "model").mkdir()
    job = Job(1, folder / "checkpoints")
    corpora = [folder / "train.parquet"]
    train_generator(settings, corpora, dev, dev_score, job, folder / "model", hold_out)
    return folder / "model"


@cache
def trained(family="t5", updates=150, **framing):
    return train(family, sentences(500), updates, **framing)
