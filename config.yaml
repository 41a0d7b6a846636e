# Every setting, with its default. experiments/NAME.yaml is laid over this file, and
# --configfile and --config over that. Mappings merge key by key, and `name: null` removes an
# entry. docs/workflow.md has examples.

experiment: demo # a file in experiments/, or a new name for an experiment that you declare
extends: null # an experiment to start from, under the new name
results: results # outputs go to RESULTS/EXPERIMENT/
data: null # a folder of the public corpora; null downloads them. Paths may start with $data/
language: en # outside English, edits are untyped and no tagger is used
seeds: [1] # scorers and selectors run once per seed; generators use the first
precision: auto # of scoring: fp32 or bf16; see docs/performance.md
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
#    limit: null # keep a seeded sample of this many sentences, of imported lists too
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
#    stands_in_for: null # the paper's model that settings.model replaces, for the report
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

training: # under every model's own training settings; docs/training.md has more
  epochs: 2 # passes over the data
  max_updates: null # if given, it takes the place of epochs
  update_examples: 32 # examples in an update or,
  update_tokens: null # if given, pieces
  length_pool: 1 # updates whose examples are sorted by length together
  batch_tokens: null # pieces a forward pass, to bound memory; by default, the device's
  optimizer: adamw # or adafactor, adadelta
  learning_rate: 0.00005 # at its peak
  schedule: linear # decay to 0; or constant
  warmup: 0 # share of all updates
  weight_decay: 0.01 # except on biases and norms
  clip: null # the largest gradient norm
  dev_every: 500 # updates between dev scores; null is once an epoch
  patience: null # stop after this many dev scores below the best
  dev_sentences: 1000 # cap on the dev sample; 0 keeps the last weights
  checkpoint_seconds: 600 # longest time between checkpoints
  precision: auto # or fp32, bf16; auto is bf16 where the hardware has it

defaults: # for each kind of model
  vernet:
    model: google-bert/bert-base-cased@cd5ef92a9fb2f889e972770a36d4ed042daf221e
    interaction_matrix: false # eq. 2's matrix, which the authors' model leaves out
    window: null # by default, all that the encoder takes
    head_rate: 1 # multiplies the learning rate outside the encoder
    training: {}

  generator:
    model: google-t5/t5-base@a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1
    prefix: "" # goes before every source
    reverse: false # the model writes its pieces from right to left
    max_pieces: 128 # longer sources are left out of training, and read in windows
    fuse: null # an encoder, kept frozen, that every layer of a T5 also attends to
    drop_net: 0.3 # how often a fused layer trains one attention
    training:
      length_pool: 50
      learning_rate: 0.0003
      warmup: 0.05
      clip: 1

  btr:
    model: google/t5-v1_1-base@b5fc947a416ea3cb079532cb3c2bbadeb7f800fc
    negatives: 20 # the paper's a_train
    mask_rate: 0.15 # share of a row's pieces to recover
    dropout: 0.1 # share of values dropped
    share_source: true # encode a source once for all its training rows
    train_pieces: 128 # fine-tuning leaves out longer sentences
    window: 512 # pieces; anything longer is read in windows
    pretraining: # null leaves it out
      epochs: 1
      optimizer: adafactor
      learning_rate: 0.001
      schedule: constant
      weight_decay: 0
      dev_sentences: 0
    training:
      optimizer: adafactor
      learning_rate: 0.001
      schedule: constant
      weight_decay: 0

  verifier:
    model: FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b
    context: 1 # source words on each side of an edit, in its branch
    hide: true # a branch does not attend to the source words that it stands for
    frozen: 0 # share of lower layers kept fixed, with the embeddings
    dropout: 0.1 # of the encoder; 0 suits a single epoch
    training:
      epochs: 4
      update_tokens: 4000
      learning_rate: 0.00004
      warmup: 0.06
      clip: 1
      dev_sentences: 3000

  bert-ged:
    model: google-bert/bert-base-cased@cd5ef92a9fb2f889e972770a36d4ed042daf221e
    window: null # pieces read at once; by default, the model's
    head_rate: 1 # multiplies the learning rate outside the encoder
    sides: both # whose token labels it learns
    training: {} # an example is a source with all its rows

  bert-lm:
    model: google-bert/bert-base-cased@cd5ef92a9fb2f889e972770a36d4ed042daf221e
    window: null # pieces read at once; by default, the model's

  bert-qe:
    model: google-bert/bert-base-cased@cd5ef92a9fb2f889e972770a36d4ed042daf221e
    window: null # pieces read at once; by default, the model's
    head_rate: 1 # multiplies the learning rate outside the encoder
    target: accuracy # of a pair, or of a lone sentence
    training: {} # an example is a source with all its rows

  lstm:
    variant: plain # learns tokens, sentences, or both
    glove: null # a GloVe text file; without one, word vectors start at random
    glove_words: 50000 # its first words that training lacks, kept as they are
    min_count: 2 # a word that is seen less often gets no trained vector
    embedding: 300 # width of a word's vector; must be that of glove
    character_embedding: 100 # width of a character's vector
    character_hidden: 100 # width of the character LSTM, each way
    hidden: 300 # width of the word LSTM, each way
    output_hidden: 50 # width of the layer before each classifier and language model
    token_hidden: 200 # attn, joint: width of the token vectors that are pooled
    attention_hidden: 100 # attn, joint: width of the layer that rates a token
    attention_weight: 0.01 # attn, joint: of the loss on the extreme ratings
    lm_words: 7500 # plain, joint: words that the language models tell apart
    lm_weight: 0.1 # plain, joint: of the next- and previous-word losses
    character_lm_weight: 0.1 # joint: of the loss from neighbours' spellings
    dropout: 0.5 # share of values dropped
    training: # on sources alone
      epochs: 200
      length_pool: 20
      optimizer: adadelta
      learning_rate: 1
      schedule: constant
      weight_decay: 0
      dev_every: null
      patience: 7

  nqe:
    predictor: recurrent # the X of NQE (XY): recurrent or convolutional
    estimator: recurrent # its Y
    vocabulary: 30000 # the commonest words; any other is unknown
    min_count: 2 # a word that is seen less often is unknown too
    embedding: 500 # width of a word's vector, and of its quality vector
    hidden: 700 # width of the predictor's layers
    layers: 7 # in each of a convolutional predictor's three stacks
    max_words: 50 # the predictor trains on no longer sentence; scoring has no limit
    predictor_dropout: 0.1 # share of values dropped
    estimator_hidden: 100 # width of the estimator's layers
    estimator_dropout: 0.5 # share of values dropped
    pretraining: # of the predictor, on pairs of source and reference
      epochs: 10
      update_examples: 64
      length_pool: 20
      optimizer: adadelta
      learning_rate: 1
      schedule: constant
      weight_decay: 0
      clip: 5
      dev_every: null
    training: # of the estimator, on pairs of source and candidate
      epochs: 50
      length_pool: 20
      learning_rate: 0.0005
      schedule: constant
      weight_decay: 0
      dev_every: null
      patience: 15

  r2l:
    model: google-t5/t5-base@a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1 # a sequence-to-sequence model
    prefix: "" # goes before every source
    max_pieces: 128 # past this, no training, and windows
    models: 1 # trained one after another, and averaged
    training: # of each model
      length_pool: 50
      learning_rate: 0.0003
      warmup: 0.05
      clip: 1

  roberta:
    model: FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b
    window: null # pieces read at once; by default, the model's
    head_rate: 1 # multiplies the learning rate outside the encoder
    negatives: 0 # wrong candidates a source, whose pieces are made unlikely
    mask_rate: 0.15 # share of a row's pieces to recover
    training: {} # an example is a source with all its rows
