"""M², ERRANT comparison, GLEU and the bootstrap."""
