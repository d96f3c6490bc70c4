"""What only git can tell: whether a missing file was deleted, or is just not on this branch.

Every command here only reads.
"""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from dreamwell.errors import InvalidInput
from dreamwell.text.display import one_line

_TIMEOUT_SECS = 60
# Git sets these for its hooks, and they would lead it to another repository.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_LOG = ("log", "--no-show-signature", "--no-follow", "--no-renames", "--no-patch")


class Git:
    def __init__(self, tree: Path) -> None:
        self.tree = tree

    def user(self) -> str:
        return "".join(self._lines("config", "user.name", may_fail=True))

    def blobs_of(self, paths: Sequence[str]) -> list[str]:
        """The name that each file's content has, or would have, in a commit."""
        batches = (paths[start : start + 100] for start in range(0, len(paths), 100))
        return [blob for some in batches for blob in self._lines("hash-object", "--", *some)]

    def blobs_at(self, ref: str, folder: str) -> set[str]:
        """Empty if the branch is gone."""
        lines = self._lines("ls-tree", "-r", ref, "--", folder, may_fail=True)
        return {line.split()[2] for line in lines}

    def comings_and_goings(self, blob: str, folder: str) -> list[str]:
        """The commits up to HEAD that added or removed this content, the latest first."""
        if not self._lines("rev-parse", "--quiet", "--verify", "HEAD", may_fail=True):
            return []
        search = ("--full-history", "--no-merges", "--topo-order", f"--find-object={blob}")
        return self._lines(*_LOG, *search, "--format=%H", "HEAD", "--", folder)

    def branches_with(self, commit: str) -> set[str]:
        """A remote's branch counts under the name that it has there."""
        refs = self._lines("for-each-ref", f"--contains={commit}", "--format=%(refname)")
        local = {ref.split("/", 2)[2] for ref in refs if ref.startswith("refs/heads/")}
        return local | {ref.split("/", 3)[-1] for ref in refs if ref.startswith("refs/remotes/")}

    def last_author(self, path: str) -> str:
        return "".join(self._lines(*_LOG, "-1", "--format=%aN", "--", path, may_fail=True))

    def is_ignored(self, path: str) -> bool:
        return bool(self._lines("check-ignore", "--", path, may_fail=True))

    def ref_of(self, branch: str) -> str:
        """The full name, since anybody can push a tag that has a branch's short one."""
        for ref in (f"refs/heads/{branch}", f"refs/remotes/{branch}"):
            if self._lines("show-ref", "--verify", ref, may_fail=True):
                return ref
        raise InvalidInput(
            f"There is no branch {one_line(branch, 80)!r} here; `git branch --all` lists them."
        )

    def _lines(self, *arguments: str, may_fail: bool = False) -> list[str]:
        try:
            done = subprocess.run(
                ["git", "-C", str(self.tree), *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env={name: value for name, value in os.environ.items() if name not in _LOCATIONS},
                timeout=_TIMEOUT_SECS,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise InvalidInput(
                f"Cannot run git ({error}), which sharing needs; check that it is installed."
            ) from error
        if done.returncode and not may_fail:
            said = one_line(done.stderr, 300)
            raise InvalidInput(f"Git failed in {self.tree}; check the repository. {said}")
        return [] if done.returncode else done.stdout.splitlines()
