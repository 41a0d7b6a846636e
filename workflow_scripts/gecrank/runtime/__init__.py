"""What every stage stands on: errors, safe writes and the download cache."""
