"""`python -m gecrank`, the same as the `gecrank` command."""

import sys

from gecrank.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
