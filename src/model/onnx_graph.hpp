#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <onnx/onnx_pb.h>

#include "model/onnx_writer.hpp"

namespace circledet {

/// Builds an ONNX graph node by node. Values are passed around by name.
class OnnxGraph {
public:
    /// Starts a graph whose input is the image.
    explicit OnnxGraph(PixelType pixels = PixelType::uint8);

    /// Adds a node with one output, and returns the output's name.
    std::string node(const std::string& type, const std::vector<std::string>& inputs);
    /// These give the last node an attribute.
    void attribute(const std::string& name, std::int64_t value);
    void attribute(const std::string& name, const std::vector<std::int64_t>& values);
    void attribute(const std::string& name, const std::string& value);
    void float_attribute(const std::string& name, float value);

    /// Adds a constant, unless one of that name exists, and returns the name.
    template <class T>
    std::string constant(const std::string& name, const std::vector<std::int64_t>& shape,
                         const std::vector<T>& values) {
        return raw_constant(name, shape, element_type(T{}), values.data(), values.size() * sizeof(T));
    }

    std::string scalar(float value);
    std::string list(const std::vector<std::int64_t>& values);
    std::string joined(const std::vector<std::string>& values, std::int64_t axis);
    /// In a shape, 0 keeps that side and -1 takes the rest.
    std::string reshaped(const std::string& value, const std::vector<std::int64_t>& shape);
    std::string transposed(const std::string& value, const std::vector<std::int64_t>& order);

    /// Adds a layer's own operation, without its batch norm and activation. `inputs` go on with its kernel
    /// and any bias.
    std::string operation(const Layer& layer, std::vector<std::string> inputs);

    /// Adds a layer's activation, if it has one.
    std::string activation(const Layer& layer, const std::string& value);

    /// Makes a value an output of the graph, under the name `name`.
    void output(const std::string& value, const std::string& name, int channels);

    [[nodiscard]] std::string serialise(const Metadata& metadata);

private:
    static int element_type(float /*unused*/) { return onnx::TensorProto::FLOAT; }
    static int element_type(std::uint8_t /*unused*/) { return onnx::TensorProto::UINT8; }
    static int element_type(std::int8_t /*unused*/) { return onnx::TensorProto::INT8; }
    static int element_type(std::int64_t /*unused*/) { return onnx::TensorProto::INT64; }
    static int element_type(std::int32_t /*unused*/) { return onnx::TensorProto::INT32; }

    std::string raw_constant(const std::string& name, const std::vector<std::int64_t>& shape, int type,
                             const void* data, std::size_t bytes);
    onnx::AttributeProto& new_attribute(const std::string& name, onnx::AttributeProto::AttributeType type);
    std::string windowed(const std::string& type, const Layer& layer, const std::vector<std::string>& inputs);

    onnx::ModelProto model_;
    std::set<std::string> constants_;
};

}  // namespace circledet
