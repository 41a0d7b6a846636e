"""LSTM error detectors (Rei, 2017; Rei and Søgaard, 2018 and 2019)."""
