"""What real AWS does and moto does not, staged through botocore's own hooks."""

import json
import random
from types import SimpleNamespace

import pytest
from botocore.awsrequest import AWSResponse

from scrapeline.backends.aws import clients, packing
from scrapeline.jobs import lifecycle
from scrapeline.jobs.counts import Usage
from scrapeline.jobs.message import Message, Queue, pack
from scrapeline.jobs.states import State
from scrapeline.jobs.stored import FORMAT, NewerFormat, Unreadable
from scrapeline.pipeline.batches import chunks
from scrapeline.ports import StoreError
from tests.support.rigs import a_job

RUN = "plants@1"


def answer_instead(client, operation, answers):
    """Each answer, a status and a body, takes the place of one request."""

    def send(request, **_):
        if answers:
            status, body = answers.pop(0)
            content = json.dumps(body(json.loads(request.body)) if callable(body) else body).encode()
            return AWSResponse(request.url, status, {}, SimpleNamespace(stream=lambda: [content]))
        return None

    client.meta.events.register(f"before-send.*.{operation}", send)


def test_a_write_that_is_repeated_after_its_reply_was_lost_counts_once(aws_rig):
    aws_rig.clients.dynamodb.meta.events.register_first(
        "needs-retry.dynamodb", lambda attempts, **_: 0 if attempts == 1 else None
    )
    backend, job = aws_rig.backend, a_job()
    assert backend.jobs.add([job], limit=1).created == [job]
    assert len(backend.jobs.swap([lifecycle.park(job, 101, "paused")])) == 1
    assert backend.jobs.tally(RUN).states == {State.PARKED: 1}
    assert backend.documents.write("group", "name", "text", replaces=None)


def test_keys_that_a_batch_read_left_unprocessed_are_read_again(aws_rig):
    jobs = [a_job(number) for number in range(3)]
    aws_rig.backend.jobs.add(jobs, limit=10)
    leftovers = (200, lambda request: {"Responses": {}, "UnprocessedKeys": request["RequestItems"]})
    answer_instead(aws_rig.clients.dynamodb, "BatchGetItem", [leftovers] * 2)
    assert aws_rig.backend.jobs.get([job.id for job in jobs]) == {job.id: job for job in jobs}


def test_a_batch_read_goes_on_while_each_reply_brings_a_part_and_only_that_is_metered(aws_rig, monkeypatch):
    """AWS returns at most a megabyte from each partition, which may be two items."""
    monkeypatch.setattr(clients.random, "uniform", lambda low, high: 0)
    jobs, table = [a_job(number) for number in range(12)], aws_rig.resources.table
    aws_rig.backend.jobs.add(jobs, limit=20)
    items = {item["sk"]["S"]: item for item in items_of(aws_rig)}

    def one_item(request):
        wanted = request["RequestItems"][table]
        first, *others = wanted["Keys"]
        leftovers = {table: wanted | {"Keys": others}} if others else {}
        return {"Responses": {table: [items[first["sk"]["S"]]]}, "UnprocessedKeys": leftovers}

    answer_instead(aws_rig.clients.dynamodb, "BatchGetItem", [(200, one_item)] * len(jobs))
    aws_rig.clients.meter.take()
    assert aws_rig.backend.jobs.get([job.id for job in jobs]) == {job.id: job for job in jobs}
    assert aws_rig.clients.meter.take() == {Usage.READ_UNITS: len(jobs)}


def test_a_batch_read_that_gets_no_further_is_an_error(aws_rig, monkeypatch):
    monkeypatch.setattr(clients.random, "uniform", lambda low, high: 0)
    leftovers = (200, lambda request: {"Responses": {}, "UnprocessedKeys": request["RequestItems"]})
    answer_instead(aws_rig.clients.dynamodb, "BatchGetItem", [leftovers] * 8)
    with pytest.raises(StoreError, match="part of a read undone"):
        aws_rig.backend.jobs.get([a_job().id])


def test_a_throttled_write_is_retried_and_is_not_taken_for_a_lost_race(aws_rig):
    throttled = (400, {"__type": "ProvisionedThroughputExceededException", "message": "slow down"})
    answer_instead(aws_rig.clients.dynamodb, "PutItem", [throttled] * 2)
    assert len(aws_rig.backend.jobs.add([a_job()], limit=1).created) == 1


def test_a_failed_write_gives_back_its_place_under_the_limit(aws_rig):
    answer_instead(
        aws_rig.clients.dynamodb, "PutItem", [(400, {"__type": "AccessDeniedException", "message": "No."})]
    )
    with pytest.raises(StoreError, match="permission is missing for PutItem"):
        aws_rig.backend.jobs.add([a_job()], limit=1)
    assert len(aws_rig.backend.jobs.add([a_job()], limit=1).created) == 1


def test_a_scan_goes_on_past_a_page_of_one_megabyte(aws_rig):
    jobs = (a_job(number, detail=random.Random(number).randbytes(180_000).hex()) for number in range(200))
    crowded = [job for job in jobs if job.id[14] in "01"][:7]
    aws_rig.backend.jobs.add(crowded, limit=10)
    assert len(list(aws_rig.backend.jobs.scan(RUN))) == 7


def test_a_stale_index_entry_is_not_taken_for_a_parked_job(aws_rig):
    stale, parked = a_job(0, state=State.PARKED, due=1.0), a_job(1, state=State.PARKED, due=2.0)
    aws_rig.backend.jobs.add([stale, parked], limit=10)
    dynamodb, table = aws_rig.clients.dynamodb, aws_rig.resources.table
    before = next(
        item for item in dynamodb.scan(TableName=table)["Items"] if item["sk"]["S"] == stale.id[14:]
    )
    aws_rig.backend.jobs.swap([lifecycle.admit(stale, 101)])
    dynamodb.update_item(
        TableName=table,
        Key={"pk": before["pk"], "sk": before["sk"]},
        UpdateExpression="SET wait_pk = :pk, wait_sk = :sk",
        ExpressionAttributeValues={":pk": before["wait_pk"], ":sk": before["wait_sk"]},
    )
    assert aws_rig.backend.jobs.parked(RUN, due_by=100, limit=1) == [parked]


def test_a_runs_jobs_spread_over_partitions_and_only_ended_ones_expire(aws_rig):
    states = (State.QUEUED, State.PARKED, State.DEAD, State.DONE)
    jobs = [a_job(number, state=states[number % 4]) for number in range(80)]
    for two_of_each in chunks(jobs, 8):  # More that are parked would share an entry.
        aws_rig.backend.jobs.add(two_of_each, limit=100)
    items = [
        i for i in aws_rig.clients.dynamodb.scan(TableName=aws_rig.resources.table)["Items"] if "body" in i
    ]
    assert len({item["pk"]["S"] for item in items}) == 8
    assert len({item["wait_pk"]["S"] for item in items if "wait_pk" in item}) == 2 * 8
    expiring = [item for item in items if "expires" in item]
    assert len(expiring) == 20
    assert all('"state":"done"' in item["body"]["S"] for item in expiring)
    assert {item["expires"]["N"] for item in expiring} == {str(100 + 30 * 86400)}


def failing_entry(sender_fault):
    return 200, {"Successful": [], "Failed": [{"Id": "1", "SenderFault": sender_fault, "Code": "Trouble"}]}


def test_only_the_entries_that_failed_in_a_batch_are_sent_again(aws_rig):
    messages = [Message(Queue.URGENT, "plants", a_job(number).id) for number in range(3)]
    answer_instead(aws_rig.clients.sqs, "SendMessageBatch", [failing_entry(sender_fault=False)])
    aws_rig.backend.queues.send(messages)
    assert [message.job for message in aws_rig.take(Queue.URGENT)] == [messages[1].job]


@pytest.mark.parametrize("answers", [[failing_entry(True)], [failing_entry(False)] * 8])
def test_a_message_that_cannot_be_sent_is_an_error(aws_rig, monkeypatch, answers):
    monkeypatch.setattr(clients.random, "uniform", lambda low, high: 0)
    answer_instead(aws_rig.clients.sqs, "SendMessageBatch", answers)
    with pytest.raises(StoreError):
        aws_rig.backend.queues.send(
            [Message(Queue.URGENT, "plants", a_job(number).id) for number in range(2)]
        )


def test_parse_messages_are_grouped_by_target_for_fairness(aws_rig):
    aws_rig.backend.queues.send([Message(Queue.PARSE, "seeds", a_job().id)])
    (entry,) = aws_rig.take_raw(aws_rig.url(Queue.PARSE))
    assert entry["Attributes"]["MessageGroupId"] == "seeds"


def test_an_urgent_job_takes_the_plain_queue_once_a_deploy_has_removed_its_own(aws_rig):
    aws_rig.clients.sqs.delete_queue(QueueUrl=aws_rig.url(Queue.URGENT))
    aws_rig.backend.queues.send([Message(Queue.URGENT, "plants", a_job().id)])
    assert [message.job for message in aws_rig.take(Queue.FETCH)] == [a_job().id]


def test_a_secret_comes_from_parameter_store(aws_rig):
    aws_rig.clients.ssm.put_parameter(
        Name=aws_rig.names.secret_parameter("key"), Value="s3cret\n", Type="SecureString"
    )
    assert aws_rig.backend.secrets.get("key") == "s3cret"


def items_of(rig):
    return rig.clients.dynamodb.scan(TableName=rig.resources.table)["Items"]


def test_a_long_body_is_compressed_and_damage_to_it_is_named(aws_rig):
    job = a_job(detail="Größer. " * 200)
    aws_rig.backend.jobs.add([job], limit=1)
    (item,) = (item for item in items_of(aws_rig) if "body" in item)
    assert len(item["body"]["B"]) < 500
    assert aws_rig.backend.jobs.get([job.id]) == {job.id: job}
    for damaged in (b"x", item["body"]["B"][:-9], item["body"]["B"][:9] + b"x" * 99):
        item["body"] = {"B": damaged}
        aws_rig.clients.dynamodb.put_item(TableName=aws_rig.resources.table, Item=item)
        with pytest.raises(Unreadable, match="is damaged"):
            aws_rig.backend.jobs.get([job.id])


def test_a_body_that_a_newer_format_compressed_is_not_taken_for_a_damaged_one(aws_rig, monkeypatch):
    job = a_job(detail="Größer. " * 200)
    with monkeypatch.context() as newer:
        newer.setattr(packing, "FORMAT", FORMAT + 1)
        newer.setattr(packing, "_COMMON", b"Another dictionary")
        aws_rig.backend.jobs.add([job], limit=1)
    with pytest.raises(NewerFormat, match="Upgrade scrapeline"):
        aws_rig.backend.jobs.get([job.id])


@pytest.mark.parametrize(("rate", "bodies"), [("1/s", 10), ("2/s", 5), ("unlimited", 2)])
def test_a_fetch_message_names_more_jobs_the_faster_its_target_may_go(aws_rig, rate, bodies):
    aws_rig.target(rate=f'"{rate}"')
    aws_rig.backend.queues.send([Message(Queue.FETCH, "plants", a_job(number).id) for number in range(10)])
    assert len(aws_rig.take_raw(aws_rig.url(Queue.FETCH))) == bodies


def test_a_redriven_message_stays_until_all_its_jobs_are_finished(aws_rig):
    body = pack([Message(Queue.FETCH, "plants", a_job(number).id) for number in range(2)])
    aws_rig.clients.sqs.send_message(QueueUrl=aws_rig.url(Queue.DEAD), MessageBody=body)
    aws_rig.backend.queues.sift_dead("plants", lambda messages: messages[:1], limit=1)
    assert len(aws_rig.take(Queue.DEAD)) == 2


def test_a_dead_letter_that_comes_twice_in_one_reply_is_sifted_out(aws_rig):
    def double(parsed, **_):
        parsed["Messages"] = parsed.get("Messages", []) * 2

    body = pack([Message(Queue.FETCH, "plants", a_job().id)])
    aws_rig.clients.sqs.send_message(QueueUrl=aws_rig.url(Queue.DEAD), MessageBody=body)
    aws_rig.clients.sqs.meta.events.register("after-call.sqs.ReceiveMessage", double)
    aws_rig.backend.queues.sift_dead("plants", lambda messages: messages, limit=2)
    assert aws_rig.take(Queue.DEAD) == []


def test_the_documents_of_many_targets_spread_over_partitions_and_are_listed_in_order(aws_rig):
    names = [f"shop{number:02}" for number in range(24)]
    for name in names:
        aws_rig.backend.documents.write("targets", name, "text", replaces=None)
    assert len({item["pk"]["S"] for item in items_of(aws_rig)}) == 8
    assert [name for name, _ in aws_rig.backend.documents.scan("targets")] == names
