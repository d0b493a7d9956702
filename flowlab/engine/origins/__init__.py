"""Where a node came from: the learner's call and stack, and the layer or loop around it."""
