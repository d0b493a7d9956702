"""TensorFlow 1's spellings of the functions in `tf.io.gfile`."""

from flowlab.compat import files
from flowlab.ops.signatures import respelt

Exists = respelt(files.exists, "filename", filename="path")
IsDirectory = respelt(files.isdir, "dirname", dirname="path")
Stat = respelt(files.stat, "filename", filename="path")
Glob = respelt(files.glob, "filename", filename="pattern")
ListDirectory = respelt(files.listdir, "dirname", dirname="path")
Walk = respelt(files.walk, "top in_order", in_order="topdown")
MkDir = respelt(files.mkdir, "dirname", dirname="path")
MakeDirs = respelt(files.makedirs, "dirname", dirname="path")
Remove = respelt(files.remove, "filename", filename="path")
DeleteRecursively = respelt(files.rmtree, "dirname", dirname="path")
Copy = respelt(files.copy, "oldpath newpath overwrite", oldpath="src", newpath="dst")
Rename = respelt(files.rename, "oldname newname overwrite", oldname="src", newname="dst")
