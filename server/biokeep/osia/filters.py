"""An identification's `filter`: which kinds of sample to use, and which biographic data a candidate needs."""

from collections.abc import Mapping
from typing import Any

from biokeep.errors import InvalidError

_TYPES = "biometricType"


class Criteria:
    def __init__(self, filter: Mapping[str, Any]) -> None:
        self._types = _listed(filter[_TYPES]) if _TYPES in filter else None
        if not all(isinstance(each, str) for each in self._types or ()):
            raise InvalidError("invalid_request", f"filter.{_TYPES}: must list types, such as FINGER")
        self.biographic = {name: wanted for name, wanted in filter.items() if name != _TYPES}

    def uses(self, biometric_type: str) -> bool:
        return not self._types or biometric_type in self._types

    def met_by(self, data: object) -> bool:
        return isinstance(data, dict) and all(_holds(data, *each) for each in self.biographic.items())


def _holds(data: dict[str, Any], name: str, wanted: Any) -> bool:
    if name in data:
        return data[name] == wanted or data[name] in _listed(wanted)
    value, bound = data.get(name[:-3]), name[-3:]
    comparable = any(isinstance(value, kind) and isinstance(wanted, kind) for kind in (str, int | float))
    return comparable and ((bound == "Min" and value >= wanted) or (bound == "Max" and value <= wanted))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
