#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

#include "model/network.hpp"

namespace circledet {

/// An image at the size at which a network sees it.
struct NetworkImage {
    cv::Mat pixels;   ///< 8-bit BGR. Its rows need not be continuous.
    cv::Size padded;  ///< With the pad_value that the runtime adds on the right and below.
};

/// Runs one network. Threads may share it.
class Runtime {
public:
    Runtime() = default;
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;
    virtual ~Runtime() = default;

    /// `outputs` gets the network's, each of shape [maps, rows, columns], and keeps its memory from call to
    /// call.
    virtual void run(const NetworkImage& image, std::vector<Tensor>& outputs) const = 0;
};

}  // namespace circledet
