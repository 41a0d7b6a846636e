# Every setting, with its default. experiments/NAME.yaml is laid over this file, and
# --configfile and --config over that. Mappings merge key by key, and `name: null` removes an
# entry. docs/workflow.md has examples.

experiment: demo # a file in experiments/, or a new name for an experiment that you declare
extends: null # an experiment to start from, under the new name
results: results # outputs go to RESULTS/EXPERIMENT/
data: null # a folder of the public corpora; null downloads them. Paths may start with $data/
language: en # outside English, edits are untyped and no tagger is used
seeds: [1] # scorers and selectors run once per seed; generators use the first
threads: 16 # the most cores that one job takes
gpus: auto # for one training job: those of this machine or, for a cluster, a number

corpora: {} # public ones, such as fce-dev, need no entry
#  NAME:
#    m2: null # an M2 file; or
#    source: null # one tokenised sentence a line,
#    references: [] # with its corrections; or
#    tsv: null # SOURCE<TAB>TARGET lines; or
#    text: null # plain text or JSON Lines, for pre-training; or
#    public: null # a public corpus under another name
#    limit: null # keep a seeded sample of this many sentences
#    shards: 1 # jobs that generation, labelling and scoring split into
#    stand_in: null # corpora to use when no file is given; [] leaves it out

generators: {}
#  NAME:
#    train: [] # corpora to fine-tune on; none takes settings.model as it is
#    dev: [] # corpora that choose the best checkpoint,
#    metric: m2 # by m2 or gleu
#    folds: 2 # candidates that scorers train on come from a model that never saw their fold
#    start: null # another generator, whose weights it starts from
#    fuse: null # a bert-ged scorer, whose frozen encoder every layer also attends to
#    settings: {} # laid over defaults.generator

candidates: {}
#  NAME:
#    generator: null # decodes each corpus that has no files
#    k: null # candidates a sentence: 5 when generated, and all of them when imported
#    train_k: null # generated for corpora that scorers train on; by default, k
#    files: {} # CORPUS: your own lists for it
#    format: jsonl # of those: jsonl, fairseq, moses, flat or systems
#    log_base: null # of their scores: 2 or e; by default, the format's
#    tokenize: false # tokenise them as the sources are
#    keep_spacing: false # keep edits that only re-space punctuation
#    stands_in_for: null # what the generator replaces while there are no files, for the report

scorers: {}
#  NAME:
#    kind: null # a key of defaults; by default, NAME
#    candidates: main # the set that it trains on; systems may apply it to any
#    train: [] # corpora
#    dev: [] # corpora that choose the best checkpoint
#    metric: m2 # for kinds that choose it by a corpus score
#    start: null # a generator or scorer whose weights it starts from
#    text: [] # corpora of plain text to pre-train on; by default, the corrected training side
#    settings: {} # laid over defaults.KIND

systems: {}
#  NAME:
#    candidates: main
#    scorers: []
#    selector: argmax # or top, oracle, rescore, vote, edits, weights, coordinate-ascent, threshold
#    options: {} # of the selector
#    dev: [] # corpora to tune the selector on,
#    metric: errant # for m2, errant or gleu,
#    beta: 0.5 # with this weight of recall
#    test: null # the test sets that it corrects; by default, all
#    baseline: null # gains are over this system; by default, the set's first top or vote
#    extra_seeds: [] # for this system alone

test: {} # CORPUS: [metrics], the main one first; [] corrects it without scoring

defaults: {}
