"""The table of routes in docs/reference/routes.md, made from the routes."""

import re

from scrapeline.api.routes import ROUTES
from tests.docs.markdown import table

# By operation id. Generated clients name their functions so, and therefore none is ever renamed.
COMMANDS = {
    "list_targets": "status",
    "get_target": "status TARGET",
    "list_actions": "actions",
    "estimate_run": "estimate",
    "list_logs": "logs",
    "list_checks": "doctor",
    "download_report": "report",
    "start_run": "run",
    "get_run": "run",
    "list_runs": "runs",
    "list_run_jobs": "jobs",
    "list_jobs": "jobs",
    "pause_target": "pause",
    "resume_target": "resume",
    "cancel_run": "cancel",
    "submit": "submit",
    "get_submission": "submissions --wait",
    "list_submission_records": "submissions --records",
    "list_submission_jobs": "submissions --jobs",
    "list_submissions": "submissions",
    "cancel_submission": "submissions --cancel",
    "list_records": "export",
    "download_export": "export",
    "list_changes": "changes",
    "list_datasets": "datasets",
    "publish_held_run": "publish",
    "accept_held_run": "publish --accept",
    "roll_back": "rollback",
    "list_deliveries": "deliveries",
    "test_message": "test-message",
    "retry_deliveries": "deliveries --retry",
    "list_loads": "status",
    "load_tables": "load",
    "trace": "dlq show",
    "trace_url": "trace",
    "download_body": "trace --body",
    "download_screenshot": "trace --screenshot",
    "download_pdf": "trace --pdf",
    "reproduce_record": "trace --reproduce",
    "list_dead_letters": "dlq list",
    "replay_dead_letters": "dlq replay",
    "discard_dead_letters": "dlq discard",
    "list_cases": "review list",
    "get_case": "review show",
    "approve_cases": "review approve",
    "reject_cases": "review reject",
    "reparse_run": "reparse",
    "preview_reparse": "reparse --dry-run",
    "reparse_datasets": "reparse --since",
    "propose_repairs": "repair",
    "forget_record": "forget",
}
_WRITE_TARGETS = [
    "init",
    "import scrapy",
    "schema",
    "suggest",
    "try",
    "check",
    "fixture add",
    "fixture update",
]
_SERVE_OR_DEPLOY = ["console", "serve", "renderer", "demo", "rehearse", "cdk-app"]
LEFT_OUT = [*_WRITE_TARGETS, *_SERVE_OR_DEPLOY, "secret set"]


def with_table(page):
    rows = [
        (
            f"`{min(route.methods)} {route.path.removeprefix('/api')}`",
            route.summary,
            f"`{COMMANDS[route.operation_id]}`",
            route.tags[0],
        )
        for route in ROUTES
    ]
    made = table(("Route", "Does", "As the command", "Kind"), rows)
    return re.sub(r"(?<=<!-- Written by scripts/reference\. -->\n\n)(\|.*\n)*", lambda _: f"{made}\n", page)
