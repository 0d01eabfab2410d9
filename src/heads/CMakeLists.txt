circledet_folder(heads USES geometry model)
