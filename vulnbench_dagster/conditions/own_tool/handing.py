"""What a tool is handed in its scratch folder: the source, and its own files from `resources/`."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from vulnbench_dagster.core.workspace import Workspace

_AGENT_FILES = {
    *("agents.md", "agents.override.md", "agent.md", "claude.md", "claude.local.md", "gemini.md", "qwen.md"),
    *("copilot-instructions.md", "opencode.json", "opencode.jsonc", ".mcp.json", ".aider.conf.yml"),
    *(".claude", ".codex", ".opencode", ".agents", ".gemini", ".cursor", ".windsurf", ".continue"),
    *(".cursorrules", ".windsurfrules", ".clinerules"),
}


def remove_agent_files(source: Path, files: Iterable[str]) -> list[str]:
    """An agent would obey or run them, so the examined code would steer its own review."""
    found = [path for path in files if _AGENT_FILES.intersection(PurePosixPath(path.lower()).parts)]
    for path in found:
        (source / path).unlink(missing_ok=True)
    return found


def copy_resources(
    workspace: Workspace, parts: Iterable[Path], scratch: Path, hidden: Sequence[Path]
) -> list[Path]:
    """Copies, since the real paths would lead the tool to the workspace. Returns the other parts."""
    private, others = {path.resolve() for path in hidden}, []

    def ignored(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(folder, name).resolve() in private]

    for part in (each for each in parts if each.resolve() not in private):
        folders = (workspace.resources, workspace.resources.resolve())
        if not (inside := [part.relative_to(each) for each in folders if part.is_relative_to(each)]):
            others.append(part)
            continue
        copy = scratch / "resources" / inside[0]
        copy.parent.mkdir(parents=True, exist_ok=True)
        if part.is_dir():
            shutil.copytree(part, copy, ignore=ignored, dirs_exist_ok=True)
        elif not copy.exists():
            shutil.copy(part, copy)
    return others
