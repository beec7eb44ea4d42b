"""A repository's default branch, and which branches have been merged into it."""

import os
import re
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from yesterlog.events.repository import git

USUAL_DEFAULTS = ("main", "master")

_SWITCH = re.compile(r"checkout: moving from (\S+) to (\S+)")
_FAST_FORWARD = re.compile(r"merge (\S+): Fast-forward")
_OWN_WORK = ("commit", "cherry-pick", "revert", "am:")
_MERGE_SUBJECT = re.compile(
    r"Merge (?:branch '|remote-tracking branch '[^/']+/|pull request #\d+ from [^/\s]+/)([^'\s]+)"
    r"|Merged in (\S+)"
)
_LOG = ("log", "--no-show-signature", "--no-color")
_PATCHES = ("-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
_MOST_COMMITS = "--max-count=2000"
_MOST_PATHS = 500


class Branches:
    """`last_tips` has the commit at which each branch was last seen unmerged."""

    def __init__(self, top: Path, last_tips: Mapping[str, str]) -> None:
        self._top = top
        self._last_tips = last_tips
        fields = "%(refname) %(objectname) %(committerdate:unix) %(symref) %(worktreepath)"
        self.listing = self._git("for-each-ref", f"--format={fields}", "refs/heads", "refs/remotes")
        self._tips: dict[str, dict[str, int]] = {}
        """Each branch's local tip, then its remote ones, with their times."""
        self._remote_defaults: dict[str, str] = {}
        self._checked_out: set[str] = set()
        for line in self.listing.splitlines():
            ref, commit, seconds, symref, work_tree = line.split(" ", 4)
            if symref:
                self._remote_defaults[ref.split("/")[2]] = _short(symref)
            else:
                self._tips.setdefault(_short(ref), {})[commit] = int(seconds or 0)
            if work_tree:
                self._checked_out.add(_short(ref))

    @cached_property
    def default(self) -> str | None:
        """The remote's own; else one with a usual name; else the one that the work began on."""
        if remotes := self._remote_defaults:
            return remotes.get("origin") or remotes[min(remotes)]
        switches = (found[1] for _, note in self._reflog if (found := _SWITCH.match(note)))
        configured = self._git("config", "init.defaultBranch")
        first = next(switches, None) or git.current_branch(self._top)
        names = (*USUAL_DEFAULTS, configured, "trunk", first)
        return next((name for name in names if name in self._tips), None)

    def exists(self, branch: str) -> bool:
        return branch in self._tips

    def unmerged_tip(self, branch: str) -> str | None:
        """The branch's last commit, if the default branch does not descend from it."""
        tip = self._tip(branch)
        return tip if tip and not any(self._is_ancestor(tip, end) for end in self._ends) else None

    def merged_until(self, branch: str) -> float | None:
        """The Unix time up to which work on the branch is in the default branch, if any is."""
        tip = self._tip(branch)
        if tip is None or not any(self._holds(end, branch, tip) for end in self._ends):
            return self._named_merges.get(branch)
        # Whoever is still on the branch may have begun something new.
        return max(self._ends.values()) + 1 if branch in self._checked_out else float("inf")

    @property
    def _ends(self) -> dict[str, int]:
        return self._tips.get(self.default or "", {})

    def _tip(self, branch: str) -> str | None:
        if branch in self._tips:
            return next(iter(self._tips[branch]))
        tip = self._left_at.get(branch) or self._last_tips.get(branch)
        return tip and git.commit_id(self._top, tip)

    def _holds(self, end: str, branch: str, tip: str) -> bool:
        if self._is_ancestor(tip, end):
            return self._had_commits(branch, tip, end)
        base = self._git("merge-base", end, tip)
        changed = self._git("diff-tree", "-r", "-z", "--name-only", base, tip) if base else ""
        paths = changed.split("\0")[:-1][:_MOST_PATHS]
        if not paths:
            return False
        if self._run("diff-tree", "-r", "--quiet", end, tip, "--", *paths) is not None:
            return True
        history = (*_LOG, "--format=commit %H", "--no-merges", _MOST_COMMITS, *_PATCHES)
        landed = self._patch_ids(*history, f"{base}..{end}", "--", *paths)
        squashed = self._patch_ids("diff-tree", *_PATCHES, base, tip, "--", *paths)
        rebased = self._patch_ids(*history, f"{base}..{tip}", "--", *paths)
        return any(patches and patches <= landed for patches in (squashed, rebased))

    def _had_commits(self, branch: str, tip: str, end: str) -> bool:
        """A branch that was only just made is an ancestor of the default branch too."""
        if branch in self._last_tips or branch in self._worked_on:
            return True
        notes = self._git(*_LOG, "-g", "--format=%gs", f"refs/heads/{branch}", "--").splitlines()
        if any(note.startswith(_OWN_WORK) for note in notes):
            return True
        later = self._git("rev-list", "--first-parent", "--parents", f"{tip}..{end}").splitlines()
        return bool(later) and later[-1].split()[1:2] != [tip]

    def _is_ancestor(self, commit: str, of: str) -> bool:
        return self._run("merge-base", "--is-ancestor", commit, of) is not None

    @cached_property
    def _reflog(self) -> list[tuple[str, str]]:
        """Where this work tree has been, oldest first. It outlives a deleted branch."""
        lines = self._git(*_LOG, "-g", _MOST_COMMITS, "--format=%H %gs", "HEAD", "--").splitlines()
        return [(commit, note) for commit, _, note in (line.partition(" ") for line in lines[::-1])]

    @cached_property
    def _left_at(self) -> dict[str, str]:
        steps = zip(self._reflog, self._reflog[1:], strict=False)
        return {found[1]: at for (at, _), (_, note) in steps if (found := _SWITCH.match(note))}

    @cached_property
    def _worked_on(self) -> Collection[str]:
        branch, names = "", set()
        for _, note in self._reflog:
            if found := _SWITCH.match(note):
                branch = found[2]
            elif found := _FAST_FORWARD.match(note):
                names.add(found[1])
            elif note.startswith(_OWN_WORK):
                names.add(branch)
        return names

    @cached_property
    def _named_merges(self) -> dict[str, int]:
        """When a merge commit of the default branch last named each branch."""
        if not self._ends:
            return {}
        merges = self._git(*_LOG, "--merges", _MOST_COMMITS, "--format=%ct %s", *self._ends, "--")
        lines = (line.partition(" ") for line in reversed(merges.split("\n")))
        return {
            found[1] or found[2]: int(seconds)
            for seconds, _, subject in lines
            if (found := _MERGE_SUBJECT.match(subject))
        }

    def _patch_ids(self, *arguments: str) -> set[bytes]:
        ids = git.run(self._top, "patch-id", "--stable", stdin=self._run(*arguments) or b"")
        return set((ids or b"").split()[::2])

    def _run(self, *arguments: str) -> bytes | None:
        return git.run(self._top, "--literal-pathspecs", *arguments)

    def _git(self, *arguments: str) -> str:
        return os.fsdecode(self._run(*arguments) or b"").rstrip("\n")


def _short(ref: str) -> str:
    return ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1]
