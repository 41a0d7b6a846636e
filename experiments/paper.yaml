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

generators:
  t5:
    train: &train [fce-train, wi-train, nucle]
    dev: &dev [fce-dev, wi-dev]
    settings:
      model: google-t5/t5-base@a9723ea7f1b39c1eae772870f3b547bf6ef7e6c1
      training: {epochs: 3, update_examples: 128}
  t5gec:
    train: [clang8]
    dev: [conll13-test-cleaned]
    settings:
      model: google/t5-v1_1-base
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
  t5gec: {generator: t5gec, k: 5, train_k: 21} # one may be the gold, which is no negative

scorers:
  vernet:
    train: *train
    dev: *dev
    settings:
      model: google-bert/bert-base-cased@cd5ef92a9fb2f889e972770a36d4ed042daf221e
      training: {dev_sentences: 6575}
  btr:
    candidates: t5gec
    train: [clang8]
    dev: [conll13-test-cleaned]
    start: t5gec
    text: [realnewslike]
    settings:
      negatives: 20
      share_source: false
      pretraining: {max_updates: 65536, update_tokens: 1048576}
      training: {max_updates: 6030, update_tokens: 1048576, dev_every: 67, dev_sentences: 1381}
  verifier: {train: *train, dev: *dev}

systems:
  base: {selector: top}
  oracle: {selector: oracle}
  vernet: {scorers: [vernet]}
  vernet-ca: {scorers: [vernet], selector: coordinate-ascent, dev: *dev}
  consensus: {selector: edits, dev: *dev}
  verifier: {scorers: [verifier], selector: edits, dev: *dev}
  verifier-m2: {scorers: [verifier], selector: edits, dev: *dev, metric: m2, test: [conll14-test]}
  verifier-gleu:
    {scorers: [verifier], selector: edits, dev: [jfleg-dev], metric: gleu, test: [jfleg-test]}

  t5gec:
    candidates: t5gec
    selector: top
    test: &btr-test [conll13-test-cleaned, conll14-test, bea19-test, jfleg-test]
  t5gec-oracle: {candidates: t5gec, selector: oracle, test: *btr-test}
  btr:
    candidates: t5gec
    scorers: [btr]
    selector: threshold
    dev: [conll13-test-cleaned]
    metric: m2
    test: *btr-test
    extra_seeds: [2, 3, 4]

test:
  conll14-test: [m2, errant]
  fce-test: [errant]
  jfleg-test: [gleu]
  bea19-test: [] # its gold is hidden, so the report writes a submission file
  wi-dev: [errant]
  conll13-test-cleaned: [m2]
