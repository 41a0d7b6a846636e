"""VERNet: rates each token of a candidate in the light of all the other candidates."""
