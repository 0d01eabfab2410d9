circledet_folder(pipeline USES harvest report video)
