"""Reverse-mode derivatives: a tape that is written at ``apply`` and ``write``, and walked back."""
