find_package(OpenCV 4.5 REQUIRED COMPONENTS videoio)
circledet_folder(video USES io LINKS opencv_videoio)
