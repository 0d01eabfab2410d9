#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "circledet/detector.hpp"

namespace Ort {
struct Session;
}

namespace circledet {

/// An ONNX graph in ONNX Runtime. Its one input is an image of shape [1, 3, height, width]. Tensors are
/// passed as continuous single-channel matrices with their planes one below the other.
class Session {
public:
    Session(const std::filesystem::path& file, const LoadOptions& options);
    static Session from_bytes(std::string_view graph, const LoadOptions& options);

    /// Empty if the graph has no such entry.
    [[nodiscard]] std::string metadata(const char* key) const;

    /// Runs a graph with one output, into `output`, which is CV_32F and already holds `channels` planes.
    void run(const cv::Mat& input, cv::Mat& output, int channels) const;

    /// Runs any graph, and returns its outputs in order, each as one CV_32F row. `input` is CV_8U or CV_32F.
    [[nodiscard]] std::vector<cv::Mat> run_all(const cv::Mat& input) const;

private:
    Session() = default;
    std::shared_ptr<Ort::Session> session_;
};

}  // namespace circledet
