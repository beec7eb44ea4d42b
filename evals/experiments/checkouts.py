"""A scratch checkout that holds a task's commit and nothing later."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from evals.experiments.budget import Stopped

_SECONDS = 1800
_NO_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


class Checkout:
    def __init__(self, folder: Path, repo: str) -> None:
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo):
            raise Stopped(f"{repo!r} is not a repository's OWNER/NAME")
        self.folder, self._repo = folder, repo
        self._start()

    def reset(self, commit: str, repositories: str) -> None:
        """`repositories` is an address or a path, with `{repo}` for OWNER/NAME."""
        if not re.fullmatch(r"[0-9a-f]{40,64}", commit):
            raise Stopped(f"{commit!r} is not a commit's id")
        source = repositories.replace("{repo}", self._repo)
        source = os.path.abspath(source) if os.path.isdir(source) else source
        self._start()
        # Only this step takes the user's settings, which may name a proxy.
        self._git("fetch", "--depth=1", "--no-tags", "--", source, commit, settings=True)
        self._git("checkout", "-B", "main", commit)
        (self.folder / ".git" / "FETCH_HEAD").unlink()

    def patch(self, commit: str) -> str:
        """Everything that differs from the commit, whether or not the agent committed it."""
        self._git("add", "--all")
        patch = self._git("diff", "--cached", "--binary", "--no-ext-diff", "--no-color", commit)
        return patch.decode(errors="replace")

    def lengths(self) -> dict[str, int]:
        """How many lines each text file has."""
        if not self._git("ls-files"):
            return {}
        counts = self._git("grep", "-I", "-c", "-z", "").decode(errors="replace")
        return {path: int(lines) for path, lines in re.findall(r"([^\0]+)\0(\d+)\n", counts)}

    def _start(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        self._git("init", "-b", "main")
        # Yesterlog knows a project by its remote. This one leads nowhere, so not to the fix.
        self._git("remote", "add", "origin", f"https://tasks.invalid/{self._repo}")
        (self.folder / ".git" / "info").mkdir(exist_ok=True)
        (self.folder / ".git" / "info" / "exclude").write_text("__pycache__/\n")

    def _git(self, *arguments: str, settings: bool = False) -> bytes:
        elsewhere = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
        inherited = {name: value for name, value in os.environ.items() if name not in elsewhere}
        # The ceiling keeps git from a repository further up, should the agent delete this one.
        own = {"GIT_TERMINAL_PROMPT": "0", "GIT_CEILING_DIRECTORIES": str(self.folder.parent)}
        own |= {} if settings else _NO_SETTINGS
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self.folder,
                env=inherited | own,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Stopped(f"git {arguments[0]} failed for {self._repo}: {error}") from error
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()
            raise Stopped(f"git {arguments[0]} failed for {self._repo}: {said}")
        return done.stdout
