"""Declared parameters as ROS parameters, with descriptions, ranges and checked changes."""

from collections.abc import Callable, Collection
from dataclasses import fields, replace
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from gridplan_ros.errors import GridplanError, ParameterError
from gridplan_ros.parameters import Checked

Values = TypeVar("Values", bound=Checked)


class Settings(Generic[Values]):
    """The fields of `defaults`, or those in `only`, as parameters of a node under `prefix`."""

    def __init__(
        self, node: Node, defaults: Values, prefix: str = "", only: Collection[str] | None = None
    ) -> None:
        self._node, self._defaults = node, defaults
        self._names: dict[str, str] = {}
        for declared in fields(defaults):
            if only is None or declared.name in only:
                self._names[prefix + declared.name] = declared.name
                if not node.has_parameter(prefix + declared.name):
                    self._declare(
                        prefix + declared.name, getattr(defaults, declared.name), declared
                    )

    def read(self, changes: dict[str, Any], onto: Values | None = None) -> Values:
        """The values as they would be after the changes, or a ParameterError."""
        values = {
            field: changes[name] if name in changes else self._node.get_parameter(name).value
            for name, field in self._names.items()
        }
        return replace(onto or self._defaults, **values)

    def _declare(self, name: str, default: Any, declared: Any) -> None:
        # Typed by our own check, so that a file may say 1 for 1.0.
        descriptor = ParameterDescriptor(description=declared.metadata["doc"], dynamic_typing=True)
        if declared.metadata["limits"]:
            low, high = map(type(default), declared.metadata["limits"])
            if isinstance(default, float):
                descriptor.floating_point_range = [
                    FloatingPointRange(from_value=low, to_value=high)
                ]
            else:
                descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        try:
            self._node.declare_parameter(name, default, descriptor)
        except ParameterException as error:
            raise ParameterError(str(error)) from None


def on_change(node: Node, apply: Callable[[dict[str, Any]], object]) -> None:
    """Have `apply` take each set of changes. It refuses them by raising before it acts."""

    def answer(parameters: list[Any]) -> SetParametersResult:
        try:
            apply({parameter.name: parameter.value for parameter in parameters})
        except GridplanError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(answer)
