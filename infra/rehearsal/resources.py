"""Creates the templates' tables, buckets, queues and parameters in moto.

moto's own CloudFormation would also create the mappings, and a mapping of its making swallows messages.
"""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from zipfile import ZipFile

from boto3 import Session

from scrapeline.backends.aws.names import Names
from scrapeline.infra.rehearsal.assembly import Assembly
from scrapeline.targets import Project
from scrapeline.targets.secrets import variable_of

_TABLE_PROPERTIES = ("AttributeDefinitions", "KeySchema", "GlobalSecondaryIndexes", "BillingMode")


def create_resources(assembly: Assembly, session: Session, variables: Mapping[str, str]) -> None:
    """Creates the resources.

    `variables` holds the secrets, under the names that a local run reads them from.
    """
    dynamodb, s3, ssm = session.client("dynamodb"), session.client("s3"), session.client("ssm")
    for table in assembly.of_type("AWS::DynamoDB::Table"):
        dynamodb.create_table(
            TableName=table.name, **{key: table.properties[key] for key in _TABLE_PROPERTIES}
        )
    for bucket in assembly.of_type("AWS::S3::Bucket"):
        s3.create_bucket(Bucket=bucket.name)
    _create_queues(assembly, session)

    (parameter,) = assembly.of_type("AWS::SSM::Parameter")
    ssm.put_parameter(Name=parameter.name, Type="String", Value=parameter.properties["Value"])
    location = json.loads(parameter.properties["Value"])["project"]
    project = assembly.asset(location["key"])
    s3.create_bucket(Bucket=location["bucket"])
    for key in filter(None, (location["key"], location.get("data_key"))):
        s3.put_object(Bucket=location["bucket"], Key=key, Body=_zip(assembly.asset(key)))

    names = Names(parameter.name.split("/")[2])
    channel = json.loads(parameter.properties["Value"]).get("notify_secret")
    for secret in _secret_names(assembly, Project(project)).union(filter(None, [channel])):
        if value := variables.get(variable_of(secret)):
            ssm.put_parameter(Name=names.secret_parameter(secret), Type="SecureString", Value=value)


def _create_queues(assembly: Assembly, session: Session) -> None:
    sqs = session.client("sqs")
    queues = assembly.of_type("AWS::SQS::Queue")
    # A dead-letter queue must exist before the queues that redrive to it.
    for queue in sorted(queues, key=lambda queue: "RedrivePolicy" in queue.properties):
        attributes = {
            key: json.dumps(value)
            for key, value in queue.properties.items()
            if key not in ("QueueName", "Tags")
        }
        sqs.create_queue(QueueName=queue.name, Attributes=attributes)


def _secret_names(assembly: Assembly, project: Project) -> set[str]:
    of_containers = {
        secret["ValueFrom"].rpartition("/")[2]
        for task in assembly.of_type("AWS::ECS::TaskDefinition")
        for container in task.properties["ContainerDefinitions"]
        for secret in container.get("Secrets", ())
    }
    targets = [project.target(name) for name in project.names()]
    return of_containers.union(
        *({*each.secret_names, *each.destination_secrets.values()} for each in targets)
    )


def _zip(folder: Path) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", strict_timestamps=False) as archive:
        for file in sorted(folder.rglob("*")):
            if file.is_file():
                archive.write(file, file.relative_to(folder))
    return buffer.getvalue()
