"""The MNIST loader."""

from flowlab.data.mnist import DataSet, dense_to_one_hot, read_data_sets
from flowlab.namespaces import publish

publish(__name__)
