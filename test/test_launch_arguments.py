"""The defaults of `nav2.launch.py`. test_nav2_system.py sets them beside the installed Nav2's."""

import pytest
import yaml

from gridplan_ros.nav2.launch_arguments import ARGUMENTS, filled_in

TEXT = "{keepout: KEEPOUT_ZONE_ENABLED, speed: SPEED_ZONE_ENABLED, topic: <robot_namespace>/scan}"


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({}, [True, True, "/scan"]),
        ({"use_keepout_zones": "False"}, [False, True, "/scan"]),
        ({"use_speed_zones": "False", "namespace": "r1"}, [True, False, "/r1/scan"]),
    ],
)
def test_zones_are_on_unless_they_are_turned_off(given, meant):
    defaults = {name: default for name, (default, _) in ARGUMENTS.items()}
    assert list(yaml.safe_load(filled_in(TEXT, defaults | given)).values()) == meant
