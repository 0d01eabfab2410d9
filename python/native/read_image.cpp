// Takes the place of io/image.cpp, whose codecs would double the wheel. The search for a marker calls it.

#include <nanobind/stl/filesystem.h>
#include <opencv2/imgproc.hpp>

#include "arrays.hpp"
#include "circledet/image.hpp"

cv::Mat circledet::read_image(const std::filesystem::path& file) {
    namespace nb = nanobind;
    const nb::gil_scoped_acquire locked;
    const auto rgb = nb::cast<python::Array>(nb::module_::import_("circledet").attr("read_image")(file));
    cv::Mat bgr;
    cv::cvtColor(python::mat_of(rgb), bgr, cv::COLOR_RGB2BGR);
    return bgr;
}
