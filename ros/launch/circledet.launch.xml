<launch>
  <arg name="image" default="/camera/camera/color/image_raw"/>
  <arg name="depth" default="/camera/camera/aligned_depth_to_color/image_raw"/>
  <arg name="camera_info" default="/camera/camera/color/camera_info"/>
  <arg name="model" default="" description="A model of your own; by default the shipped one"/>
  <arg name="track" default="true"/>
  <arg name="max_depth" default="0.0" description="In metres; 0 for no limit"/>

  <node pkg="circledet_ros" exec="circledet-node" name="circledet" output="screen">
    <remap from="image" to="$(var image)"/>
    <remap from="depth" to="$(var depth)"/>
    <remap from="camera_info" to="$(var camera_info)"/>
    <param name="model" value="$(var model)" type="str"/>
    <param name="track" value="$(var track)"/>
    <param name="max_depth" value="$(var max_depth)"/>
  </node>
</launch>
