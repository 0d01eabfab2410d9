from xml.etree import ElementTree

from setuptools import setup

manifest = ElementTree.parse("package.xml")
setup(
    name="circledet_ros",
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license="MIT",
    packages=["circledet_ros"],
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/circledet_ros"]),
        ("share/circledet_ros", ["package.xml"]),
        ("share/circledet_ros/launch", ["launch/circledet.launch.xml"]),
    ],
    extras_require={"bags": ["rosbags>=0.10"]},
    entry_points={
        "console_scripts": [
            "circledet-node = circledet_ros.node:main",
            "circledet-bag = circledet_ros.bag:main",
        ]
    },
)
