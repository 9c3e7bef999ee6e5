"""Puts a deployment into your own CDK app. It needs the `aws` extra."""

from os import PathLike
from pathlib import Path

from scrapeline.extras import require_aws

require_aws()

from aws_cdk.aws_dynamodb import ITable  # noqa: E402
from aws_cdk.aws_s3 import IBucket  # noqa: E402
from aws_cdk.aws_sns import ITopic  # noqa: E402
from constructs import Construct  # noqa: E402

from scrapeline.infra.deployment import add_stacks  # noqa: E402
from scrapeline.infra.stacks.api import ApiUrls  # noqa: E402

__all__ = ["ScrapelineDeployment"]


class ScrapelineDeployment(Construct):
    """One environment of a project: the same stacks, under the same names, that `cdk deploy` makes there.

    `scope` is an `App` or a `Stage`. `project` is the folder that holds `targets/`, and its `environments.toml`
    has the settings of `env`. A mistake in either raises a `ScrapelineError`.
    """

    def __init__(self, scope: Construct, id: str, *, project: str | PathLike[str], env: str = "dev") -> None:
        super().__init__(scope, id)
        self._stacks = add_stacks(self, Path(project), env)

    @property
    def bucket(self) -> IBucket:
        """Holds the captures, and the published datasets under `datasets/`."""
        return self._stacks.data.bucket

    @property
    def table(self) -> ITable:
        """Holds the jobs, the runs and their records."""
        return self._stacks.data.table

    @property
    def api(self) -> ApiUrls | None:
        """With `api = true`: `full` and `submit`, each with its `url` and the `policy` for its callers."""
        return self._stacks.pipeline.api

    @property
    def topic(self) -> ITopic:
        """Carries the alarms."""
        return self._stacks.pipeline.alarms.topic
