#include "circledet/fruit_stream.hpp"

#include <utility>

#include "harvest/stream_options.hpp"

namespace circledet {

FruitStream::FruitStream(Detector detector, const StreamOptions& options)
    : detector_(std::move(detector)),
      options_(options),
      steady_(detector_, detect_options(detector_, options)),
      tracker_(track_options(detector_, options)) {}

std::vector<Finding> FruitStream::update(const cv::Mat& frame, std::optional<double> time,
                                         const DepthImage* depth) {
    std::vector<Finding> findings =
        findings_of(detector_.detect(frame, steady_.options_for(frame)), detector_.classes());
    if (depth != nullptr) locate(findings, *depth);
    if (options_.track) {
        tracker_.follow(frame, findings, {.time = time});
    } else if (options_.max_depth_mm) {
        drop_beyond(findings, *options_.max_depth_mm);
    }
    return findings;
}

}  // namespace circledet
