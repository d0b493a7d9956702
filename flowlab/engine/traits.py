"""What an op can say of itself, so that views, warnings and experiments need not know it by name."""

from typing import Literal

# What it does to numbers. An op that a learner defines may have these too.
NumericTrait = Literal[
    "adds",  # Its output is the sum of its two inputs.
    "commutes",  # The order of its inputs makes no difference.
    "compares",  # It says how far apart its two inputs are, element by element.
    "copies",  # It repeats an input's elements, so its gradient adds up those of the copies.
    "divides",  # A zero in its last input gives an infinity or a NaN.
    "guards",  # It is there to find a NaN or an infinity, or to keep one out.
    "jumps",  # It is flat between jumps, as rounding is.
    "keeps_extremes",  # It passes on the largest or the smallest elements.
    "multiplies",  # A zero in one input stops the gradient of the other.
    "rectifies",  # It is 0 for every negative input.
    "saturates",  # It levels off far from 0, where little of a gradient passes.
    "selects",  # It passes on the elements that an index or a condition picks.
    "totals",  # It adds up an input's elements, as the last op of a loss does.
    "weighs",  # It makes weighted sums of its first input, as a layer does. The second holds the weights.
]

# The part that it plays in a program.
ProgramTrait = Literal[
    "allocates",  # Its output shares no memory with its inputs.
    "batches",  # It is a step of a dataset that stacks elements.
    "branches",  # It runs one of its subgraphs.
    "logs",  # It makes a summary of one tensor.
    "logs_number",  # That tensor is its last input, and a point of a chart.
    "makes_dataset",
    "measures",  # It reads only its input's shape.
    "nonnegative",  # Of real inputs it makes no negative number, and not −0.0 either.
    "optimizes",  # It is an optimizer's update rule.
    "overwrites",  # It sets elements of a variable, whatever they held.
    "passes_on",  # Its output is its first input, perhaps in another shape or dtype.
    "portable",  # A GraphDef's node of its type has the same inputs and attributes, and is imported as it.
    "reduces",  # It combines elements along the axes in its attribute `axis`.
    "starts_iterator",
    "summarizes",  # It makes, merges or writes summaries.
    "views",  # Its output is its first input's memory, where NumPy can arrange that.
    "watched",  # The observer hears of it in eager code too. All other ops are spared the cost.
]

Trait = NumericTrait | ProgramTrait
