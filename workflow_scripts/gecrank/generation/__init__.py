"""Fine-tuning a corrector and decoding its beams."""
