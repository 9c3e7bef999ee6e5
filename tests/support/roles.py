"""Holds each call of a test to the permissions of the role that would make it on AWS.

The role is read off the stack, so a test need not name one. A test's own calls may do anything.
"""

import gc
import sys
import threading

from scrapeline.infra.arns import Arns
from scrapeline.infra.rehearsal.calls import ACCOUNT, REGION, Refusal
from scrapeline.infra.rehearsal.iam import Policy
from scrapeline.infra.stacks.permissions import Permissions
from scrapeline.targets import Project

_ROLE_OF_PACKAGE = {
    "cli": "operator",
    "operations": "operator",
    "functions.fetcher": "fetcher",
    "functions.parser": "parser",
    "functions.publisher": "publisher",
    "functions.render_worker": "render_task",
    "functions.retry": "retry",
    "functions.scheduler": "scheduler",
    "stages.deliver": "publisher",
    "stages.fetch": "fetcher",
    "stages.parse": "parser",
    "stages.publish": "publisher",
    "stages.schedule": "scheduler",
    "stages.sweep": "retry",
}
# In a test these do on the spot what, on AWS, they ask another function to do.
_HANDOVERS = {"LocalWorkspace.deliver_events", "_go_on_seeding", "_go_on_publishing"}
_collector_is_off = threading.Lock()


class Roles:
    def __init__(self, rig):
        self._rig, self._policies = rig, {}
        self.refusals = []

    def check(self, call):
        if role := acting_role():
            try:
                self._policy(role, is_for_secret=call.service == "ssm").check(call)
            except Refusal as refusal:
                self.refusals.append(str(refusal))  # The stage may well catch the error, and go on.
                raise

    def _policy(self, role, is_for_secret):
        if role not in self._policies or is_for_secret:  # Which secrets depends on the targets of the moment.
            self._policies[role] = Policy.of(role, self._grants(role))
        return self._policies[role]

    def _grants(self, role):
        resources, arns = self._rig.resources, Arns("aws", REGION, ACCOUNT)
        table, bucket = arns.of("dynamodb", f"table/{resources.table}"), f"arn:aws:s3:::{resources.bucket}"
        permissions = Permissions(arns, self._rig.names, table=table, bucket=bucket)
        if role == "operator":
            return permissions.operator(bucket, ["*.zip"])
        if role == "render_task":
            project = Project(self._rig.folder)
            return permissions.render_task([project.target(name) for name in project.names()])
        return getattr(permissions, role)()


def acting_role():
    """A thread of a pool, or of a host, works for the test's main thread."""
    role, is_a_tests = _role_in(sys._getframe())
    if is_a_tests or threading.current_thread() is threading.main_thread():
        return role
    return _main_threads_role() or role


def _main_threads_role():
    """Python 3.11 can deadlock (gh-106883), or read freed memory, if it collects while it reads those frames."""
    with _collector_is_off:
        gc.disable()
        try:
            return _role_in(sys._current_frames()[threading.main_thread().ident])[0]
        finally:
            gc.enable()


def _role_in(frame):
    """The outermost role up to a handover, since a stage that calls another's code does so as itself."""
    role = None
    is_a_tests = False
    while frame:
        function = frame.f_code.co_qualname
        if function.startswith("Rig.finish") or (role and function in _HANDOVERS):
            return role, True
        module = frame.f_globals.get("__name__", "")
        is_a_tests |= module == "tests.support.rigs" or module.rpartition(".")[2].startswith("test_")
        if module.startswith("scrapeline."):
            parts = module.split(".")
            role = _ROLE_OF_PACKAGE.get(parts[1]) or _ROLE_OF_PACKAGE.get(".".join(parts[1:3]), role)
            if function == "Fetcher.handle" and frame.f_locals["renderer"]:
                role = "render_task"
        frame = frame.f_back
    return role, is_a_tests
