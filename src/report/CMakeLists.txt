circledet_folder(report USES eval)
