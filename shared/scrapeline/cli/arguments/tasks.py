"""The commands by task, as `--help` and the manual list them. Each is under exactly one heading."""

COMMANDS_BY_TASK = {
    "First steps": ("demo", "init", "try", "run", "export", "console"),
    "Write a target": ("suggest", "check", "fixture", "import", "schema"),
    "Control runs": ("serve", "pause", "resume", "cancel", "submit", "submissions"),
    "See what is happening": ("status", "logs", "runs", "jobs", "trace", "actions", "report"),
    "Mend what went wrong": ("repair", "reparse", "review", "dlq"),
    "Manage the datasets": ("datasets", "changes", "publish", "rollback", "forget"),
    "Send the data on": ("load", "deliveries", "test-message"),
    "Deploy to AWS": ("estimate", "rehearse", "secret", "doctor"),
    "Started for you": ("renderer", "cdk-app"),
}
