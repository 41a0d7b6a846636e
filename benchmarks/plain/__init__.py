"""The published algorithms, computed plainly: the baselines, and the tests' references."""
