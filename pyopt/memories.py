"""The one switch of the memories with which the parser, the verifier and the printer do repeated work once.

Each must give exactly what the slow way gives. Tests and benchmarks turn them off to compare the two.
"""

are_on = True
