"""One module for each command, holding a function of the same name.

`turnda --help` imports them all, so each imports what is heavy inside its function.
"""
