# A first run on the embedded corpus: about ten minutes on two cores.
experiment: demo
precision: bf16 # where the hardware has it
threads: 1 # the models are small, so jobs side by side beat threads

generators:
  t5:
    train: [demo-train]
    settings:
      model: google-t5/t5-small@df1b051c49625cf57a3d0d8d3863ed4d13564fe4
      # Brief, so that it leaves the rerankers something to mend.
      training: {max_updates: 40, update_examples: 16, learning_rate: 0.001}

candidates:
  main: {generator: t5, k: 5}

scorers:
  vernet:
    train: [demo-train]
    dev: [demo-dev]
    settings:
      model: &encoder sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41
      head_rate: 10
      training: {epochs: 1.5, update_examples: 8, learning_rate: 0.0003, dev_every: 125}
  btr:
    train: [demo-train]
    dev: [demo-dev]
    start: t5
    settings:
      negatives: 1
      pretraining: {max_updates: 20, update_examples: 16}
      training: {epochs: 1, update_examples: 16, dev_sentences: 30, dev_every: 64}
  verifier:
    train: [demo-train]
    dev: [demo-dev]
    settings:
      model: *encoder
      training: {epochs: 2, update_tokens: 600, learning_rate: 0.0002, dev_every: 125}
  bert-lm:
    settings: {model: distilbert/distilroberta-base@fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b}
  lstm:
    train: [demo-train]
    dev: [demo-dev]
    settings:
      embedding: 48
      character_embedding: 16
      character_hidden: 24
      hidden: 48
      training: {epochs: 6, optimizer: adamw, learning_rate: 0.01}

systems:
  base: {selector: top}
  oracle: {selector: oracle}
  vernet: {scorers: [vernet]}
  vernet-ca: {scorers: [vernet], selector: coordinate-ascent, dev: [demo-dev]}
  btr: {scorers: [btr], selector: threshold, dev: [demo-dev], metric: m2}
  consensus: {selector: edits, dev: [demo-dev]}
  verifier: {scorers: [verifier], selector: edits, dev: [demo-dev]}
  bert-lm: {scorers: [bert-lm], test: [demo-test]}
  lstm: {scorers: [lstm], test: [demo-test]}

test:
  demo-test: [errant, m2, gleu]
  demo-fluency: [gleu]
