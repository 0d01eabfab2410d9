#include "runtime/open_runtime.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <opencv2/core/utility.hpp>

#include "model/onnx_reader.hpp"
#include "runtime/native/native.hpp"
#include "runtime/onnxruntime/onnxruntime.hpp"

namespace circledet {
namespace {

int native_threads(int asked) {
    // At the usual sizes, the deep layers have too few rows for more.
    constexpr int most_by_default = 8;
    return std::min(asked > 0 ? asked : most_by_default, cv::getNumberOfCPUs());
}

}  // namespace

OpenModel open_runtime(std::string_view file, const LoadOptions& options) {
    if (options.threads < 0)
        throw Error(fmt::format("threads must not be negative, but is {}", options.threads));
    const OnnxContent content = parse_onnx(file);
    const Model stored = model_from_metadata(content.metadata);
    if (options.engine == Engine::onnxruntime)
        return {stored.info, stored.trained_on, Engine::onnxruntime, open_onnxruntime(file, options)};

    std::string obstacle;
    if (options.device != Device::cpu) {
        obstacle = "it runs only on the CPU";
    } else if (content.metadata.contains(quantised_key)) {
        obstacle = "it needs the float weights, which an int8 file lacks";
    } else if (!content.metadata.contains(ranges_key)) {
        obstacle = "it needs the ranges that add_ranges() stores in a model";
    } else {
        const Model model = from_onnx(content);
        const Ranges ranges = parse_ranges(content.metadata.at(ranges_key), model.network);
        obstacle = native_obstacle(model);
        if (obstacle.empty())
            return {stored.info, stored.trained_on, Engine::native,
                    open_native(model, ranges, native_threads(options.threads))};
    }
    const std::string refusal = "the native engine cannot run this model, since " + obstacle;
    if (options.engine == Engine::native) throw Error(refusal);
    try {
        return {stored.info, stored.trained_on, Engine::onnxruntime, open_onnxruntime(file, options)};
    } catch (const NoOnnxRuntime& error) {
        throw Error(fmt::format("{}; and {}", refusal, error.what()));
    }
}

}  // namespace circledet
