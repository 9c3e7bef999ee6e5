"""Reads a dataset through the Python client, and then one ten times as large, and compares the peaks of memory.

    scripts/uv run --all-extras python -m benchmarks.streaming [RECORDS]

It exits with 1 if the larger takes more memory than SQLite's cache can account for, or a record is missing.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.publish import TARGET, fill, publish_alone

STREAMS = ('records("shop")', 'records("shop", live=True)', 'changes("shop")', 'jobs("shop")')
SQLITE_CACHE_MB = 32

_READER = """
import scrapeline
with scrapeline.connect(".") as client:
    print(sum(1 for _ in client.{stream}))
# Unlike ru_maxrss, this does not count what the parent held when it forked.
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def peaks(records: int) -> list[float]:
    """In megabytes, of a process that reads each stream."""
    found = []
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "targets").mkdir()
        (Path(name) / "targets/shop.toml").write_text(TARGET)
        fill(Path(name), records, day=0)
        publish_alone(Path(name))
        for stream in STREAMS:
            program = [sys.executable, "-c", _READER.format(stream=stream)]
            read, kilobytes = map(int, subprocess.check_output(program, cwd=name).split())
            if read != records:
                sys.exit(f"{stream} gave {read:,} of {records:,}.")
            found.append(kilobytes / 1024)
    return found


def main(records: int) -> int:
    pairs = list(zip(peaks(records // 10), peaks(records), strict=True))
    for stream, (small, large) in zip(STREAMS, pairs, strict=True):
        print(f"{stream}: {small:.0f} MB for {records // 10:,}, and {large:.0f} MB for {records:,}")
    return int(any(large > small + SQLITE_CACHE_MB for small, large in pairs))


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 200_000))
