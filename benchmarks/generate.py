"""Five-best generation against transformers' `generate`, both in fp32 on every device."""

from functools import partial

from benchmarks.harness import Result, side_by_side

K = 5
SOURCES = {"cpu": 96, "cuda": 1024}
PLAIN_BATCH_SENTENCES = {"cpu": 16, "cuda": 128}
SETTINGS = {"cpu": "cpu-fp32", "cuda": "gpu-bf16"}  # the GPU's column, though nothing is in bf16
MOST_DIFFERING = 0.01  # near ties may fall either way


def add_arguments(parser):
    # Asked like this, Flan-T5 copies and corrects much as a fine-tuned model does. Plain T5 does
    # not: the result's `output_to_source` is far from 1 for a model that behaves unrealistically.
    parser.add_argument("--generate-model", default="google/flan-t5-base", help="name or folder")
    parser.add_argument("--generate-prefix", default="Fix the grammar:")


def measure(options):
    import torch

    from benchmarks import networks
    from benchmarks.plain.generate import PlainGenerator
    from gecrank.generation.codec import Codec
    from gecrank.generation.generator import Generator
    from gecrank.generation.settings import Framing
    from gecrank.generation.torch_search import TorchSearch, load_network
    from gecrank.modeling import pretrained

    folder = pretrained.resolve(options.generate_model).folder
    codec = Codec(folder, Framing(prefix=options.generate_prefix))
    for device, computes in networks.settings(options).items():
        if SETTINGS[device.type] not in computes:
            continue
        if device.type == "cuda":
            search = TorchSearch(load_network(folder, codec), device)
        else:
            from gecrank.generation.ctranslate import CTranslateSearch

            search = CTranslateSearch(folder, codec, torch.get_num_threads())
        batch = PLAIN_BATCH_SENTENCES[device.type]
        plain = PlainGenerator(folder, options.generate_prefix, device, batch)
        yield compare(options, plain, Generator(codec, search), device.type)


def compare(options, plain, ours, kind):
    from benchmarks import networks

    codec, found = ours.codec, {}

    def run(generator, sources):
        found[generator] = generator.generate(sources, K)

    # The baseline has no windows, so longer sources would be different work.
    beams = networks.sample(
        options, "wi-dev", SOURCES[kind], lambda beam: 0 < codec.size(beam.source) <= codec.window
    )
    sources = [beam.source for beam in beams]
    warm_up = sources[:16] if kind == "cuda" else [min(sources, key=len)]
    for generator in (plain, ours):
        run(generator, warm_up)
    baseline, seconds = side_by_side(
        *(networks.finished(partial(run, generator, sources)) for generator in (plain, ours))
    )

    lists = list(zip(sources, found[plain], found[ours], strict=True))
    differing = sum(not is_same(codec, *each) for each in lists)
    if differing > max(1, MOST_DIFFERING * len(sources)):
        raise AssertionError(f"{differing} of {len(sources)} five-best sets are not transformers'")
    written = sum(candidates[0].length - 1 for candidates in found[ours])
    details = {
        "sentences": len(sources),
        "precision": "fp32",
        "same_sets": len(sources) - differing,
        "output_to_source": round(written / sum(map(codec.size, sources)), 2),
    }
    return Result("generate", SETTINGS[kind], baseline, seconds, details)


def is_same(codec, source, texts, candidates):
    """Our time includes tidying the text; the baseline's text is tidied only to be compared."""
    from gecrank.edits.spacing import restore_spacing
    from gecrank.generation.repair import Repairer

    repair = Repairer(source, codec.reading, codec.unknown_mark)
    expected = {restore_spacing(source, repair(text)) for text in texts} or {source}
    return expected == {candidate.text for candidate in candidates}
