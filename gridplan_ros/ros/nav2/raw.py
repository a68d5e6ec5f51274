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

from gridplan_ros.robot.path_cdr import PREAMBLE, with_poses, without_poses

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


def taking_poses(service: Any) -> Any:
    """A service type whose request starts with a path. Its callback gets (request, poses [n, 3]).

    The request's own `path` has its header and no poses.
    """
    check_for_type_support(service)
    support = _type_support(service.Request)

    def to_python(struct: int) -> Any:
        out = _Bytes(allocator=_ROS.rcutils_get_default_allocator())
        _ROS.rmw_serialize(_POINTER(struct), support, ctypes.byref(out))
        data = ctypes.string_at(out.buffer, out.length)
        _ROS.rcutils_uint8_array_fini(ctypes.byref(out))
        empty, poses = without_poses(data)
        return deserialize_message(empty, service.Request), poses

    request = _with_converter(service.Request, "_CONVERT_TO_PY", _TO_PYTHON(to_python))
    return _subclass(service, Request=request)


def giving_poses(action: Any) -> Any:
    """An action type whose result starts with a path, which is filled from the result's `poses`."""
    check_for_type_support(action)
    service = action.Impl.GetResultService
    support = _type_support(service.Response)

    def from_python(response: Any, struct: int) -> bool:
        empty = serialize_message(service.Response(status=response.status, result=_plain(response)))
        poses = getattr(response.result, "poses", ())
        data = with_poses(empty, poses, PREAMBLE + 4)  # type: ignore[arg-type]
        source = _Bytes(ctypes.cast(data, _POINTER), len(data), len(data))  # type: ignore[arg-type]
        return bool(_ROS.rmw_deserialize(ctypes.byref(source), support, _POINTER(struct)) == 0)

    def _plain(response: Any) -> Any:
        names = action.Result.get_fields_and_field_types()
        return action.Result(**{name: getattr(response.result, name) for name in names})

    response = _with_converter(service.Response, "_CONVERT_FROM_PY", _FROM_PYTHON(from_python))
    impl = _subclass(action.Impl, GetResultService=_subclass(service, Response=response))
    return _subclass(action, Impl=impl, Result=_subclass(action.Result))
