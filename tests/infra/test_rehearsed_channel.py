"""An environment's channel hears of its targets and its alarms, from the functions as they are bundled."""

import json
from functools import partial

from scrapeline.infra.rehearsal.assembly import Assembly
from tests.infra.projects import write
from tests.infra.rehearsing import command, eventually, rehearsal
from tests.infra.synthesis import synthesize_here
from tests.support.chat import chat_url, messages
from tests.support.nursery import write_target


def test_one_channel_gets_a_test_message_a_pause_an_alarm_and_its_recovery(tmp_path, site):
    project = write(tmp_path / "project", {"environments.toml": '[dev]\nnotify_secret = "ops"'})
    write_target(project, site, "plants")
    folder = synthesize_here(project, tmp_path / "cdk.out", rehearsal="true")
    assembly = Assembly(folder)
    with_apprise = [
        each.name
        for each in assembly.of_type("AWS::Lambda::Function")
        if (assembly.asset(each.properties["Code"]["S3Key"]) / "apprise").exists()
    ]
    assert with_apprise == ["scrapeline-dev-publisher", "scrapeline-dev-notifier"]

    with rehearsal(tmp_path / "log", "--assembly", folder, SCRAPELINE_SECRET_OPS=chat_url(site)) as cloud:
        scrapeline = partial(command, cloud, project)

        def message(number):
            return eventually(lambda: messages(site)[number:], lambda: cloud.output[-3000:])[0]

        def set_state(alarm, state):
            name = f"scrapeline-dev-{alarm}"
            cloud.client("cloudwatch").set_alarm_state(AlarmName=name, StateValue=state, StateReason="3 > 1")

        assert scrapeline("test-message plants") == "ops: sent\n"
        scrapeline("pause plants")
        assert message(1).startswith("plants (dev): paused")
        set_state("held-plants", "OK")
        set_state("dead-letters-plants", "ALARM")
        assert message(2).startswith("dev: dead-letters-plants is in alarm\nJobs of plants have failed")
        assert message(2).endswith("Next: scrapeline dlq list plants --env dev")
        set_state("dead-letters-plants", "OK")
        assert message(3).startswith("dev: dead-letters-plants has recovered")

        change = {
            "OldStateValue": "OK",
            "NewStateValue": "ALARM",
            "NewStateReason": "",
            "AlarmDescription": "",
        }
        strangers = [
            "Lunch is ready.",
            json.dumps(change | {"AlarmName": "scrapeline-dev2-held-a", "AWSAccountId": "123456789012"}),
            json.dumps(change | {"AlarmName": "scrapeline-dev-held-a", "AWSAccountId": "111122223333"}),
        ]
        event = json.dumps({"Records": [{"Sns": {"Message": text}} for text in strangers]})
        answer = cloud.client("lambda").invoke(FunctionName="scrapeline-dev-notifier", Payload=event)
        assert ("FunctionError" in answer, len(messages(site))) == (False, 4)
