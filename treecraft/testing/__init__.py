"""Checks for a plugin's test suite. A failure is an AssertionError that shows the failing input.

A *table* is a split as an array with one row of statistics per branch, like `Proposal.table`.
"""

from treecraft.testing.criteria import check_criterion
from treecraft.testing.objectives import check_objective
from treecraft.testing.stopping_rules import check_stopping_rule, proposal

__all__ = ["check_criterion", "check_objective", "check_stopping_rule", "proposal"]
