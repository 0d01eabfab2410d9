#pragma once

#include <cstdint>
#include <limits>
#include <utility>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <opencv2/core/mat.hpp>

#include "circledet/error.hpp"

// Between NumPy's arrays and OpenCV's, without a copy.

namespace circledet::python {

namespace nb = nanobind;

using Array = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using Picture = nb::ndarray<nb::numpy, std::uint8_t, nb::ndim<3>>;

inline int depth_of(const Array& array) {
    if (array.dtype() == nb::dtype<std::uint8_t>()) return CV_8U;
    if (array.dtype() == nb::dtype<std::uint16_t>()) return CV_16U;
    if (array.dtype() == nb::dtype<float>()) return CV_32F;
    throw Error("expected uint8 values for an image, and uint16 or float32 for depth");
}

/// A view, which must not outlive the array or be written to.
inline cv::Mat mat_of(const Array& array) {
    const std::size_t channels = array.ndim() == 3 ? array.shape(2) : 1;
    if (array.ndim() < 2 || array.ndim() > 3 || channels < 1 || channels > 4)
        throw Error("expected an array of shape (height, width), or (height, width, channels) with up to 4");
    if (std::cmp_greater(array.shape(0) * array.shape(1), std::numeric_limits<int>::max()))
        throw Error("the image has more than 2 gigapixels");
    return {static_cast<int>(array.shape(0)), static_cast<int>(array.shape(1)),
            CV_MAKETYPE(depth_of(array), static_cast<int>(channels)),
            const_cast<void*>(array.data())};  // NOLINT(cppcoreguidelines-pro-type-const-cast)
}

/// Takes over a continuous 8-bit image.
inline Picture picture_of(cv::Mat image) {
    auto* kept = new cv::Mat(std::move(image));
    const nb::capsule owner(kept, [](void* mat) noexcept { delete static_cast<cv::Mat*>(mat); });
    const auto extent = [](int size) { return static_cast<std::size_t>(size); };
    return {kept->data, {extent(kept->rows), extent(kept->cols), extent(kept->channels())}, owner};
}

}  // namespace circledet::python
