"""The child process that parses pages and runs a project's Python. It can be killed if it hangs."""

from scrapeline.sandbox.dataset_parts import DatasetRows, ReadPart
from scrapeline.sandbox.debugging import lent_keyboard
from scrapeline.sandbox.process import Borrow, Sandbox, SandboxError, SandboxInterrupted, longest_parse
from scrapeline.sandbox.rules import SandboxedRules
from scrapeline.sandbox.tasks import (
    STARTS_AT_ONCE,
    ComputeStarts,
    DescribeModel,
    DescribeSpider,
    ListSpiderModules,
    LoadCode,
    MarkSources,
    Parsed,
    ReviewModule,
    ReviewSpider,
    Starts,
    Unparsed,
    asked_by,
    failure,
    in_chunks,
)

__all__ = [
    "STARTS_AT_ONCE",
    "Borrow",
    "ComputeStarts",
    "DatasetRows",
    "DescribeModel",
    "DescribeSpider",
    "ListSpiderModules",
    "LoadCode",
    "MarkSources",
    "Parsed",
    "ReadPart",
    "ReviewModule",
    "ReviewSpider",
    "Sandbox",
    "SandboxError",
    "SandboxInterrupted",
    "SandboxedRules",
    "Starts",
    "Unparsed",
    "asked_by",
    "failure",
    "in_chunks",
    "lent_keyboard",
    "longest_parse",
]
