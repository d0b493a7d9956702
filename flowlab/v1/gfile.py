"""Files and folders."""

from flowlab.api.v1.files import (
    Copy,
    DeleteRecursively,
    Exists,
    Glob,
    IsDirectory,
    ListDirectory,
    MakeDirs,
    MkDir,
    Remove,
    Rename,
    Stat,
    Walk,
)
from flowlab.compat.files import GFile
from flowlab.namespaces import publish

FastGFile = Open = GFile

publish(__name__)
