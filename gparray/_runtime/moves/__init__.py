"""Looks through pending rolls and selections by a mask, so that they need no memory."""
