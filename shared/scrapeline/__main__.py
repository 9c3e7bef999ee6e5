"""`python -m scrapeline`."""

import sys

from scrapeline.cli import main

sys.exit(main())
