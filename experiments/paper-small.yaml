# Every row of the paper experiment on real data, sized for a laptop: small models, brief training,
# and samples of the public corpora. Add `--config data=FOLDER` to download nothing.
experiment: paper-small
extends: paper
threads: 1 # the models are small, so jobs side by side beat threads
precision: bf16

corpora:
  wi-train: {limit: 6000, shards: 1}
  fce-train: {limit: 6000, shards: 1}
  wi-dev: {limit: 600}
  fce-dev: {limit: 600}
  # The pseudo-likelihood scorers read a candidate once for each of its pieces.
  conll13-test: {limit: 200}
  conll13-test-cleaned: {limit: 200}
  conll14-test: {limit: 500}
  fce-test: {limit: 1000}
  jfleg-test: {limit: 300}

defaults:
  nqe:
    vocabulary: 5000
    embedding: 64
    hidden: 96
    layers: 2
    estimator_hidden: 50
    estimator_dropout: 0.2
    pretraining:
      epochs: 8
      update_examples: 32
      optimizer: adamw
      learning_rate: 0.004
      schedule: linear
      warmup: 0.05
      dev_sentences: 300
    training: {epochs: 3, update_examples: 64, learning_rate: 0.002, dev_sentences: 600}
  lstm:
    embedding: 64
    character_embedding: 24
    character_hidden: 32
    hidden: 100
    lm_words: 2000
    dropout: 0.3
    training: {epochs: 12, optimizer: adamw, learning_rate: 0.003, patience: 4}

generators:
  t5:
    settings: &t5
      model: google-t5/t5-small@df1b051c49625cf57a3d0d8d3863ed4d13564fe4
      training: &one-epoch {epochs: 1, update_examples: 32, learning_rate: 0.001, dev_sentences: 0}
  bert-fuse-ged:
    settings: {training: {<<: *one-epoch, max_updates: 200, learning_rate: 0.0002}}
  t5gec: null

candidates:
  t5gec: {generator: t5, train_k: null}

scorers:
  vernet: &minilm
    settings: &encoder-settings
      model: &encoder sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      head_rate: 10
      training: &lists
        {max_updates: 600, update_examples: 8, learning_rate: 0.0002, dev_every: 200, dev_sentences: 300}
  vernet-electra:
    stands_in_for: ELECTRA
    settings:
      model: &roberta distilbert/distilroberta-base@fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b
      head_rate: 10
      training: {<<: *lists, max_updates: 400, learning_rate: 0.00007, dev_sentences: 0}
  bert-lm: {settings: {model: *roberta}}
  bert-qe: *minilm
  bert-ged-hyp: *minilm
  bert-ged-joint: *minilm
  bert-gqe: *minilm
  bert-ged-src: *minilm
  verifier:
    settings:
      model: *encoder
      training: {epochs: 1, update_tokens: 1000, learning_rate: 0.0002, dev_sentences: 600}
  r2l-ensemble: {settings: {<<: *t5, models: 2, training: {<<: *one-epoch, max_updates: 250}}}
  r2l:
    candidates: main
    dev: []
    settings:
      <<: *t5
      training:
        <<: *one-epoch
        max_updates: 500
        update_tokens: null
        optimizer: adamw
        schedule: linear
        warmup: 0.05
  btr: &btr
    candidates: main
    dev: []
    start: t5
    settings:
      share_source: true
      pretraining: {max_updates: 50, update_tokens: null, update_examples: 32}
      training: &brief {max_updates: 300, update_tokens: null, update_examples: 16, dev_sentences: 0}
  btr-no-negatives: *btr
  roberta: {candidates: main, dev: [], settings: {model: *roberta, training: *brief}}

systems:
  btr: {extra_seeds: []}
  btr-no-lambda: {extra_seeds: []}
