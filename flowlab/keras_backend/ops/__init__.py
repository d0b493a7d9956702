"""The functions that Keras asks of a backend, by family, under Keras's names and with its arguments.

Many of those names are also Python's, such as `sum`, `max` and `slice`, and hide the built-ins in their files.
"""
