"""circledet on the messages of ROS: a ROS 2 node, and a reader of bags that needs no ROS."""
