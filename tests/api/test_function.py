"""The API's function, called in this process, where its time can be cut short."""

import base64
import json
from types import SimpleNamespace

from werkzeug.test import EnvironBuilder

from scrapeline.backends.aws.names import API
from scrapeline.functions.api.function import ApiFunction, ApiVariables
from scrapeline.infra.rehearsal.function_urls import url_event


def answer_of(rig, env, path, *, seconds_left):
    variables = ApiVariables(
        SCRAPELINE_PROJECT_FOLDER=rig.folder, SCRAPELINE_ENV=env, POWERTOOLS_SERVICE_NAME=API
    )
    context = SimpleNamespace(
        aws_request_id="1", memory_limit_in_mb=1024, get_remaining_time_in_millis=lambda: seconds_left * 1000
    )
    answer = ApiFunction(variables).answer(url_event(EnvironBuilder(path).get_request(), "ann"), context)
    body = base64.b64decode(answer["body"]) if answer.get("isBase64Encoded") else answer["body"]
    return answer["statusCode"], json.loads(body)


def test_a_page_ends_while_lambda_still_has_time_to_send_it(aws_rig):
    for name in ("plants", "seeds"):
        aws_rig.target(name=name)
    env = aws_rig.announce()
    pages = [answer_of(aws_rig, env, "/api/targets", seconds_left=left)[1] for left in (300, 29)]
    assert [(len(page["items"]), bool(page["next"])) for page in pages] == [(2, False), (1, True)]


def test_a_deployment_that_is_not_described_is_a_problem_document(aws_rig):
    status, problem = answer_of(aws_rig, "gone", "/api/targets", seconds_left=300)
    assert (status, "no environment 'gone'" in problem["detail"]) == (problem["status"], True)
