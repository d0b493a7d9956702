"""Questions that a learner can put to a recorded run. All work on copies, and change nothing.

Each has a file that declares its method and its button: see `declaring`. Most run an `Objective` again.
"""
