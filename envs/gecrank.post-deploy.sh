#!/usr/bin/env bash
# Gives the conda environment the very gecrank that runs the workflow, so that no copy goes stale.
# It goes last on the path, behind this environment's own libraries.
set -euo pipefail
python=$CONDA_PREFIX/bin/python
packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
echo 'import os, sys; sys.path.extend(filter(None, [os.environ.get("GECRANK_PATH")]))' \
  >"$packages/gecrank.pth"
cat >"$CONDA_PREFIX/bin/gecrank" <<'LAUNCHER'
#!/bin/sh
exec "$(dirname "$0")/python" -P -m gecrank "$@"
LAUNCHER
chmod +x "$CONDA_PREFIX/bin/gecrank"
