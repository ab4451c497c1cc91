"""The only code that runs git or opens a repository."""

from gitkb.git.process import GitError
from gitkb.git.repo import Repo

__all__ = ["GitError", "Repo"]
