"""What operations return, as plain data. `--json`, the Python client and the HTTP API all give these.

They are a public format, so a key is never renamed or removed. Times are ISO 8601, in UTC.
Operations are imported here only for their types, so that a command loads no more than it uses.
"""

from scrapeline.operations.views.datasets import (
    ChangeView,
    DatasetView,
    DeliveryView,
    ErasureView,
    EventView,
    RecordView,
    dataset_view,
    dataset_views,
    delivery_view,
    erasure_view,
    event_view,
)
from scrapeline.operations.views.health import (
    ActionView,
    DoctorView,
    LogView,
    PauseView,
    StatusView,
    action_view,
    doctor_view,
    log_view,
    pause_view,
    status_view,
)
from scrapeline.operations.views.jobs import CaseView, DiscardView, JobView, case_view, job_view
from scrapeline.operations.views.mending import (
    BackfillView,
    RepairView,
    ShadowView,
    backfill_view,
    repair_view,
    shadow_view,
)
from scrapeline.operations.views.runs import (
    FindingView,
    OutcomeView,
    ProgressView,
    RunView,
    SubmissionView,
    outcome_view,
    progress_view,
    run_view,
    submission_view,
)
from scrapeline.operations.views.traces import TraceView, trace_view

__all__ = [
    "ActionView",
    "BackfillView",
    "CaseView",
    "ChangeView",
    "DatasetView",
    "DeliveryView",
    "DiscardView",
    "DoctorView",
    "ErasureView",
    "EventView",
    "FindingView",
    "JobView",
    "LogView",
    "OutcomeView",
    "PauseView",
    "ProgressView",
    "RecordView",
    "RepairView",
    "RunView",
    "ShadowView",
    "StatusView",
    "SubmissionView",
    "TraceView",
    "action_view",
    "backfill_view",
    "case_view",
    "dataset_view",
    "dataset_views",
    "delivery_view",
    "doctor_view",
    "erasure_view",
    "event_view",
    "job_view",
    "log_view",
    "outcome_view",
    "pause_view",
    "progress_view",
    "repair_view",
    "run_view",
    "shadow_view",
    "status_view",
    "submission_view",
    "trace_view",
]
