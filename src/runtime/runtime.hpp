#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

#include "model/network.hpp"

namespace circledet {

/// Runs one network. Threads may share it.
class Runtime {
public:
    Runtime() = default;
    Runtime(const Runtime&) = delete;
    Runtime& operator=(const Runtime&) = delete;
    virtual ~Runtime() = default;

    /// `planes` is continuous, and holds an image's red, green and blue planes one below the other. `outputs`
    /// gets the network's, each of shape [maps, rows, columns], and keeps its memory from call to call.
    virtual void run(const cv::Mat& planes, std::vector<Tensor>& outputs) const = 0;
};

}  // namespace circledet
