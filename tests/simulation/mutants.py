"""Bugs that can be put into the source as it is imported, to show that the simulation would catch them."""

import importlib.machinery
from pathlib import Path

MUTANTS = {
    "no-lease-check": (
        "backends/local/jobs.py",
        "if tokens.get(change.before.id) == change.before.token:",
        "if True:",
    ),
    "acknowledge-first": (
        "stages/fetch/batch.py",
        """                own_error = self._store(results)
                yield [pending.pop(result.job.id) for result in results]
""",
        """                yield [pending.pop(result.job.id) for result in results]
                own_error = self._store(results)
""",
    ),
    "submission-in-the-dataset": (
        "runs/run.py",
        "return self.id if self.is_submission else self.target",
        "return self.target",
    ),
    "no-turns": (
        "fetch/pacing/host.py",
        "return for_submissions == self.submissions_went_last, since",
        "return not for_submissions, since",
    ),
    "no-backoff": ("jobs/lifecycle.py", "OWN_ERROR, due=now + wait)", "OWN_ERROR)"),
    "one-pass": (
        "stages/sweep/audit.py",
        "if ledger.open or progress.settled_count == ledger.total:",
        "if True:",
    ),
}


def plant(name):
    """Call it before scrapeline is imported."""
    file, sound, broken = MUTANTS[name]
    get_code = importlib.machinery.SourceFileLoader.get_code

    def mutated(loader, module):
        if not loader.path.endswith(f"scrapeline/{file}"):
            return get_code(loader, module)
        source = Path(loader.path).read_text()
        assert source.count(sound) == 1, f"The mutant {name} no longer fits {file}."
        return compile(source.replace(sound, broken), loader.path, "exec")

    importlib.machinery.SourceFileLoader.get_code = mutated
