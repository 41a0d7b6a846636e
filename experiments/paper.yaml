# Both papers at their own sizes and settings, for a GPU or a cluster. Give the licensed inputs
# below, here or in a --configfile; the report lists each one that a stand-in replaced.
experiment: paper

corpora:
  nucle: {m2: null, stand_in: [], shards: 4}
  clang8: {tsv: null, stand_in: [wi-train, fce-train], shards: 100}
  realnewslike: {text: null, stand_in: []} # without it, the corrected side of the training data
  conll13-test-cleaned: {m2: null, stand_in: [conll13-test]}
  bea19-test: {stand_in: []} # in case a data folder lacks it
  wi-train: {shards: 4}
  fce-train: {shards: 4}

defaults:
  lstm: {glove: null} # the path of glove.6B.300d.txt; without it, word vectors start at random

generators:
  t5:
    train: &train [fce-train, wi-train, nucle]
    dev: &dev [fce-dev, wi-dev]
    settings:
      model: &t5 google-t5/t5-base@a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1
      training: &t5-training {epochs: 3, update_examples: 128}
  bert-fuse-ged:
    train: *train
    dev: *dev
    start: t5
    fuse: bert-ged-src
    settings:
      drop_net: 0.3
      training: {<<: *t5-training, learning_rate: 0.00003}
  t5gec:
    train: [clang8]
    dev: [conll13-test-cleaned]
    settings:
      model: &t5-v1-1 google/t5-v1_1-base@b5fc947a416ea3cb079532cb3c2bbadeb7f800fc
      training: &t5gec-training
        epochs: 20
        update_tokens: 1048576
        optimizer: adafactor
        learning_rate: 0.001
        schedule: constant
        warmup: 0
        weight_decay: 0
        dev_every: 100
        dev_sentences: 1381

candidates:
  main:
    files: {} # CORPUS: fairseq's output, for VERNet's exact figures
    format: fairseq
    generator: t5
    k: 5
    stands_in_for: the five-best lists of Kiyono et al. (2019)
  fused: {generator: bert-fuse-ged, k: 5}
  t5gec: {generator: t5gec, k: 5, train_k: 21} # one may be the gold, which is no negative

scorers:
  vernet:
    <<: &learners {train: *train, dev: *dev}
    settings: &bert
      model: &bert-base google-bert/bert-base-cased@cd5ef92a9fb2f889e972770a36d4ed042daf221e
      training: {dev_sentences: 6575}
  vernet-electra:
    <<: *learners
    kind: vernet
    settings:
      <<: *bert
      model: google/electra-base-discriminator@1ae76a97c7e84a4e640876a07453fccd636f0667
  bert-lm: {settings: {model: *bert-base}}
  bert-gqe: {<<: *learners, kind: bert-qe, settings: {<<: *bert, target: grammaticality}}
  bert-qe: {<<: *learners, settings: *bert}
  bert-ged-src: {<<: *learners, kind: bert-ged, settings: {<<: *bert, sides: source}}
  bert-ged-hyp: {<<: *learners, kind: bert-ged, settings: {<<: *bert, sides: hypothesis}}
  bert-ged-joint: {<<: *learners, kind: bert-ged, settings: {<<: *bert, sides: both}}
  nqe-rr: {<<: *learners, kind: nqe}
  nqe-rc: {<<: *learners, kind: nqe, start: nqe-rr, settings: {estimator: convolutional}}
  nqe-cr: {<<: *learners, kind: nqe, settings: {predictor: convolutional}}
  nqe-cc:
    <<: *learners
    kind: nqe
    start: nqe-cr
    settings: {predictor: convolutional, estimator: convolutional}
  lstm: &lstm {kind: lstm, train: [fce-train], dev: [fce-dev]}
  bilstm-attn: {<<: *lstm, settings: {variant: attn}}
  bilstm-joint: {<<: *lstm, settings: {variant: joint}}
  r2l-ensemble:
    {<<: *learners, kind: r2l, settings: {model: *t5, models: 4, training: *t5-training}}
  verifier: *learners

  btr: &btr
    <<: &clang8 {candidates: t5gec, train: [clang8], dev: [conll13-test-cleaned]}
    kind: btr
    start: t5gec
    text: [realnewslike]
    settings: &btr-settings
      negatives: 20
      share_source: false
      pretraining: {max_updates: 65536, update_tokens: 1048576}
      training:
        &btr-training {max_updates: 6030, update_tokens: 1048576, dev_every: 67, dev_sentences: 1381}
  btr-no-negatives: {<<: *btr, settings: {<<: *btr-settings, negatives: 0}}
  roberta:
    <<: *clang8
    settings:
      model: FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b
      negatives: 0
      training: *btr-training
  r2l: {<<: *clang8, settings: {model: *t5-v1-1, training: *t5gec-training}}

systems:
  base: {selector: top}
  oracle: {selector: oracle}
  consensus: {selector: edits, dev: *dev}
  verifier: {scorers: [verifier], selector: edits, dev: *dev}
  verifier-m2: {scorers: [verifier], selector: edits, dev: *dev, metric: m2, test: [conll14-test]}
  verifier-gleu:
    {scorers: [verifier], selector: edits, dev: [jfleg-dev], metric: gleu, test: [jfleg-test]}

  # VERNet's Tables 3 and 4: each scorer chooses by itself.
  vernet: {scorers: [vernet], test: &vernet-test [conll14-test, fce-test, bea19-test, jfleg-test]}
  vernet-electra: {scorers: [vernet-electra], test: *vernet-test}
  bert-lm: {scorers: [bert-lm], test: *vernet-test}
  bert-gqe: {scorers: [bert-gqe], test: *vernet-test}
  bert-qe: {scorers: [bert-qe], test: *vernet-test}
  bert-ged-src: {scorers: [bert-ged-src], test: *vernet-test}
  bert-ged-hyp: {scorers: [bert-ged-hyp], test: *vernet-test}
  bert-ged-joint: {scorers: [bert-ged-joint], test: *vernet-test}
  nqe-rr: {scorers: [nqe-rr], test: *vernet-test}
  nqe-rc: {scorers: [nqe-rc], test: *vernet-test}
  nqe-cr: {scorers: [nqe-cr], test: *vernet-test}
  nqe-cc: {scorers: [nqe-cc], test: *vernet-test}

  # Its Table 5. The top-5 systems also correct wi-dev, for the scores by error type.
  vernet-ca: &ca {scorers: [vernet], selector: coordinate-ascent, dev: *dev}
  vernet-ca-top2: {<<: *ca, options: {top_k: 2}, test: *vernet-test}
  vernet-ca-top3: {<<: *ca, options: {top_k: 3}, test: *vernet-test}
  vernet-ca-top4: {<<: *ca, options: {top_k: 4}, test: *vernet-test}
  vernet-electra-ca: &electra-ca {<<: *ca, scorers: [vernet-electra]}
  vernet-electra-ca-top2: {<<: *electra-ca, options: {top_k: 2}, test: *vernet-test}
  vernet-electra-ca-top3: {<<: *electra-ca, options: {top_k: 3}, test: *vernet-test}
  vernet-electra-ca-top4: {<<: *electra-ca, options: {top_k: 4}, test: *vernet-test}
  base-r2l: &r2l
    scorers: [r2l-ensemble]
    selector: rescore
    test: &generator-test [conll14-test, bea19-test, jfleg-test]
  bert-fuse-ged: {candidates: fused, selector: top, baseline: base, test: *generator-test}
  bert-fuse-ged-r2l: {<<: *r2l, candidates: fused}

  # Its Table 6.
  lstm: {scorers: [lstm], test: [fce-test]}
  bilstm-attn: {scorers: [bilstm-attn], test: [fce-test]}
  bilstm-joint: {scorers: [bilstm-joint], test: [fce-test]}

  # BTR's Table 2.
  t5gec:
    <<: &t5gec
      candidates: t5gec
      test: [conll13-test-cleaned, conll14-test, bea19-test, jfleg-test]
    selector: top
  t5gec-oracle: {<<: *t5gec, selector: oracle}
  r2l: {<<: *t5gec, scorers: [r2l], selector: rescore}
  r2l-no-l2r: {<<: *t5gec, scorers: [r2l]}
  roberta:
    <<: &tuned {<<: *t5gec, selector: threshold, dev: [conll13-test-cleaned], metric: m2}
    scorers: [roberta]
  roberta-no-lambda:
    <<: &no-lambda {<<: *t5gec, selector: threshold, options: {threshold: 0}}
    scorers: [roberta]
  btr: {<<: *tuned, scorers: [btr], extra_seeds: [2, 3, 4]}
  btr-no-lambda: {<<: *no-lambda, scorers: [btr], extra_seeds: [2, 3, 4]}
  btr-no-negatives: {<<: *no-lambda, scorers: [btr-no-negatives]}

test:
  conll14-test: [m2, errant]
  fce-test: [errant]
  jfleg-test: [gleu]
  bea19-test: [] # its gold is hidden, so the report writes a submission file
  wi-dev: [errant]
  conll13-test-cleaned: [m2]
