"""Tiny pretrained-style models and labelled beams, made on the spot with no network or spaCy."""

import atexit
import json
import random
import shutil
import string
import tempfile
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from gecrank.formats.records import Annotation, Beam, Candidate, Edit

ENCODERS = ("bert", "bert-uncased", "electra", "roberta")
T5S = ("t5", "t5-v1.1")

LATIN = string.ascii_letters + string.digits + string.punctuation
UKRAINIAN = "абвгґдеєжзиіїйклмнопрстуфхцчшщьюя"
ALPHABET = LATIN + "äöüßÄÖÜéèàçñ„“”‘’«»–—€£ʼ" + UKRAINIAN + UKRAINIAN.upper()

SUBJECTS = ("owl", "fox", "cat", "dog", "girl", "boy")
VERBS = ("see", "like", "want", "find")
OBJECTS = ("bread", "water", "music", "snow")
# These are one piece each; any other word is spelt out.
WORDS = (
    *("The", "the", "an", "is", "are", "to", "of", "and", "in", "today"),
    *(word + ending for word in SUBJECTS + VERBS for ending in ("", "s")),
    *OBJECTS,
)


def labelled_beam(source, texts, references=(), sentence_id=0):
    """A beam as `label` would give it, but with untyped edits from difflib."""
    gold = tuple(edits_between(source, reference) for reference in references)
    candidates = tuple(
        Candidate(
            text,
            log_prob=-1.0 - rank,
            length=len(text.split()) + 1,
            score=(-1.0 - rank) / (len(text.split()) + 1),
            edits=edits_between(source, text),
            labels=tuple(_labels(text, reference) for reference in references),
        )
        for rank, text in enumerate(texts)
    )
    annotations = tuple(Annotation(*pair) for pair in enumerate(gold))
    labels = tuple(_labels(source, reference) for reference in references)
    return Beam(sentence_id, source, candidates, tuple(references), annotations, gold, labels)


def edits_between(source, text):
    words = text.split()
    steps = SequenceMatcher(None, source.split(), words, autojunk=False).get_opcodes()
    return tuple(
        Edit(start, end, " ".join(words[first:last]), "R:OTHER")
        for kind, start, end, first, last in steps
        if kind != "equal"
    )


def _labels(text, reference):
    labels = [1] * (len(text.split()) + 1)
    for edit in edits_between(text, reference):
        for index in range(edit.start, max(edit.end, edit.start + 1)):
            labels[index] = 0
    return tuple(labels)


def beams(count, seed=0, k=3):
    """A task that tiny models learn: the verb needs its "s", and the object takes no "an".

    Each beam has `k` (at most 4) distinct candidates in random order, one of them right.
    """
    draw = random.Random(seed)
    made = []
    for sentence_id in range(count):
        subject, verb, thing = map(draw.choice, (SUBJECTS, VERBS, OBJECTS))
        tail = draw.choice([".", "today .", "in the snow ."])
        right, *wrong = (
            f"The {subject} {verb}{ending} {article}{thing} {tail}"
            for ending in ("s", "")
            for article in ("", "an ")
        )
        texts = [right, *draw.sample(wrong, k - 1)]
        draw.shuffle(texts)
        made.append(labelled_beam(draw.choice([right, *wrong]), texts, [right], sentence_id))
    return made


@cache
def model(kind, *, dropout=0.1, window=512, width=32, alphabet=ALPHABET):
    """The folder of a random two-layer model of a kind in ENCODERS or T5S. Don't change it.

    `alphabet=LATIN` gives one that cannot spell Ukrainian (but RoBERTa spells anything).
    """
    import torch

    folder = Path(tempfile.mkdtemp(prefix=f"tiny-{kind}-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        if kind in T5S:
            _write_t5(folder, kind, dropout, width, alphabet)
        else:
            _write_encoder(folder, kind, dropout, window, width, alphabet)
    return folder


def _write_encoder(folder, kind, dropout, window, width, alphabet):
    from gecrank.modeling.pretrained import quiet_transformers

    transformers = quiet_transformers()
    sizes = {"max_position_embeddings": window}
    if kind == "roberta":
        tokenizer, name = _byte_pairs(), "RobertaForMaskedLM"
        sizes = {"max_position_embeddings": window + 2, "type_vocab_size": 1}
        _write_tokenizer(folder, tokenizer, tokenizer_class="RobertaTokenizer")
    else:
        lowercase = kind == "bert-uncased"
        tokenizer = _word_pieces(alphabet, lowercase)
        name = "ElectraForPreTraining" if kind == "electra" else "BertForMaskedLM"
        sizes |= {"embedding_size": width // 2} if kind == "electra" else {}
        _write_tokenizer(
            folder, tokenizer, tokenizer_class="BertTokenizer", do_lower_case=lowercase
        )
    network = getattr(transformers, name)
    config = network.config_class(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=2,
        num_attention_heads=2,
        hidden_dropout_prob=dropout,
        attention_probs_dropout_prob=dropout,
        initializer_range=0.1,  # large enough that context shows in the states
        **sizes,
    )
    built = network(config)
    for parameter in built.parameters():
        if parameter.ndim == 1:  # biases of 0 and gains of 1 would hide a mix-up
            parameter.data += 0.05 * parameter.data.clone().normal_()
    built.save_pretrained(folder)


def _write_t5(folder, kind, dropout, width, alphabet):
    import torch

    from gecrank.modeling import pretrained

    transformers = pretrained.quiet_transformers()
    tokenizer = _unigrams(alphabet)
    _write_tokenizer(folder, tokenizer, tokenizer_class="T5Tokenizer", extra_ids=100)
    config = {
        "vocab_size": tokenizer.get_vocab_size() + 4,  # T5 has more outputs than pieces
        "d_model": width,
        "d_kv": width // 2,
        "d_ff": 2 * width,
        "num_layers": 2,
        "num_heads": 2,
        "relative_attention_num_buckets": 32,
        "dropout_rate": dropout,
        "feed_forward_proj": "relu" if kind == "t5" else "gated-gelu",
        "tie_word_embeddings": kind == "t5",
        "decoder_start_token_id": 0,
        "pad_token_id": 0,
        "eos_token_id": 1,
    }
    weights = transformers.T5ForConditionalGeneration(transformers.T5Config(**config)).state_dict()
    # Laid out as the published checkpoints are: only v1.1 has a head of its own.
    for name in ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "lm_head.weight"):
        del weights[name]
    if kind == "t5-v1.1":
        weights["lm_head.weight"] = torch.randn(config["vocab_size"], width) * width**-0.5
    pretrained.write_tensors(folder / "model.safetensors", weights)
    config |= {"model_type": "t5", "architectures": ["T5ForConditionalGeneration"]}
    (folder / "config.json").write_text(json.dumps(config | {"is_encoder_decoder": True}))


def _write_tokenizer(folder, tokenizer, **config):
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps(config))


def _numbered(pieces):
    return {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}


def _word_pieces(alphabet, lowercase):
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = _numbered([*special, *WORDS, *alphabet, *(f"##{letter}" for letter in alphabet)])
    tokenizer = Tokenizer(models.WordPiece(pieces, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=lowercase)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(special)
    return tokenizer


def _byte_pairs():
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    steps = [(f"Ġ{word[:at]}", letter) for word in WORDS for at, letter in enumerate(word)]
    merges = list(dict.fromkeys(steps))
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(
        models.BPE(_numbered([*special, *letters, *map("".join, merges)]), merges)
    )
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(special)
    return tokenizer


def _unigrams(alphabet):
    special = ["<pad>", "</s>", "<unk>"]
    sentinels = [f"<extra_id_{number}>" for number in reversed(range(100))]
    starts = dict.fromkeys(f"▁{word}" for word in (*WORDS, *LATIN))
    pieces = [
        *((piece, 0.0) for piece in special),
        *((piece, -5.0) for piece in ("▁", *starts, *alphabet)),
        *((piece, 0.0) for piece in sentinels),
    ]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=2))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        single="$A </s>", pair="$A </s> $B </s>", special_tokens=[("</s>", 1)]
    )
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.add_special_tokens(special + sentinels)
    return tokenizer
