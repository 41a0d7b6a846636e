# Real figures from small models, on a laptop. Add `--config data=FOLDER` to download nothing.
experiment: small

corpora:
  wi-train-sample: {public: wi-train, limit: 8000}
  fce-train-sample: {public: fce-train, limit: 8000}

generators:
  t5:
    train: [wi-train, fce-train]
    dev: [fce-dev]
    settings:
      model: google-t5/t5-small@df1b051c49625cf57a3d0d8d3863ed4d13564fe4
      training:
        {epochs: 2, update_examples: 128, learning_rate: 0.001, dev_every: 500, dev_sentences: 300}

candidates:
  main: {generator: t5, k: 5}

scorers:
  vernet:
    train: &train [wi-train-sample, fce-train-sample]
    dev: &dev [wi-dev, fce-dev]
    settings:
      model: &encoder sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      head_rate: 5
      training: {epochs: 2, learning_rate: 0.0002, dev_every: 250}
  btr:
    train: *train
    dev: [conll13-test]
    start: t5
    settings:
      negatives: 4
      pretraining: {epochs: 1, update_examples: 64}
      training: {epochs: 2, dev_every: 250, dev_sentences: 200}
  verifier:
    train: *train
    dev: *dev
    settings:
      model: *encoder
      training: {learning_rate: 0.0002}

systems:
  base: {selector: top}
  oracle: {selector: oracle}
  vernet: {scorers: [vernet]}
  vernet-ca: {scorers: [vernet], selector: coordinate-ascent, dev: *dev}
  btr: {scorers: [btr], selector: threshold, dev: [conll13-test], metric: m2}
  consensus: {selector: edits, dev: *dev}
  verifier: {scorers: [verifier], selector: edits, dev: *dev}
  verifier-m2: {scorers: [verifier], selector: edits, dev: *dev, metric: m2, test: [conll14-test]}
  verifier-gleu:
    {scorers: [verifier], selector: edits, dev: [jfleg-dev], metric: gleu, test: [jfleg-test]}

test:
  fce-test: [errant]
  conll14-test: [m2]
  jfleg-test: [gleu]
