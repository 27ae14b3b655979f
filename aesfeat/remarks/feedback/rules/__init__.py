"""Rules for faults other than misspellings. Each is narrow, so that sound English gets no mark.

`benchmarks/corrections.py` measures them. A rule stays only if 95% of its marks are right.
"""

from aesfeat.remarks.feedback.rules import grammar, mechanics

RULES = (*mechanics.RULES, *grammar.RULES)
