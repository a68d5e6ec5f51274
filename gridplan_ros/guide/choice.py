"""Which guide a robot gets for the one that was asked for."""

from gridplan_ros.parameters import Parameters

WITHOUT_NETWORK = ("none", "formula", "exact")
FOR_ROUND_ROBOTS = ("exact", "attention_unet", "pix2pix")


def guide_used(parameters: Parameters) -> str:
    """The guide that runs. A vehicle that is given a round robot's gets the formula."""
    name = parameters.guide.lower()
    if parameters.is_vehicle and name in FOR_ROUND_ROBOTS:
        return "formula"
    if name in WITHOUT_NETWORK:
        return name
    if not parameters.is_vehicle:
        return parameters.guide
    from gridplan_ros.guide.model import is_for_round_robots  # only the file can tell

    return "formula" if is_for_round_robots(parameters.guide) else parameters.guide
