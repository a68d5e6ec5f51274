"""The arguments of `nav2.launch.py`. Those that nav2_bringup has too have its defaults."""

# By name, the default and the description.
ARGUMENTS = {
    "namespace": ("", "The robot's namespace."),
    "use_sim_time": ("false", "Follow /clock."),
    "autostart": ("true", "Bring the stack up without waiting for RViz's Startup button."),
    "use_composition": ("", "Load Nav2's servers into one container. Empty: with map or slam."),
    "container_name": ("", "A running container to load them into. Empty starts one."),
    "map": ("", "A map file, to run map_server and AMCL as well."),
    "slam": ("False", "Run SLAM as well."),
    "use_keepout_zones": ("True", "From Kilted on, enable the stock keep-out filter."),
    "use_speed_zones": ("True", "From Kilted on, enable the stock speed filter."),
    "guide": ("", "A shipped guide, none or an ONNX file, over the parameters file's."),
    "use_respawn": ("False", "Restart a node that crashes."),
    "log_level": ("info", "The nodes' log level."),
}

# Stock parameters hold these from Kilted on. Only bringup_launch.py is sure to fill them in.
PLACEHOLDERS = {
    "KEEPOUT_ZONE_ENABLED": "use_keepout_zones",
    "SPEED_ZONE_ENABLED": "use_speed_zones",
}


def filled_in(text: str, arguments: dict[str, str]) -> str:
    """A parameters file's text, with the placeholders filled in as bringup_launch.py would."""
    text = text.replace("<robot_namespace>", f"/{arguments['namespace']}".rstrip("/"))
    for placeholder, argument in PLACEHOLDERS.items():
        text = text.replace(placeholder, arguments[argument].lower())
    return text
