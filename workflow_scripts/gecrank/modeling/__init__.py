"""The training loop, batching, devices and precision."""
