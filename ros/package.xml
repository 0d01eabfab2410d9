<?xml version="1.0"?>
<package format="3">
  <name>circledet_ros</name>
  <version>0.1.0</version>
  <description>Finds, locates and counts fruit in a camera's images. It needs the Python package circledet.</description>
  <maintainer email="nobody@example.invalid">The circledet authors</maintainer>
  <license>MIT</license>

  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>launch_xml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
