"""Shows the findings of any number of spiders, each finding once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

_MOST_NAMES = 12

Finding = tuple[str, str, str]
"""Its level, its subject, and any advice."""


def finding_lines(by_name: Mapping[str, Sequence[Finding]]) -> Iterator[str]:
    """What many share comes first, under their names."""
    names_of = defaultdict[Finding, list[str]](list)
    for name, findings in by_name.items():
        for finding in findings:
            names_of[finding].append(name)
    groups = defaultdict[tuple[str, ...], list[Finding]](list)
    for finding, names in names_of.items():
        groups[tuple(names)].append(finding)
    for sharing in sorted(groups, key=len, reverse=True):
        yield f"\n{heading(sharing, len(by_name))}:"
        subjects = defaultdict[tuple[str, str], list[str]](list)
        for support, subject, advice in groups[sharing]:
            subjects[support, advice].append(subject)
        for (level, advice), alike in subjects.items():
            yield from (f"  {level}: {subject.removesuffix('.')}." for subject in alike)
            yield from [f"      {advice}"] if advice else ()
    if any(_MOST_NAMES < len(sharing) < len(by_name) for sharing in groups):
        yield "\n`check TARGET` has all the findings of one spider, and --json those of each."


def heading(names: Sequence[str], total: int) -> str:
    if len(names) <= _MOST_NAMES:
        return ", ".join(names)
    if len(names) == total:
        return f"All {total:,} spiders"
    return f"{len(names):,} spiders, such as {', '.join(names[:3])}"
