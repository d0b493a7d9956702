"""Which variables to show as embeddings, and with which labels."""

from flowlab.namespaces import publish
from flowlab.saving.projector import visualize_embeddings
from flowlab.summary.schemas import EmbeddingInfo, ProjectorConfig, SpriteMetadata

publish(__name__)
