"""Expectation models of the actions (§3) and of the options (§5.3), behind one interface."""
