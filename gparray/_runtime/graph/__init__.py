"""The graph of deferred work: its nodes, their cache keys, and the plans that evaluate them."""
