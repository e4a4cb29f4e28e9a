"""What can be known about IR without running it. It asks the op interfaces of `pyopt.decl`, and names no op."""
