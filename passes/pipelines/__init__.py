"""Lists of passes that take a model from linalg to code."""
