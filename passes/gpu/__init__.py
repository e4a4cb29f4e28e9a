"""From loops on buffers to GPU kernels."""
