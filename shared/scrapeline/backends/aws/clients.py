"""boto3 clients with explicit settings, and AWS's errors in words that name the fix."""

import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar, cast

import boto3
from botocore import exceptions
from botocore.config import Config

from scrapeline.backends.aws.meter import Meter
from scrapeline.ports import MissingPermission, StoreError

if TYPE_CHECKING:
    from types_boto3_dynamodb import DynamoDBClient
    from types_boto3_events import EventBridgeClient
    from types_boto3_lambda import LambdaClient
    from types_boto3_s3 import S3Client
    from types_boto3_sqs import SQSClient
    from types_boto3_ssm import SSMClient

T = TypeVar("T")
R = TypeVar("R")

CALLS_AT_ONCE = 16
_ROUNDS_FOR_LEFTOVERS = 8
# Standard mode retries throttling with backoff. Left to the defaults, a hung call would take a minute.
_CONFIG = Config(
    retries={"mode": "standard", "total_max_attempts": 6},
    connect_timeout=3,
    read_timeout=20,
    max_pool_connections=2 * CALLS_AT_ONCE,
)
_ONE_ATTEMPT = Config(retries={"mode": "standard", "total_max_attempts": 1})
_DENIED = ("AccessDenied", "AccessDeniedException", "403")
_BAD_CREDENTIALS = (
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidAccessKeyId",
    "InvalidClientTokenId",
    "InvalidSignatureException",
    "SignatureDoesNotMatch",
    "UnrecognizedClientException",
)
_NOT_SIGNED_IN = (
    exceptions.CredentialRetrievalError,
    exceptions.ProfileNotFound,
    exceptions.SSOError,
    exceptions.TokenRetrievalError,
)
_SIGN_IN = "Set AWS_PROFILE, or sign in with `aws sso login` or `aws configure`."
_SETTINGS = "Check the AWS_ variables and ~/.aws/config."


class Clients:
    """The boto3 clients, each made on first use, since one adds tens of milliseconds to a cold start."""

    def __init__(self) -> None:
        with explained():
            self.session = boto3.Session()
        self.meter = Meter()
        self.why_read_only = ""
        """Set if the table must not be written."""
        self._made: dict[tuple[str, bool], Any] = {}
        self._lock = threading.Lock()
        self._pool = ThreadPoolExecutor(CALLS_AT_ONCE)

    @property
    def dynamodb(self) -> "DynamoDBClient":
        return cast("DynamoDBClient", self.client("dynamodb"))

    @property
    def sqs(self) -> "SQSClient":
        return cast("SQSClient", self.client("sqs"))

    @property
    def s3(self) -> "S3Client":
        return cast("S3Client", self.client("s3"))

    @property
    def ssm(self) -> "SSMClient":
        return cast("SSMClient", self.client("ssm"))

    @property
    def functions(self) -> "LambdaClient":
        return cast("LambdaClient", self.client("lambda"))

    @property
    def events(self) -> "EventBridgeClient":
        return cast("EventBridgeClient", self.client("events"))

    def caller(self) -> str:
        with explained():
            return str(self.client("sts").get_caller_identity()["Arn"])

    def each(self, call: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Calls `call` on all items in parallel, for what AWS cannot batch, such as conditional writes.

        If a call fails, the error is raised only once all have ended.
        """
        if len(items) <= 1:
            return [call(item) for item in items]
        futures = [self._pool.submit(call, item) for item in items]
        wait(futures)
        return [future.result() for future in futures]

    def client(self, service: Any, *, retries: bool = True) -> Any:
        key, config = (service, retries), _CONFIG if retries else _CONFIG.merge(_ONE_ATTEMPT)
        with self._lock:
            if key not in self._made:
                try:
                    self._made[key] = self.session.client(service, config=config)
                except ValueError as error:  # How botocore refuses a malformed endpoint or region.
                    raise StoreError(f"{error}. {_SETTINGS}") from error
                self.meter.watch(self._made[key])
            return self._made[key]


def error_code(error: exceptions.ClientError) -> str:
    return error.response.get("Error", {}).get("Code", "")


def rounds(what: str) -> Iterator[None]:
    """A retry loop, with backoff, for a batch call that may leave some entries unprocessed.

    The caller breaks out once none are left. If the loop runs out, it raises `StoreError`.
    """
    for round_number in range(_ROUNDS_FOR_LEFTOVERS):
        yield
        time.sleep(random.uniform(0, 0.05 * 2**round_number))
    raise StoreError(
        f"AWS keeps leaving part of {what} undone, as it does when it throttles. Try again later."
    )


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except exceptions.ClientError as error:
        raise _refusal(error) from error
    except (exceptions.NoCredentialsError, exceptions.PartialCredentialsError) as error:
        raise StoreError(f"There are no AWS credentials. {_SIGN_IN}") from error
    except _NOT_SIGNED_IN as error:
        raise StoreError(f"{error}. {_SIGN_IN}") from error
    except exceptions.NoRegionError as error:
        raise StoreError("No AWS region is set. Set AWS_DEFAULT_REGION to the environment's.") from error
    except (exceptions.ConfigParseError, exceptions.InvalidConfigError) as error:
        raise StoreError(f"{error}. {_SETTINGS}") from error
    except exceptions.BotoCoreError as error:
        raise StoreError(f"AWS did not answer: {error}. Check the network, and try again.") from error


def _refusal(error: exceptions.ClientError) -> StoreError:
    code, said = error_code(error), error.response.get("Error", {}).get("Message", "")
    if code in _DENIED:
        return MissingPermission(f"A permission is missing for {error.operation_name}: {said}")
    if code in _BAD_CREDENTIALS:
        return StoreError(f"AWS refuses the credentials ({code}). {_SIGN_IN}")
    return StoreError(f"AWS refused {error.operation_name} ({code}): {said}")
