"""Labelling more than one process should, or than one run can be trusted to finish."""
