"""`python -m tilewave.bench` is `tilewave bench`."""

import sys

from tilewave.cli import main

sys.exit(main(["bench", *sys.argv[1:]]))
