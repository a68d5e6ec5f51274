"""The message types that replay reads, from their published field lists."""

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

GRID = "nav_msgs/msg/OccupancyGrid"
UPDATE = "map_msgs/msg/OccupancyGridUpdate"
TF = "tf2_msgs/msg/TFMessage"
ESTIMATE = "geometry_msgs/msg/PoseWithCovarianceStamped"
STAMPED_POSE = "geometry_msgs/msg/PoseStamped"
ODOMETRY = "nav_msgs/msg/Odometry"
PATH = "nav_msgs/msg/Path"

# By the name in a bag. All else, known or not, is passed over unread.
WANTED = {name: name for name in (GRID, UPDATE, TF, ESTIMATE, STAMPED_POSE, ODOMETRY, PATH)}
WANTED["tf/msg/tfMessage"] = TF

STORE = get_typestore(Stores.ROS2_JAZZY)
_UPDATE_FIELDS = (
    "std_msgs/Header header\nint32 x\nint32 y\nuint32 width\nuint32 height\nint8[] data"
)
STORE.register(get_types_from_msg(_UPDATE_FIELDS, UPDATE))
