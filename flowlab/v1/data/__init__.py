"""Input pipelines over arrays and text files."""

from flowlab.data.datasets import Dataset
from flowlab.data.iterators import Iterator, make_initializable_iterator, make_one_shot_iterator
from flowlab.data.method_aliases import get_output_shapes, get_output_types
from flowlab.data.text_lines import TextLineDataset
from flowlab.namespaces import publish

publish(__name__)
