add_subdirectory(torch)
circledet_folder(train_config USES detect SOURCES config/*.cpp)
circledet_folder(train_samples USES eval train_config SOURCES samples/*.cpp)
circledet_folder(train_run USES export report train_samples LINKS circledet_torch SOURCES run/*.cpp)
