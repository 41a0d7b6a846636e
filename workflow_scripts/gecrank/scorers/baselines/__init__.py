"""The systems that the VERNet and BTR papers compare with."""
