"""Neural quality estimation (Chollampatt and Ng, 2018): a predictor and an estimator."""
