"""Checks the version of a stored object's format."""

import pickle


def check_format(kind: str, version: int, readable: int) -> None:
    if version != readable:
        raise pickle.UnpicklingError(
            f"this {kind} was stored in format {version}, but this gparray reads only format "
            f"{readable}; upgrade gparray"
        )
