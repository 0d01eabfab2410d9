#include "model/onnx_graph.hpp"

#include <limits>
#include <numbers>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "circledet/error.hpp"
#include "circledet/version.hpp"
#include "model/onnx_transformer.hpp"

namespace circledet {
namespace {

/// A batch of one, with `channels` planes whose size is left open.
void describe(onnx::ValueInfoProto& value, const std::string& name, int type, int channels) {
    value.set_name(name);
    onnx::TypeProto::Tensor& tensor = *value.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(type);
    tensor.mutable_shape()->add_dim()->set_dim_value(1);
    tensor.mutable_shape()->add_dim()->set_dim_value(channels);
    tensor.mutable_shape()->add_dim()->set_dim_param(name + "_height");
    tensor.mutable_shape()->add_dim()->set_dim_param(name + "_width");
}

}  // namespace

OnnxGraph::OnnxGraph(PixelType pixels) {
    model_.set_ir_version(8);
    model_.add_opset_import()->set_version(17);
    model_.set_producer_name("circledet");
    model_.set_producer_version(version);
    model_.mutable_graph()->set_name("circledet");
    describe(*model_.mutable_graph()->add_input(), input_name,
             pixels == PixelType::uint8 ? onnx::TensorProto::UINT8 : onnx::TensorProto::FLOAT, 3);
}

std::string OnnxGraph::node(const std::string& type, const std::vector<std::string>& inputs) {
    const std::string name = type + "_" + std::to_string(model_.graph().node_size());
    onnx::NodeProto& node = *model_.mutable_graph()->add_node();
    node.set_op_type(type);
    node.set_name(name);
    for (const std::string& input : inputs) node.add_input(input);
    node.add_output(name);
    return name;
}

onnx::AttributeProto& OnnxGraph::new_attribute(const std::string& name,
                                               onnx::AttributeProto::AttributeType type) {
    onnx::AttributeProto& attribute = *model_.mutable_graph()->mutable_node()->rbegin()->add_attribute();
    attribute.set_name(name);
    attribute.set_type(type);
    return attribute;
}

void OnnxGraph::attribute(const std::string& name, std::int64_t value) {
    new_attribute(name, onnx::AttributeProto::INT).set_i(value);
}

void OnnxGraph::attribute(const std::string& name, const std::vector<std::int64_t>& values) {
    new_attribute(name, onnx::AttributeProto::INTS).mutable_ints()->Assign(values.begin(), values.end());
}

void OnnxGraph::attribute(const std::string& name, const std::string& value) {
    new_attribute(name, onnx::AttributeProto::STRING).set_s(value);
}

void OnnxGraph::float_attribute(const std::string& name, float value) {
    new_attribute(name, onnx::AttributeProto::FLOAT).set_f(value);
}

std::string OnnxGraph::raw_constant(const std::string& name, const std::vector<std::int64_t>& shape, int type,
                                    const void* data, std::size_t bytes) {
    if (constants_.insert(name).second) {
        onnx::TensorProto& tensor = *model_.mutable_graph()->add_initializer();
        tensor.set_name(name);
        tensor.set_data_type(type);
        tensor.mutable_dims()->Assign(shape.begin(), shape.end());
        tensor.set_raw_data(static_cast<const char*>(data), bytes);
    }
    return name;
}

std::string OnnxGraph::scalar(float value) {
    return constant(fmt::format("scalar.{}", value), {}, std::vector{value});
}

std::string OnnxGraph::list(const std::vector<std::int64_t>& values) {
    return constant(fmt::format("list{}", values), {std::ssize(values)}, values);
}

std::string OnnxGraph::joined(const std::vector<std::string>& values, std::int64_t axis) {
    std::string result = node("Concat", values);
    attribute("axis", axis);
    return result;
}

std::string OnnxGraph::reshaped(const std::string& value, const std::vector<std::int64_t>& shape) {
    return node("Reshape", {value, list(shape)});
}

std::string OnnxGraph::transposed(const std::string& value, const std::vector<std::int64_t>& order) {
    std::string result = node("Transpose", {value});
    attribute("perm", order);
    return result;
}

std::string OnnxGraph::windowed(const std::string& type, const Layer& layer,
                                const std::vector<std::string>& inputs) {
    using Ints = std::vector<std::int64_t>;
    std::string output = node(type, inputs);
    attribute("kernel_shape", Ints(2, layer.kernel));
    attribute("strides", Ints(2, layer.stride));
    attribute("pads", Ints(4, layer.op == Op::deconv ? layer.stride / 2 : (layer.kernel - 1) / 2));
    if (layer.op == Op::conv || layer.op == Op::deconv) attribute("group", layer.groups);
    return output;
}

std::string OnnxGraph::operation(const Layer& layer, std::vector<std::string> inputs) {
    std::string output;
    switch (layer.op) {
        case Op::input:
            // DequantizeLinear would do this in one pass, but on uint8 TensorRT refuses it, and OpenCV gets
            // it wrong.
            output = node("Cast", {input_name});
            attribute("to", onnx::TensorProto::FLOAT);
            return node("Mul", {node("Sub", {output, scalar(pad_value)}), scalar(1 / pixel_scale)});
        case Op::conv: return windowed("Conv", layer, inputs);
        case Op::deconv: return windowed("ConvTranspose", layer, inputs);
        case Op::max_pool: return windowed("MaxPool", layer, inputs);
        case Op::mean_pool: return windowed("AveragePool", layer, inputs);
        case Op::add: return node("Add", inputs);
        case Op::multiply: return node("Mul", inputs);
        case Op::sigmoid: return node("Sigmoid", inputs);
        case Op::global_mean: return node("GlobalAveragePool", inputs);
        case Op::global_max: return node("GlobalMaxPool", inputs);
        case Op::dropout: return inputs[0];
        case Op::patches:
        case Op::layer_norm:
        case Op::linear:
        case Op::self_attention:
        case Op::token_map: return transformer_operation(*this, layer, inputs);
        case Op::upsample: {
            const auto factor = static_cast<float>(layer.stride);
            inputs.insert(inputs.end(), {"", constant("scales." + std::to_string(layer.stride), {4},
                                                      std::vector{1.0F, 1.0F, factor, factor})});
            output = node("Resize", inputs);
            attribute("mode", "nearest");
            attribute("coordinate_transformation_mode", "asymmetric");
            attribute("nearest_mode", "floor");
            return output;
        }
        case Op::concat: return joined(inputs, 1);
        case Op::last_channels:
            return node("Slice", {inputs[0], list({-layer.channels}),
                                  list({std::numeric_limits<std::int32_t>::max()}), list({1})});
        case Op::channel_mean:
        case Op::channel_max:
            output = node(layer.op == Op::channel_mean ? "ReduceMean" : "ReduceMax", inputs);
            attribute("axes", std::vector<std::int64_t>{1});
            return output;
    }
    throw Error("unknown kind of layer");
}

std::string OnnxGraph::activation(const Layer& layer, const std::string& value) {
    switch (layer.activation) {
        case Activation::none: break;
        case Activation::relu: return node("Relu", {value});
        case Activation::relu6: return node("Clip", {value, scalar(0), scalar(6)});
        case Activation::leaky_relu: {
            std::string output = node("LeakyRelu", {value});
            float_attribute("alpha", layer.slope);
            return output;
        }
        case Activation::gelu: {
            // Opset 17 has no Gelu; runtimes fuse this form of it.
            const std::string erf = node("Erf", {node("Div", {value, scalar(std::numbers::sqrt2_v<float>)})});
            return node("Mul", {node("Mul", {value, node("Add", {erf, scalar(1)})}), scalar(0.5F)});
        }
    }
    return value;
}

void OnnxGraph::output(const std::string& value, const std::string& name, int channels) {
    node("Identity", {value});
    model_.mutable_graph()->mutable_node()->rbegin()->set_output(0, name);
    describe(*model_.mutable_graph()->add_output(), name, onnx::TensorProto::FLOAT, channels);
}

std::string OnnxGraph::serialise(const Metadata& metadata) {
    model_.clear_metadata_props();
    for (const auto& [key, value] : metadata) {
        onnx::StringStringEntryProto& entry = *model_.add_metadata_props();
        entry.set_key(key);
        entry.set_value(value);
    }
    return model_.SerializeAsString();
}

}  // namespace circledet
