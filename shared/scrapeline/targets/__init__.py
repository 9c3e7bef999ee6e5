"""The target file: its models, how it is loaded, and what is said when it is wrong."""

from scrapeline.targets.base import Priority
from scrapeline.targets.errors import TargetError
from scrapeline.targets.fetch import BlockRule, FetchSettings, Hours, ProxyGroup
from scrapeline.targets.fields import Each, Field
from scrapeline.targets.pages import Follow, PageType
from scrapeline.targets.project import Project
from scrapeline.targets.requests import Payload
from scrapeline.targets.retry import RetryRule, RetrySettings
from scrapeline.targets.secrets import Secret
from scrapeline.targets.start import LARGEST_SITEMAP, MAX_URL_LENGTH, Start
from scrapeline.targets.target import FILE, SITEMAP, Limits, Target

__all__ = [
    "FILE",
    "LARGEST_SITEMAP",
    "MAX_URL_LENGTH",
    "SITEMAP",
    "BlockRule",
    "Each",
    "FetchSettings",
    "Field",
    "Follow",
    "Hours",
    "Limits",
    "PageType",
    "Payload",
    "Priority",
    "Project",
    "ProxyGroup",
    "RetryRule",
    "RetrySettings",
    "Secret",
    "Start",
    "Target",
    "TargetError",
]
