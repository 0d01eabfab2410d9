find_package(Eigen3 REQUIRED NO_MODULE)
circledet_folder(harvest USES detect LINKS Eigen3::Eigen)
