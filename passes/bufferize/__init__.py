"""From tensors to buffers, and the passes that then place and free those."""
