"""Setting a deployed environment's secrets."""

import re
from collections.abc import Callable

from scrapeline.fetch.redaction import warn_if_short
from scrapeline.operations.errors import UsageError
from scrapeline.operations.workspace import open_deployment
from scrapeline.targets import Project
from scrapeline.targets.errors import suggest
from scrapeline.targets.secrets import check_secret_name, variable_of

# The limits of a standard and an advanced SSM parameter, in bytes.
_LARGEST_FREE, _LARGEST = 4096, 8192


def set_secret(env: str | None, name: str, read_value: Callable[[], str]) -> list[str]:
    """Stores a secret, and returns warnings. `read_value` is called only once the environment is found."""
    try:
        check_secret_name(name)
    except ValueError as error:
        raise UsageError(f"NAME: {error}.") from None
    if not env:
        raise UsageError(
            f"Locally a secret is an environment variable, and is never stored: set {variable_of(name)}. "
            "For a deployed environment, add --env NAME."
        )
    with open_deployment(env) as deployment:
        if not (value := read_value().strip()):
            raise UsageError("The value is empty. Type it at the prompt, or give it on standard input.")
        if (size := len(value.encode())) > _LARGEST:
            raise UsageError(
                f"The value has {size:,} bytes, and Parameter Store holds {_LARGEST:,}. Is it the right file?"
            )
        if re.search(r"\{\{.*\}\}", value):
            raise UsageError("Parameter Store takes no value with {{...}} in it. Have another one issued.")
        deployment.set_secret(name, value)
        used = [*_names_in(deployment.project), *filter(None, [deployment.resources.notify_secret])]
    warnings = list(warn_if_short(name, value))
    if size > _LARGEST_FREE:
        warnings.append(f"over {_LARGEST_FREE:,} bytes it is an advanced parameter, which AWS bills monthly")
    if name not in used:
        hint = f"; {suggest(name, used)}" if used else ""
        warnings.append(f'no deployed target uses "{name}"{hint}')
    return warnings


def _names_in(project: Project) -> list[str]:
    targets = [project.target(name) for name in project.names()]
    return sorted(
        {name for each in targets for name in (*each.secret_names, *each.destination_secrets.values())}
    )
