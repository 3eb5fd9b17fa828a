"""`python -m tilewave` is the `tilewave` command."""

import sys

from tilewave.cli import main

sys.exit(main())
