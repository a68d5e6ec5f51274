"""Declared parameters as ROS parameters, with descriptions, ranges and checked changes."""

import difflib
from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from typing import Any, TypeVar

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

ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def declare(node: Node, kinds: Sequence[type[Checked]]) -> list[str]:
    """Declare the fields of these classes, and return a complaint for each unknown parameter.

    The node must have been made with `automatically_declare_parameters_from_overrides`, which is
    rclpy's only public way to learn what the user has given.
    """
    given = [name for name in node.get_parameters_by_prefix("") if not name.startswith(ROS_OWN)]
    for name in given:
        node.undeclare_parameter(name)
    known = {field.name: field for kind in kinds for field in fields(kind)}
    for name, field in known.items():
        try:
            node.declare_parameter(name, field.default, _descriptor(field))
        except ParameterException as error:
            raise ParameterError(str(error)) from None
    return [_complaint(name, list(known)) for name in given if name not in known]


def read(node: Node, kind: type[Values], changes: dict[str, Any]) -> Values:
    """A class's values as they would be after the changes, or a ParameterError."""
    values = {field.name: node.get_parameter(field.name).value for field in fields(kind)}
    return kind(**{name: changes.get(name, value) for name, value in values.items()})


def on_change(node: Node, apply: Callable[[dict[str, Any]], object]) -> None:
    """Have `apply` take each set of changes. It refuses them by raising before it acts."""

    def answer(parameters: list[Any]) -> SetParametersResult:
        try:
            apply({parameter.name: parameter.value for parameter in parameters})
        except GridplanError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(answer)


def _descriptor(field: Field[Any]) -> ParameterDescriptor:
    # Typed by our own check, so that a file may say 1 for 1.0.
    descriptor = ParameterDescriptor(description=field.metadata["doc"], dynamic_typing=True)
    if field.metadata["limits"]:
        low, high = field.metadata["limits"]
        if isinstance(field.default, float):
            span = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [span]
        else:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    return descriptor


def _complaint(name: str, known: list[str]) -> str:
    similar = difflib.get_close_matches(name, known, n=1)
    hint = f" Did you mean '{similar[0]}'?" if similar else ""
    return f"The parameter '{name}' is unknown, and has no effect.{hint}"
