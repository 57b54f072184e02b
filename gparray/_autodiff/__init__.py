"""Reverse-mode differentiation.

The forward pass runs the user's function, while ``recorder`` adds an entry to a tape for each
operation on a traced array: one that depends on the inputs. The backward pass runs the entries'
rules from last to first. Each rule turns the cotangent of a result, which is the gradient of the
output with respect to it, into cotangents of the operands. Start reading at ``transforms``,
``forward`` and ``tape``. The modules that run for each call are compiled, as the runtime is.
"""
