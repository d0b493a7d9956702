"""`tf.io.gfile`, which is the same in both dialects."""

from flowlab.compat.files import (
    GFile,
    copy,
    exists,
    glob,
    isdir,
    listdir,
    makedirs,
    mkdir,
    remove,
    rename,
    rmtree,
    stat,
    walk,
)
