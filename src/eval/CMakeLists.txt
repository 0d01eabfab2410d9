circledet_folder(eval USES dataset)
