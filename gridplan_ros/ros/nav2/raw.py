"""Services and actions that carry a Path, without a Python object for each pose.

rclpy has no serialised form of services or actions. It does convert each message to and from its
C struct through two function pointers on the message's class. The classes made here put ours in
their place, and ours go through CDR bytes with the middleware's own serialiser.
"""

import ctypes
from collections.abc import Callable
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.type_support import check_for_type_support

from gridplan_ros.plan import NO_POSES
from gridplan_ros.robot.cdr import PREAMBLE, with_poses, without_poses

_AFTER_STATUS = PREAMBLE + 4  # where the result starts in an action's response
_POINTER = ctypes.c_void_p
_ROS = ctypes.CDLL(rclpy_implementation.__file__)  # finds the symbols of rmw and rcutils too
_TO_PYTHON = ctypes.PYFUNCTYPE(ctypes.py_object, _POINTER)
_FROM_PYTHON = ctypes.PYFUNCTYPE(ctypes.c_bool, ctypes.py_object, _POINTER)
_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, _POINTER, _POINTER, _POINTER)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_pointer_in = ctypes.PYFUNCTYPE(_POINTER, ctypes.py_object, _POINTER)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Allocator(ctypes.Structure):
    """rcutils_allocator_t"""

    _fields_ = (("pointers", _POINTER * 5),)


class _Bytes(ctypes.Structure):
    """rmw_serialized_message_t"""

    _fields_ = (
        ("buffer", _POINTER),
        ("length", ctypes.c_size_t),
        ("capacity", ctypes.c_size_t),
        ("allocator", _Allocator),
    )


_ROS.rcutils_get_default_allocator.restype = _Allocator


def _type_support(kind: Any) -> ctypes.c_void_p:
    check_for_type_support(kind)
    return _POINTER(_pointer_in(type(kind)._TYPE_SUPPORT, None))


def _subclass(base: Any, **attributes: Any) -> Any:
    return type(base)(base.__name__, (base,), {"__module__": base.__module__, **attributes})


def _with_converter(kind: Any, name: str, converter: Callable[..., Any]) -> Any:
    capsule = _capsule(ctypes.cast(converter, _POINTER), None, None)  # type: ignore[arg-type]
    metaclass = _subclass(type(kind), **{name: capsule, "_kept_alive": converter})
    return metaclass(kind.__name__, (kind,), {"__module__": kind.__module__})


def _reading(kind: Any, at: int) -> Any:
    """A message class that arrives as (the message with its path emptied, poses [n, 3])."""
    support = _type_support(kind)

    def to_python(struct: int) -> Any:
        out = _Bytes(allocator=_ROS.rcutils_get_default_allocator())
        _ROS.rmw_serialize(_POINTER(struct), support, ctypes.byref(out))
        data = ctypes.string_at(out.buffer, out.length)
        _ROS.rcutils_uint8_array_fini(ctypes.byref(out))
        empty, poses = without_poses(data, at)
        return deserialize_message(empty, kind), poses

    return _with_converter(kind, "_CONVERT_TO_PY", _TO_PYTHON(to_python))


def _with_response(action: Any, response: Any, **attributes: Any) -> Any:
    check_for_type_support(action)
    service = _subclass(action.Impl.GetResultService, Response=response)
    return _subclass(action, Impl=_subclass(action.Impl, GetResultService=service), **attributes)


def taking_poses(service: Any) -> Any:
    """For the server of a service whose request starts with a path: it gets (request, poses)."""
    check_for_type_support(service)
    return _subclass(service, Request=_reading(service.Request, PREAMBLE))


def taking_result(action: Any) -> Any:
    """For the client of an action whose result starts with a path: it gets (response, poses)."""
    return _with_response(action, _reading(action.Impl.GetResultService.Response, _AFTER_STATUS))


def giving_poses(action: Any) -> Any:
    """For the server of such an action: the path is filled from the result's `poses`."""
    kind, names = action.Impl.GetResultService.Response, action.Result.get_fields_and_field_types()
    support = _type_support(kind)

    def from_python(response: Any, struct: int) -> bool:
        plain = action.Result(**{name: getattr(response.result, name) for name in names})
        empty = serialize_message(kind(status=response.status, result=plain))
        data: Any = with_poses(empty, getattr(response.result, "poses", NO_POSES), _AFTER_STATUS)
        source = _Bytes(ctypes.cast(data, _POINTER), len(data), len(data))
        return bool(_ROS.rmw_deserialize(ctypes.byref(source), support, _POINTER(struct)) == 0)

    response = _with_converter(kind, "_CONVERT_FROM_PY", _FROM_PYTHON(from_python))
    return _with_response(action, response, Result=_subclass(action.Result))
