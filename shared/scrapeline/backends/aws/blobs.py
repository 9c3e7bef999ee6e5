"""Objects in S3."""

from collections.abc import Iterator, Sequence
from typing import Any

from botocore.exceptions import ClientError

from scrapeline.backends.aws.clients import Clients, error_code, explained
from scrapeline.pipeline.batches import chunks
from scrapeline.ports import MissingBlob, StoreError

_KEYS_PER_DELETE = 1000


class S3Blobs:
    # At list prices a PUT, two GETs and Lambda's wait for them cost as much as 8.6 MB kept for a day.
    # The rest is a margin for pages that soon change again.
    renewal_cost = 10e6

    def __init__(self, clients: Clients, bucket: str) -> None:
        self._clients, self._bucket = clients, bucket

    def put(self, key: str, content: bytes) -> None:
        with explained():
            self._clients.s3.put_object(Bucket=self._bucket, Key=key, Body=content)

    def renew(self, key: str, content: bytes) -> None:
        """A lifecycle rule counts from the last write, and nothing but a write moves that."""
        self.put(key, content)

    def get(self, key: str, offset: int, length: int) -> bytes:
        return self._read(key, Range=f"bytes={offset}-{offset + length - 1}")

    def read(self, key: str) -> bytes:
        return self._read(key)

    def list(self, folder: str) -> Iterator[str]:
        with explained():
            for page in self._clients.s3.get_paginator("list_objects_v2").paginate(
                Bucket=self._bucket, Prefix=folder
            ):
                yield from (entry["Key"] for entry in page.get("Contents", ()))

    def delete(self, keys: Sequence[str]) -> None:
        for batch in chunks(keys, _KEYS_PER_DELETE):
            with explained():
                reply = self._clients.s3.delete_objects(
                    Bucket=self._bucket, Delete={"Objects": [{"Key": key} for key in batch], "Quiet": True}
                )
            for error in reply.get("Errors", ()):
                raise StoreError(f"S3 did not delete {error['Key']}: {error.get('Message', error['Code'])}")

    def uri(self, key: str) -> str:
        return f"s3://{self._bucket}/{key}"

    def _read(self, key: str, **request: Any) -> bytes:
        with explained():
            try:
                return self._clients.s3.get_object(Bucket=self._bucket, Key=key, **request)["Body"].read()
            except ClientError as error:
                if error_code(error) == "NoSuchKey":
                    raise MissingBlob(key) from None
                raise
