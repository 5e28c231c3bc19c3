"""Compares JSON with an earlier release's. Later releases may add fields, but keep every one that is there."""
import math


def leaves(value, path=()):
    """Each value that holds no other, with the keys and indices that lead to it."""
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return {found: leaf for key, part in parts for found, leaf in leaves(part, (*path, key)).items()} or {path: value}


def field_of(path):
    return [key for key in path if isinstance(key, str)][-1]


def is_same(found, expected):
    if isinstance(expected, float) and isinstance(found, float):
        return math.isclose(found, expected, rel_tol=1e-12)  # another libm's logarithm
    return found == expected


def lost_values(found, expected, may_change=()):
    """What `found` lacks or has changed. A field in `may_change` must only keep its type, and not become empty."""
    lost = {}
    for path, value in leaves(expected).items():
        is_free = field_of(path) in may_change
        try:
            now = found
            for key in path:
                now = now[0 if is_free and key == path[-1] and isinstance(key, int) else key]
        except (LookupError, TypeError):
            lost[path] = (value, "is missing")
            continue
        if not (type(now) is type(value) and (now or not value) if is_free else is_same(now, value)):
            lost[path] = (value, now)
    return lost


def lost_fields(found, expected, with_values=()):
    """For JSON from other runs, whose lists may be longer or shorter: the fields that `found` lacks, and the values that it
    lacks in the fields `with_values`."""
    def fields(value):
        named = [(tuple(key for key in path if isinstance(key, str)), leaf) for path, leaf in leaves(value).items()]
        return ({path[:depth + 1] for path, _ in named for depth in range(len(path))}
                | {(*path, leaf) for path, leaf in named if path[-1] in with_values})
    return fields(expected) - fields(found)
