"""BTR's scoring and training against the plain version, on real five-best lists."""

from functools import partial

from benchmarks.harness import Result, side_by_side

SOURCES = {"cpu": 5, "cuda": 128}
# One very long sentence would be most of a sample of five, as the work grows with its square.
MOST_WORDS = {"cpu": 40, "cuda": 80}
TRAINING_BATCHES = {"cpu": 3, "cuda": 4}
MOST_BATCH_TOKENS = 16_384  # the plain version fills a large GPU at twice this
TRAINING_POOL = 3000  # sources sorted by length, of which a few batches are timed
TRAINING_WORDS = 60  # longer ones near the limit of 128 pieces
TOLERANCES = {"fp32": 1e-4, "bf16": 0.5}  # the second catches faults, and lets rounding pass


def add_arguments(parser):
    parser.add_argument("--btr-model", default="google/flan-t5-base", help="a T5's name or folder")


def measure(options):
    from benchmarks import networks
    from benchmarks.plain.btr import PlainBTR
    from gecrank.modeling import pretrained

    folder = pretrained.resolve(options.btr_model).folder
    for device, computes in networks.settings(options).items():
        plain = PlainBTR(folder, device)
        yield from scoring(options, folder, plain, computes)
        yield from training(options, folder, plain, computes)


def scoring(options, folder, plain, computes):
    import numpy as np

    from benchmarks import networks
    from gecrank.modeling.t5_files import load_t5
    from gecrank.scorers.btr.scorer import BTR
    from gecrank.scorers.btr.settings import BTRSettings
    from gecrank.scorers.btr.vocabulary import T5Vocabulary

    kind, vocabulary, found = plain.device.type, T5Vocabulary(folder), {}

    def is_usual(beam):
        sizes = [len(each.text.split()) for each in beam.candidates]
        return 0 < min(sizes) <= max(sizes) <= MOST_WORDS[kind]

    def run_plain(beams):
        found["plain"] = np.concatenate([plain.score(beam) for beam in beams])

    def run_ours(name, scorer, beams):
        found[name] = np.concatenate([each.candidates for each in scorer.score(beams)])

    beams = networks.sample(options, "conll14-test", SOURCES[kind], is_usual)
    runs = [run_plain]
    for name, compute in computes.items():
        scorer = BTR(load_t5(folder).freeze(compute), T5Vocabulary(folder), BTRSettings(), compute)
        runs.append(partial(run_ours, name, scorer))
    shortest = min(beams, key=lambda beam: len(beam.source))
    warm_up = (
        beams[:8] if kind == "cuda" else [shortest._replace(candidates=shortest.candidates[:1])]
    )
    for run in runs:
        networks.finished(partial(run, warm_up))()
    baseline, *ours = side_by_side(*(networks.finished(partial(run, beams)) for run in runs))

    flops = sum(
        scoring_flops(scorer.model.config, vocabulary, beam, kind == "cpu") for beam in beams
    )
    for (name, compute), seconds in zip(computes.items(), ours, strict=True):
        gap = float(np.abs(found[name] - found["plain"]).max())
        if not gap <= TOLERANCES[compute.precision]:
            raise AssertionError(f"BTR's scores are {gap} from the plain version's")
        details = {"sentences": len(beams), "largest_difference": gap}
        details |= networks.peak_share(flops, seconds, compute)
        yield Result("btr-score", name, baseline, seconds, details)


def training(options, folder, plain, computes):
    """Forward and backward passes with dropout. The paper's updates have hundreds of these."""
    import numpy as np

    from benchmarks import networks
    from benchmarks.plain.btr import plain_rows
    from gecrank.modeling.t5_files import load_t5
    from gecrank.scorers.btr.settings import BTRSettings
    from gecrank.scorers.btr.tasks import Judging, row_losses
    from gecrank.scorers.btr.vocabulary import T5Vocabulary

    model, vocabulary = load_t5(folder).to(plain.device).train(), T5Vocabulary(folder)
    tasks = {
        "btr-train": Judging(model, vocabulary, BTRSettings(share_source=False)),
        "btr-train-shared": Judging(model, vocabulary, BTRSettings()),
    }
    exact, random = tasks["btr-train"], np.random.default_rng(options.seed)
    budget = min(MOST_BATCH_TOKENS, *(compute.batch_tokens for compute in computes.values()))
    count = max(1, round(TRAINING_BATCHES[plain.device.type] * options.scale))
    batches = sorted_batches(options, exact, budget, count)
    plain.t5.train()

    def run_plain(batches):
        for beams in batches:
            rows = exact.rows(list(exact.examples(beams)), random)
            plain.loss(*plain_rows(rows)).backward()

    def run_ours(task, compute, batches):
        examples = list(task.examples(beam for beams in batches for beam in beams))
        lengths, heights = [each.length for each in examples], [each.rows for each in examples]
        for batch in compute.batches(lengths, heights, budget):
            rows = task.rows([examples[index] for index in batch], random)
            with compute.autocast():
                loss = row_losses(model, rows, compute).sum()
            loss.backward()

    cases = [(work, name) for work in tasks for name in computes]
    runs = [run_plain, *(partial(run_ours, tasks[work], computes[name]) for work, name in cases)]
    for run in runs:
        networks.finished(
            partial(run, batches[:1] if plain.device.type == "cuda" else [batches[-1][:1]])
        )()
    baseline, *ours = side_by_side(*(networks.finished(partial(run, batches)) for run in runs))

    beams = [beam for batch in batches for beam in batch]
    for (work, name), seconds in zip(cases, ours, strict=True):
        rows = tasks[work].rows(list(tasks[work].examples(beams)), random)
        details = {"sentences": len(beams), "batch_tokens": budget}
        details |= networks.peak_share(training_flops(model.config, rows), seconds, computes[name])
        yield Result(work, name, baseline, seconds, details)


def sorted_batches(options, task, budget, count):
    """Beams in batches of like length, as from a whole sorted corpus: padding is no handicap."""
    import argparse

    from benchmarks import networks
    from gecrank.edits.apply import with_references
    from gecrank.formats.m2 import read_m2
    from gecrank.modeling import batching

    gold = with_references(read_m2(options.data / "corpora/wi/dev.m2"))
    unscaled = argparse.Namespace(**vars(options) | {"scale": 1})
    pool = [
        beam._replace(references=gold[beam.sentence_id].references)
        for beam in networks.sample(unscaled, "wi-dev", TRAINING_POOL)
        if len(beam.source.split()) <= TRAINING_WORDS
    ]
    examples = [next(task.examples([beam])) for beam in pool]
    widths = [len(each.parts[1]) + max(map(len, each.parts[2:])) + 1 for each in examples]
    batches = batching.batches(widths, budget, [each.rows for each in examples])
    spread = (batches[int((place + 0.5) / count * len(batches))] for place in range(count))
    return [[pool[index] for index in batch] for batch in spread]


def forward_flops(config, source, row, reads):
    """Of encoding a source, and of decoding one row against it, read at `reads` positions."""
    width, inner = config["d_model"], config["num_heads"] * config["d_kv"]
    projection = 2 * width * inner
    feed = 2 * width * config["d_ff"] * (3 if "gated" in config["feed_forward_proj"] else 2)
    depth = config["num_decoder_layers"]
    encoding = config["num_layers"] * (4 * projection + feed + 4 * inner * source)
    querying = 4 * projection + feed + 4 * inner * (row + source)
    decoding = depth * row * 2 * projection + ((depth - 1) * row + reads) * querying
    head = reads * 2 * width * config["vocab_size"]
    return source * (encoding + depth * 2 * projection), decoding + head


def scoring_flops(config, vocabulary, beam, on_cpu):
    """Less what sharing and folding save, so that the share of the peak is not overstated."""
    width, heads, inner = (
        config["d_model"],
        config["num_heads"],
        config["num_heads"] * config["d_kv"],
    )
    source = len(vocabulary.pieces(beam.source)) + 1
    saved = 3 * 2 * width * inner  # for each piece: the first layer's q, k and v
    if on_cpu:
        saved += 2 * 2 * width * inner  # the last layer's k and v
        if heads * source <= inner:
            folded = 4 * inner * (width + source) - 4 * width * heads * source
            saved += (config["num_decoder_layers"] - 1) * folded
    total = forward_flops(config, source, 0, 0)[0]
    for target in {tuple(vocabulary.pieces(each.text)) for each in beam.candidates}:
        row = len(target) + 2
        total += (row - 1) * (forward_flops(config, source, row, 1)[1] - row * saved)
    return total


def training_flops(config, rows):
    import numpy as np

    sources = np.array([len(source) for source in rows.sources], dtype=float)
    encoding, _ = forward_flops(config, sources, 0, 0)
    lengths, reads = rows.masked.lengths + 1, rows.masked.counts
    _, decoding = forward_flops(config, sources.repeat(rows.per_source), lengths, reads)
    return 3 * float(encoding.sum() + decoding.sum())
