"""Finds the pass of another compiler that changed what a program computes, from that compiler's dumps of the IR."""
