class Queue:
    is_enabled: bool
