"""Input pipelines over arrays and text files."""

from flowlab.data.datasets import AUTOTUNE, Dataset
from flowlab.data.iterators import Iterator
from flowlab.data.stages import INFINITE as INFINITE_CARDINALITY
from flowlab.data.stages import UNKNOWN as UNKNOWN_CARDINALITY
from flowlab.data.text_lines import TextLineDataset
from flowlab.namespaces import publish

publish(__name__)
