"""Finds a deployed environment by its name, for commands that are given `--env`."""

import io
import json
import os
import re
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scrapeline.backends.aws.account import Account
from scrapeline.backends.aws.blobs import S3Blobs
from scrapeline.backends.aws.clients import Clients
from scrapeline.backends.aws.logs import Logs
from scrapeline.backends.aws.names import PROJECT_FOLDER, Names
from scrapeline.backends.aws.secrets import ParameterSecrets, read_parameter
from scrapeline.backends.aws.wiring import AwsStore, Resources
from scrapeline.jobs.stored import FORMAT, NewerFormat
from scrapeline.ports import MissingBlob, StoreError, UnknownEnvironment
from scrapeline.targets import Project


class Needs(NamedTuple):
    """The most that an environment takes of the account's quotas."""

    concurrency: int = 0
    vcpus: int = 0
    spot: bool = False


class Deployment:
    """One deploy of an environment. Its project is a copy of the deployed one, in a temporary folder."""

    def __init__(self, clients: Clients, env: str, description: str, folder: Path | None = None) -> None:
        """With `folder`, the project is there already, as it is in a function."""
        self._clients, self._description = clients, description
        described = json.loads(description) | {"env": env}
        if described["format"] > FORMAT:
            raise NewerFormat(f"The environment {env!r}", described["format"])
        clients.why_read_only = _why_read_only(env, described["format"])
        self.resources = Resources(
            **{field.name: described[field.name] for field in fields(Resources) if field.name in described}
        )
        self._folder = folder
        self.project = Project(folder) if folder else self._download(env, described["project"])
        self.has_api: bool = described.get("api", False)
        self.names, self.needs = Names(env), Needs(**described.get("needs", {}))
        self.version: str | None = described.get("version")
        """The `code_version` that deployed it. Version 0.1 did not say."""
        self.account = Account(clients, self.names, self.resources.queue_url_base)
        self.logs, self.caller = Logs(clients, self.names, has_api=self.has_api), clients.caller
        store = AwsStore(clients, self.resources, self.project)
        self.backend, self.invoke = store.backend, store.invoke
        self.set_secret = partial(
            ParameterSecrets(clients, self.names).put,
            kms_key=described.get("kms_key"),
            tags=described.get("tags"),
        )

    def _download(self, env: str, location: dict[str, str]) -> Project:
        assets = S3Blobs(self._clients, location["bucket"])
        try:
            archive = assets.read(location["key"])
            data = assets.read(location["data_key"]) if "data_key" in location else None
        except MissingBlob:
            raise StoreError(
                f"The deployed targets of {env!r} have left CDK's asset bucket. Deploy again."
            ) from None
        folder = Path(tempfile.mkdtemp(prefix="scrapeline-"))
        project = Project(folder / PROJECT_FOLDER)
        # The folder lasts as long as the project, which a call may still be using after a newer deploy.
        self._remove_copy = weakref.finalize(project, _remove, folder, os.getpid())
        zipfile.ZipFile(io.BytesIO(archive)).extractall(project.root)
        if data:
            zipfile.ZipFile(io.BytesIO(data)).extractall(folder)
        (project.root / "targets").mkdir(parents=True, exist_ok=True)
        return project

    def close(self) -> None:
        if self._folder is None:
            self._remove_copy()

    def latest(self) -> "Deployment":
        """Itself, unless the environment has been deployed again."""
        description = _describe(self._clients, self.names.env)
        return (
            self
            if description == self._description
            else Deployment(self._clients, self.names.env, description, self._folder)
        )


@contextmanager
def connect(env: str) -> Iterator[Deployment]:
    """Connects to an environment, and unpacks its deployed project into a temporary folder."""
    if not re.fullmatch(r"[a-z0-9]{1,12}", env):
        raise UnknownEnvironment(
            f"{env!r} is no environment's name, which has 1 to 12 lower-case letters or digits."
        )
    clients = Clients()
    with closing(Deployment(clients, env, _describe(clients, env))) as deployment:
        yield deployment


def from_inside(clients: Clients, env: str, folder: Path) -> Deployment:
    """For one of the environment's own functions, whose layers hold the project."""
    return Deployment(clients, env, _describe(clients, env), folder)


def _remove(folder: Path, process: int) -> None:
    if os.getpid() == process:  # A forked child's parent still needs it.
        shutil.rmtree(folder, ignore_errors=True)


def _why_read_only(env: str, deployed_format: int) -> str:
    if deployed_format == FORMAT:
        return ""
    return (
        f"The environment {env!r} has format {deployed_format}, so its functions could not read what this "
        f"scrapeline writes. Nothing was changed. Deploy it again: npx cdk deploy --all -c env={env}"
    )


def _describe(clients: Clients, env: str) -> str:
    if (parameter := read_parameter(clients, Names(env).deployment_parameter)) is None:
        raise UnknownEnvironment(
            f"There is no environment {env!r} in this account in {clients.session.region_name}. Check the name, "
            f"AWS_PROFILE and the region, or deploy it with: npx cdk deploy --all -c env={env}"
        )
    return parameter
