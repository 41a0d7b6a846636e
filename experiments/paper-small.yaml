# Every row of the paper experiment but ELECTRA's, with small models and samples of the public
# training data.
experiment: paper-small
extends: paper

corpora:
  wi-train: {limit: 8000, shards: 1}
  fce-train: {limit: 8000, shards: 1}
  wi-whole: {public: wi-train}
  fce-whole: {public: fce-train}

training: {dev_sentences: 300}
defaults:
  nqe:
    vocabulary: 10000
    embedding: 128
    hidden: 256
    layers: 3
    estimator_dropout: 0.2
    pretraining:
      {epochs: 8, optimizer: adamw, learning_rate: 0.002, schedule: linear, warmup: 0.05}
    training: {epochs: 5, update_examples: 128, learning_rate: 0.002}
  lstm:
    embedding: 100
    character_embedding: 32
    character_hidden: 50
    hidden: 150
    training: {epochs: 12, update_examples: 64, optimizer: adamw, learning_rate: 0.003, patience: 4}

generators:
  t5:
    train: &whole [wi-whole, fce-whole]
    settings: &t5
      model: google-t5/t5-small@df1b051c49625cf57a3d0d8d3863ed4d13564fe4
      training: &t5-training
        epochs: 2
        update_examples: 128
        update_tokens: null
        optimizer: adamw
        learning_rate: 0.001
        schedule: linear
        dev_every: 1000
        dev_sentences: 300
  bert-fuse-ged:
    train: *whole
    settings: {training: {epochs: 1, learning_rate: 0.0002}}
  t5gec: null

candidates:
  t5gec: {generator: t5, train_k: 5}

scorers:
  vernet: &minilm
    settings:
      model: &encoder sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      head_rate: 5
      training: {learning_rate: 0.0002, update_examples: 64, dev_every: 250, dev_sentences: 1000}
  vernet-electra: null
  bert-lm: {settings: {model: FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b}}
  bert-gqe: *minilm
  bert-qe: *minilm
  bert-ged-src: *minilm
  bert-ged-hyp: *minilm
  bert-ged-joint: *minilm
  verifier: {settings: {model: *encoder, training: {learning_rate: 0.0002}}}
  r2l-ensemble: {train: [wi-train, fce-train], settings: {<<: *t5, models: 2}}
  r2l: {settings: *t5}
  btr: &btr
    start: t5
    settings:
      share_source: true
      pretraining: {max_updates: null, update_tokens: null, update_examples: 128}
      training: &brief
        {max_updates: null, update_tokens: null, update_examples: 64, dev_every: 250, dev_sentences: 200}
  btr-no-negatives: *btr
  roberta: {settings: {training: *brief}}

systems:
  vernet-electra: null
  vernet-electra-ca: null
  vernet-electra-ca-top2: null
  vernet-electra-ca-top3: null
  vernet-electra-ca-top4: null
  btr: {extra_seeds: []}
  btr-no-lambda: {extra_seeds: []}
