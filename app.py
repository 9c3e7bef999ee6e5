"""The clone's CDK app: `cdk deploy --all -c env=NAME -c project=DIR`. See docs/how-to/deploy.md."""

import sys
from pathlib import Path

from scrapeline.errors import InputError
from scrapeline.infra.app import synthesize_app

try:
    synthesize_app(Path(__file__).parent, is_a_guess=True)
except InputError as error:
    sys.exit(f"error: {error}")
