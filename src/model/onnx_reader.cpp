// The few fields are read straight from the wire format. The protobuf library is larger than all of
// circledet::detect, and a robot's program often holds another version of it already.

#include "model/onnx_reader.hpp"

#include <bit>
#include <utility>

#include "circledet/error.hpp"

namespace circledet {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX and safetensors files are little-endian");

/// Field numbers, from onnx.proto.
enum Number : std::uint8_t {
    model_graph = 7,
    model_metadata = 14,
    entry_key = 1,
    entry_value = 2,
    graph_initializer = 5,
    tensor_dims = 1,
    tensor_type = 2,
    tensor_name = 8,
    tensor_raw_data = 9,
};
constexpr std::uint64_t float_type = 1;

[[noreturn]] void refuse() {
    throw Error("not a whole ONNX model");
}

std::string_view take(std::string_view& bytes, std::uint64_t count) {
    if (count > bytes.size()) refuse();
    return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

std::uint64_t take_varint(std::string_view& bytes) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        const auto byte = static_cast<std::uint8_t>(take(bytes, 1)[0]);
        value |= std::uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) return value;
    }
    refuse();
}

struct Field {
    std::uint64_t number = 0;
    std::uint64_t integer = 0;
    std::string_view bytes;
};

template <class Visit>
void for_each_field(std::string_view message, const Visit& visit) {
    while (!message.empty()) {
        const std::uint64_t tag = take_varint(message);
        Field field{.number = tag >> 3U};
        switch (tag & 7U) {
            case 0: field.integer = take_varint(message); break;
            case 1: take(message, 8); break;
            case 2: field.bytes = take(message, take_varint(message)); break;
            case 5: take(message, 4); break;
            default: refuse();
        }
        visit(field);
    }
}

void add_tensor(std::string_view message, OnnxContent& content) {
    OnnxContent::RawTensor tensor;
    std::string name;
    std::uint64_t type = 0;
    for_each_field(message, [&](Field field) {
        if (field.number == tensor_name) name = field.bytes;
        if (field.number == tensor_type) type = field.integer;
        if (field.number == tensor_raw_data) tensor.bytes = field.bytes;
        if (field.number != tensor_dims) return;
        // A repeated number comes once for each value, or packed.
        if (field.bytes.empty()) tensor.shape.push_back(static_cast<std::int64_t>(field.integer));
        while (!field.bytes.empty())
            tensor.shape.push_back(static_cast<std::int64_t>(take_varint(field.bytes)));
    });
    if (type == float_type) content.float_tensors[name] = std::move(tensor);
}

void add_entry(std::string_view message, OnnxContent& content) {
    std::string key;
    std::string value;
    for_each_field(message, [&](const Field& field) {
        if (field.number == entry_key) key = field.bytes;
        if (field.number == entry_value) value = field.bytes;
    });
    content.metadata[key] = std::move(value);
}

}  // namespace

OnnxContent parse_onnx(std::string_view bytes) {
    OnnxContent content;
    std::string_view graph;
    for_each_field(bytes, [&](const Field& field) {
        if (field.number == model_metadata) add_entry(field.bytes, content);
        if (field.number == model_graph) graph = field.bytes;
    });
    if (graph.empty()) refuse();
    for_each_field(graph, [&](const Field& field) {
        if (field.number == graph_initializer) add_tensor(field.bytes, content);
    });
    return content;
}

}  // namespace circledet
