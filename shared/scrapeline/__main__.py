"""`python -m scrapeline`."""

import sys

from scrapeline.cli import program

sys.exit(program())
