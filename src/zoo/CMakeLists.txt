circledet_folder(zoo USES heads)
