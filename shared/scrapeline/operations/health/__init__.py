"""How targets and their environment are doing: `status`, `doctor` and `estimate`."""

from scrapeline.operations.health.diagnosis import Diagnosis, diagnose
from scrapeline.operations.health.doctor import DoctorFinding, Severity, examine
from scrapeline.operations.health.estimates import Estimate, estimate
from scrapeline.operations.health.target_status import Status, status

__all__ = [
    "Diagnosis",
    "DoctorFinding",
    "Estimate",
    "Severity",
    "Status",
    "diagnose",
    "estimate",
    "examine",
    "status",
]
