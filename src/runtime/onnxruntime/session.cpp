#include "runtime/onnxruntime/session.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include <onnxruntime_cxx_api.h>

#include "model/model_info.hpp"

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

Ort::SessionOptions session_options(const LoadOptions& options) {
    if (options.threads < 0)
        throw Error("threads must not be negative, but is " + std::to_string(options.threads));
    Ort::SessionOptions session;
    session.SetIntraOpNumThreads(options.threads);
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

template <class... Source>
std::shared_ptr<Ort::Session> open(const LoadOptions& options, Source... source) {
    // ONNX Runtime counts references to its one environment, so each session can hold its own handle.
    struct Owner {
        Ort::Env environment{ORT_LOGGING_LEVEL_FATAL, "circledet"};
        Ort::Session session{nullptr};
    };
    const auto owner = std::make_shared<Owner>();
    const Ort::SessionOptions settings = session_options(options);
    owner->session = translated("not a whole ONNX model",
                                [&] { return Ort::Session(owner->environment, source..., settings); });
    return {owner, &owner->session};
}

Ort::Value view(const cv::Mat& planes, int channels) {
    const std::array<std::int64_t, 4> shape{1, channels, planes.rows / channels, planes.cols};
    const auto type =
        planes.depth() == CV_8U ? ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8 : ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
    return Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault),
                                    planes.data, planes.total() * planes.elemSize(), shape.data(),
                                    shape.size(), type);
}

}  // namespace

Session::Session(const std::filesystem::path& file, const LoadOptions& options) {
    if (!std::filesystem::is_regular_file(file)) throw Error("no such model file");
    session_ = open(options, file.c_str());
}

Session Session::from_bytes(std::string_view graph, const LoadOptions& options) {
    Session session;
    session.session_ = open(options, graph.data(), graph.size());
    return session;
}

std::string Session::metadata(const char* key) const {
    const Ort::AllocatorWithDefaultOptions allocator;
    const auto value = session_->GetModelMetadata().LookupCustomMetadataMapAllocated(key, allocator);
    return value ? value.get() : "";
}

void Session::run(const cv::Mat& input, cv::Mat& output, int channels) const {
    translated("the network failed", [&] {
        const Ort::Value in = view(input, 3);
        Ort::Value out = view(output, channels);
        session_->Run(Ort::RunOptions{nullptr}, &input_name, &in, 1, &output_name, &out, 1);
    });
}

std::vector<cv::Mat> Session::run_all(const cv::Mat& input) const {
    return translated("the network failed", [&] {
        const std::string in_name = session_->GetInputNames().at(0);
        const char* in_pointer = in_name.c_str();
        const std::vector<std::string> names = session_->GetOutputNames();
        std::vector<const char*> pointers(names.size());
        std::ranges::transform(names, pointers.begin(), [](const std::string& name) { return name.c_str(); });
        const Ort::Value in = view(input, 3);
        std::vector<cv::Mat> outputs;
        for (Ort::Value& value :
             session_->Run(Ort::RunOptions{nullptr}, &in_pointer, &in, 1, pointers.data(), pointers.size())) {
            const auto count = static_cast<int>(value.GetTensorTypeAndShapeInfo().GetElementCount());
            outputs.push_back(cv::Mat(1, count, CV_32F, value.GetTensorMutableData<float>()).clone());
        }
        return outputs;
    });
}

}  // namespace circledet
