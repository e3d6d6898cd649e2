"""Benchmarks `wuscan scan`, `filter` and `profile`. See docs/performance.md, or pass --help."""

import sys

from scanbench.cli import main

if __name__ == "__main__":
    sys.exit(main())
