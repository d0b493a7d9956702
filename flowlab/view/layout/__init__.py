"""Where everything in a diagram goes. `rows.place` is the way in.

In order: `folding`, `measuring`, `ranking`, `wrapping`, `heights`, `placement`, `routing` and `callout_layout`.
"""
