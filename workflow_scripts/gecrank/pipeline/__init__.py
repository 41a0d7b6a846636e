"""Config and systems: wires the other packages into stages."""
