"""Passes the environment's alarms, and their recovery, from their topic to its channel.

It reads neither the table nor the project, since an alarm may be about those. Lambda retries a failure.
"""

import os
import re

from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import BaseModel, ValidationError

from scrapeline.backends.aws.clients import Clients
from scrapeline.backends.aws.names import Names
from scrapeline.backends.aws.secrets import ParameterSecrets
from scrapeline.stages.deliver.messages import ChatMessage, ChatService, Listed

names, secret = Names(os.environ["SCRAPELINE_ENV"]), os.environ["SCRAPELINE_NOTIFY_SECRET"]
secrets = ParameterSecrets(Clients(), names)


class AlarmChange(BaseModel):
    AlarmName: str
    AlarmDescription: str
    AWSAccountId: str
    OldStateValue: str
    NewStateValue: str
    NewStateReason: str


def handle(event: dict[str, list[dict[str, dict[str, str]]]], context: LambdaContext) -> None:
    account = context.invoked_function_arn.split(":")[4]
    for record in event.get("Records", ()):
        try:
            change = AlarmChange.model_validate_json(record["Sns"]["Message"])
        except ValidationError:
            continue  # A user's own topic carries other things too.
        is_ours = change.AlarmName.startswith(f"{names.prefix}-") and change.AWSAccountId == account
        if is_ours and (message := _message_of(change)):
            ChatService(secrets, secret).send(message)


def _message_of(change: AlarmChange) -> ChatMessage | None:
    """None for the OK that each new alarm sends. The description is as `infra/stacks/alarms.py` writes it."""
    name = f"{names.env}: {change.AlarmName.removeprefix(f'{names.prefix}-')}"
    meaning, *rest = change.AlarmDescription.split("\n")
    commands = re.findall(r"^Type: (scrapeline [\w -]+)$", change.AlarmDescription, re.MULTILINE | re.ASCII)
    reason = Listed(change.NewStateReason)
    if change.NewStateValue == "ALARM":
        listed = [*(Listed(line) for line in rest if not line.startswith("Type: ")), reason]
        return ChatMessage(
            title=f"{name} is in alarm", tone="failure", summary=meaning, listed=listed, commands=commands
        )
    if (change.OldStateValue, change.NewStateValue) == ("ALARM", "OK"):
        summary = "The alarm has ended."
        return ChatMessage(
            title=f"{name} has recovered", tone="success", summary=summary, listed=[reason], commands=commands
        )
    return None
