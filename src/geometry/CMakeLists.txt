circledet_folder(geometry USES base)
