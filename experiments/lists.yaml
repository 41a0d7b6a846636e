# The rerankers on fixed candidate lists: a T5-base corrector's, those released with BTR, and the
# outputs of seven strong systems. Needs `--config data=FOLDER`, laid out as docs/results.md shows.
experiment: lists
threads: 1
precision: bf16

generators:
  t5: # decodes nothing here: BTR starts from it. It is the small experiment's generator.
    train: [wi-train-sample, fce-train-sample]
    settings:
      model: google-t5/t5-small@df1b051c49625cf57a3d0d8d3863ed4d13564fe4
      training: {epochs: 1, update_examples: 32, learning_rate: 0.001}

candidates:
  main:
    files:
      wi-train: $data/nbest/t5-base/wi-train.jsonl
      fce-train: $data/nbest/t5-base/fce-train.jsonl
      wi-train-sample: $data/nbest/t5-base/wi-train.jsonl
      fce-train-sample: $data/nbest/t5-base/fce-train.jsonl
      fce-dev-sample: $data/nbest/t5-base/fce-dev.jsonl
      wi-dev: $data/nbest/t5-base/wi-dev.jsonl
      fce-dev: $data/nbest/t5-base/fce-dev.jsonl
      jfleg-dev: $data/nbest/t5-base/jfleg-dev.jsonl
      fce-test: $data/nbest/t5-base/fce-test.jsonl
      conll14-test: $data/nbest/t5-base/conll14-test.jsonl
      jfleg-test: $data/nbest/t5-base/jfleg-test.jsonl
  t5gec:
    files:
      conll13-test-cleaned: $data/nbest/t5gec/conll13-test-cleaned.jsonl
      conll14-test: $data/nbest/t5gec/conll14-test.jsonl
  seven:
    format: systems
    files:
      wi-dev:
        - $data/systems/wi-dev/Chat-LLaMa-2-13B-FT.txt
        - $data/systems/wi-dev/Chat-LLaMa-2-7B-FT.txt
        - $data/systems/wi-dev/CTC-Copy.txt
        - $data/systems/wi-dev/EditScorer.txt
        - $data/systems/wi-dev/GECToR-2024.txt
        - $data/systems/wi-dev/T5-11B.txt
        - $data/systems/wi-dev/UL2-20B.txt
      conll14-test:
        - $data/systems/conll14/Chat-LLaMa-2-13B-FT.txt
        - $data/systems/conll14/Chat-LLaMa-2-7B-FT.txt
        - $data/systems/conll14/CTC-Copy.txt
        - $data/systems/conll14/EditScorer.txt
        - $data/systems/conll14/GECToR-2024.txt
        - $data/systems/conll14/T5-11B.txt
        - $data/systems/conll14/UL2-20B.txt

corpora:
  wi-train-sample: {public: wi-train, limit: 6000}
  fce-train-sample: {public: fce-train, limit: 6000}
  fce-dev-sample: {public: fce-dev, limit: 400}

# Budgets for two cores. On a GPU, remove the verifier's settings: its defaults train for longer.
scorers:
  verifier:
    train: &train [wi-train, fce-train]
    dev: &dev [wi-dev, fce-dev]
    settings:
      frozen: 0.33
      dropout: 0
      training:
        epochs: 1
        update_tokens: 1500
        learning_rate: 0.00006
        length_pool: 10
        dev_every: 700
        dev_sentences: 500
  vernet:
    train: &samples [wi-train-sample, fce-train-sample]
    settings:
      model: sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      head_rate: 10
      training: {max_updates: 500, update_examples: 8, learning_rate: 0.0002}
  btr:
    train: *samples
    start: t5
    settings:
      negatives: 4 # what five-best lists hold
      pretraining: {max_updates: 30}
      training: {max_updates: 120, update_examples: 16}

systems:
  base: {selector: top}
  oracle: {selector: oracle}
  vernet-ca:
    scorers: [vernet]
    selector: coordinate-ascent
    dev: [fce-dev]
    test: &held-out [fce-test, conll14-test, jfleg-test]
  btr:
    {scorers: [btr], selector: threshold, dev: [fce-dev-sample], metric: m2, test: *held-out}
  consensus: {selector: edits, dev: *dev}
  verifier: {scorers: [verifier], selector: edits, dev: *dev}
  verifier-m2:
    scorers: [verifier]
    selector: edits
    dev: *dev
    metric: m2
    test: [conll14-test, fce-test, wi-dev, fce-dev]
  verifier-gleu:
    {scorers: [verifier], selector: edits, dev: [jfleg-dev], metric: gleu, test: [jfleg-test]}

  t5gec: {candidates: t5gec, selector: top, test: [conll14-test]}
  t5gec-verifier:
    candidates: t5gec
    scorers: [verifier]
    selector: edits
    dev: [conll13-test-cleaned]
    metric: m2
    test: [conll14-test]

  vote: {candidates: seven, selector: vote, test: [conll14-test]}
  seven-verifier:
    candidates: seven
    scorers: [verifier]
    selector: edits
    dev: [wi-dev]
    metric: m2
    test: [conll14-test]

test:
  fce-test: [errant, m2]
  conll14-test: [m2]
  jfleg-test: [gleu]
  wi-dev: [errant, m2]
  fce-dev: [errant, m2]
