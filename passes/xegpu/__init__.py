"""From subgroup-level XeGPU code to the code that one lane runs."""
