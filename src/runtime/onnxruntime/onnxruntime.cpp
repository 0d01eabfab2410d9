#include "runtime/onnxruntime/onnxruntime.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>

#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>
#include <opencv2/core.hpp>

#include "model/model_info.hpp"
#include "runtime/onnxruntime/entry.hpp"

namespace circledet {
namespace {

/// Runs `action`, and turns ONNX Runtime's exceptions into ours.
template <class Action>
auto translated(const char* context, const Action& action) {
    try {
        return action();
    } catch (const Ort::Exception& error) {
        throw Error(std::string(context) + ": " + error.what());
    }
}

void start_library() {
    static std::mutex mutex;
    static bool started = false;
    const std::scoped_lock lock(mutex);
    if (started) return;
    const OrtApiBase* base = onnxruntime_entry();
    const OrtApi* api = base->GetApi(ORT_API_VERSION);
    if (api == nullptr) {
        throw NoOnnxRuntime(std::string("ONNX Runtime ") + base->GetVersionString() +
                            " is older than the 1." + std::to_string(ORT_API_VERSION) +
                            " that circledet was built with");
    }
    Ort::InitApi(api);
    started = true;
}

/// The red, green and blue planes, one below the other.
cv::Mat planes_of(const NetworkImage& image) {
    cv::Mat planes(3 * image.padded.height, image.padded.width, CV_8U);
    if (image.padded != image.pixels.size()) planes = pad_value;
    const auto plane = [&](int i) {
        return planes(cv::Rect({0, i * image.padded.height}, image.pixels.size()));
    };
    std::array<cv::Mat, 3> channels{plane(2), plane(1), plane(0)};
    cv::split(image.pixels, channels.data());
    return planes;
}

Ort::SessionOptions session_options(const LoadOptions& options) {
    Ort::SessionOptions session;
    // Left to count for itself, it pins a thread to each core of the machine, whatever the affinity mask.
    session.SetIntraOpNumThreads(options.threads > 0 ? options.threads : cv::getNumberOfCPUs());
    // Between frames the cores belong to the rest of the program.
    session.AddConfigEntry("session.force_spinning_stop", "1");
    if (options.device == Device::cuda) {
        const auto providers = Ort::GetAvailableProviders();
        if (std::ranges::find(providers, "CUDAExecutionProvider") == providers.end()) {
            throw Error("CUDA was asked for, but this ONNX Runtime is a CPU build; see docs/gpu.md");
        }
        translated("CUDA was asked for, but no GPU can be used",
                   [&] { session.AppendExecutionProvider_CUDA(OrtCUDAProviderOptions{}); });
    }
    return session;
}

class OnnxRuntime final : public Runtime {
public:
    OnnxRuntime(std::string_view graph, const Ort::SessionOptions& options)
        : session_(environment_, graph.data(), graph.size(), options),
          input_name_(session_.GetInputNames().at(0)),
          input_type_(session_.GetInputTypeInfo(0).GetTensorTypeAndShapeInfo().GetElementType()),
          output_names_(session_.GetOutputNames()) {
        for (const std::string& name : output_names_) output_pointers_.push_back(name.c_str());
    }

    void run(const NetworkImage& image, std::vector<Tensor>& outputs) const override {
        cv::Mat pixels = planes_of(image);
        if (input_type_ == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) pixels.convertTo(pixels, CV_32F);
        translated("the network failed", [&] {
            const std::array<std::int64_t, 4> shape{1, 3, pixels.rows / 3, pixels.cols};
            const Ort::Value input = Ort::Value::CreateTensor(
                Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault), pixels.data,
                pixels.total() * pixels.elemSize(), shape.data(), shape.size(), input_type_);
            const char* name = input_name_.c_str();
            const std::vector<Ort::Value> results = session_.Run(
                Ort::RunOptions{nullptr}, &name, &input, 1, output_pointers_.data(), output_pointers_.size());
            outputs.resize(results.size());
            for (std::size_t i = 0; i < results.size(); ++i) copy(results[i], outputs[i]);
        });
    }

private:
    static void copy(const Ort::Value& from, Tensor& to) {
        const Ort::TensorTypeAndShapeInfo info = from.GetTensorTypeAndShapeInfo();
        const std::vector<std::int64_t> shape = info.GetShape();
        if (info.GetElementType() != ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT || shape.empty())
            throw Error("an output of the network is not a float map");
        to.shape.assign(shape.begin() + 1, shape.end());
        const auto* values = from.GetTensorData<float>();
        to.values.assign(values, values + info.GetElementCount());
    }

    // ONNX Runtime counts references to its one environment, so each session can hold its own handle.
    Ort::Env environment_{ORT_LOGGING_LEVEL_FATAL, "circledet"};
    mutable Ort::Session session_;  ///< Run() is safe to call from several threads, but is not marked const.
    std::string input_name_;
    ONNXTensorElementDataType input_type_;
    std::vector<std::string> output_names_;
    std::vector<const char*> output_pointers_;
};

}  // namespace

std::unique_ptr<Runtime> open_onnxruntime(std::string_view graph, const LoadOptions& options) {
    start_library();
    // Adding a provider logs, which needs an environment.
    const Ort::Env environment{ORT_LOGGING_LEVEL_FATAL, "circledet"};
    const Ort::SessionOptions settings = session_options(options);
    return translated("not a whole ONNX model",
                      [&] { return std::make_unique<OnnxRuntime>(graph, settings); });
}

}  // namespace circledet
