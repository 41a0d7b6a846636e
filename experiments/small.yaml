# Real figures from small models, on a laptop. Add `--config data=FOLDER` to download nothing.
# Raising the limits gives better models.
experiment: small
threads: 1 # the models are small, so jobs side by side beat threads
precision: bf16 # where the hardware has it; it halves BTR's scoring, the longest stage

corpora:
  wi-train: {limit: 6000}
  fce-train: {limit: 6000}
  wi-train-sample: {public: wi-train, limit: 2000}
  fce-train-sample: {public: fce-train, limit: 2000}
  wi-dev: {limit: 700}
  fce-dev: {limit: 700}
  conll13-test: {limit: 400}

generators:
  t5:
    train: [wi-train, fce-train]
    settings:
      model: google-t5/t5-small@df1b051c49625cf57a3d0d8d3863ed4d13564fe4
      training: {epochs: 1, update_examples: 32, learning_rate: 0.001}

candidates:
  main: {generator: t5, k: 5}

scorers:
  vernet:
    train: &train [wi-train-sample, fce-train-sample]
    dev: &dev [wi-dev, fce-dev]
    settings:
      model: &encoder sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      head_rate: 10
      training:
        {epochs: 1, update_examples: 8, learning_rate: 0.0002, dev_every: 250, dev_sentences: 300}
  btr:
    train: *train
    dev: [conll13-test]
    start: t5
    settings:
      negatives: 2
      pretraining: {max_updates: 50}
      training: {epochs: 1, update_examples: 16, dev_every: 125, dev_sentences: 50}
  verifier:
    train: *train
    dev: *dev
    settings:
      model: *encoder
      training: {epochs: 2, update_tokens: 1000, learning_rate: 0.0002, dev_every: 200}

systems:
  base: {selector: top}
  oracle: {selector: oracle}
  vernet: {scorers: [vernet]}
  vernet-ca: {scorers: [vernet], selector: coordinate-ascent, dev: *dev}
  btr: {scorers: [btr], selector: threshold, dev: [conll13-test], metric: m2}
  consensus: {selector: edits, dev: *dev}
  verifier: {scorers: [verifier], selector: edits, dev: *dev}
  verifier-m2: {scorers: [verifier], selector: edits, dev: *dev, metric: m2, test: [conll14-test]}

test:
  fce-test: [errant]
  conll14-test: [m2]
  jfleg-test: [gleu]
