"""How long work tells a person where it stands."""


class Progress:
    """Shows nothing. The command line and Dagster each override what they can show."""

    def start(self, task: str, total: int | None) -> None:
        """Begin a task of `total` units, or of unknown length."""

    def advance(self, task: str) -> None:
        """One more unit has ended."""

    def finish(self, task: str) -> None:
        """The task has ended."""

    def say(self, message: str) -> None:
        """A line worth keeping."""
