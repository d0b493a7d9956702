"""Log messages."""

from flowlab.compat.logs import (
    DEBUG,
    ERROR,
    FATAL,
    INFO,
    WARN,
    debug,
    error,
    fatal,
    flush,
    get_verbosity,
    info,
    log,
    log_every_n,
    log_first_n,
    log_if,
    set_verbosity,
    warn,
)
from flowlab.namespaces import publish

vlog, warning = log, warn

publish(__name__)
