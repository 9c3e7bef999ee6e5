"""Plays CloudWatch's SetAlarmState, and the topic that carries the change to the functions that subscribe."""

import json
import threading
from collections.abc import Mapping

from werkzeug import Response

from scrapeline.infra.rehearsal.assembly import Assembly, name_in
from scrapeline.infra.rehearsal.calls import ACCOUNT, Call, Refusal
from scrapeline.infra.rehearsal.functions import Function

_ACTIONS = {"ALARM": "AlarmActions", "OK": "OKActions"}


class AlarmStates:
    def __init__(self, assembly: Assembly, functions: Mapping[str, Function]) -> None:
        self._assembly, self._functions = assembly, functions
        self._states: dict[str, str] = {}

    def set(self, call: Call) -> Response:
        name, new = call.parameters["AlarmName"], call.parameters["StateValue"]
        alarms = (each.properties for each in self._assembly.of_type("AWS::CloudWatch::Alarm"))
        if (alarm := next((each for each in alarms if each.get("AlarmName") == name), None)) is None:
            raise Refusal("ResourceNotFound", f"There is no alarm {name}", 404)
        old, self._states[name] = self._states.get(name, "INSUFFICIENT_DATA"), new
        change = {
            "AlarmName": name,
            "AlarmDescription": alarm.get("AlarmDescription"),
            "AWSAccountId": ACCOUNT,
            "OldStateValue": old,
            "NewStateValue": new,
            "NewStateReason": call.parameters["StateReason"],
        }
        for topic in alarm.get(_ACTIONS.get(new, ""), ()) if new != old else ():
            self._publish(topic, json.dumps(change))
        return Response("{}", content_type="application/x-amz-json-1.0")

    def _publish(self, topic: str, message: str) -> None:
        permitted = {
            each.properties["FunctionName"]
            for each in self._assembly.of_type("AWS::Lambda::Permission")
            if (each.properties["Principal"], each.properties.get("SourceArn"))
            == ("sns.amazonaws.com", topic)
        }
        event = {"Records": [{"EventSource": "aws:sns", "Sns": {"TopicArn": topic, "Message": message}}]}
        for each in self._assembly.of_type("AWS::SNS::Subscription"):
            if (
                each.properties["TopicArn"] == topic
                and (endpoint := each.properties["Endpoint"]) in permitted
            ):
                function = self._functions[name_in(endpoint)]
                threading.Thread(target=function.invoke_as_event, args=(event,), daemon=True).start()
