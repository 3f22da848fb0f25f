"""The batches whose results we have not yet taken, kept on disk so that a restart finds them."""

from datetime import datetime
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, Field

from vulnbench_dagster.core.evaluation import new_id, now
from vulnbench_dagster.core.fingerprint import fingerprint
from vulnbench_dagster.core.workspace import Workspace
from vulnbench_dagster.plumbing.files import read_text, write_atomically


class Ticket(BaseModel):
    """Saved before the batch is submitted, and again with its id."""

    name: str = Field(default_factory=new_id)
    created_at: AwareDatetime = Field(default_factory=now)
    size: int
    reserved: dict[str, float]
    """The key of each call not yet taken, and the dollars set aside for it."""
    ledgers: list[str]
    batch_ids: list[str] = []
    """One id; or, when the answer to the submission was lost, each batch that may be this one."""

    def item(self, key: str) -> str:
        """The name in an item's id tells our batch from an earlier one of the same calls."""
        return f"{self.name}-{key}"


class Tickets:
    def __init__(self, workspace: Workspace, identity: str) -> None:
        self._folder = workspace.folder("batches", fingerprint(identity))
        self.lock = workspace.lock(f"batches-{fingerprint(identity)}")

    def all(self) -> list[Ticket]:
        return [Ticket.model_validate_json(read_text(path)) for path in sorted(self._folder.glob("*.json"))]

    def since(self, moment: datetime | None) -> list[Ticket]:
        return [ticket for ticket in self.all() if not (moment and ticket.created_at < moment)]

    def save(self, ticket: Ticket) -> None:
        """A ticket with no call left is removed."""
        if ticket.reserved:
            write_atomically(self._path(ticket), ticket.model_dump_json())
        else:
            self._path(ticket).unlink(missing_ok=True)

    def _path(self, ticket: Ticket) -> Path:
        return self._folder / f"{ticket.name}.json"
