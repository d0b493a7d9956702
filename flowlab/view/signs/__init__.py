"""What stands for a node or a value, with its size. Each is drawn around the origin, wherever it will go."""
