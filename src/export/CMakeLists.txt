circledet_folder(export USES eval zoo)
