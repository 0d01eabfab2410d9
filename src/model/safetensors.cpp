#include "model/safetensors.hpp"

#include <array>
#include <cstring>
#include <optional>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "circledet/error.hpp"

namespace circledet {
namespace {

Safetensors parse(std::string_view bytes) {
    std::uint64_t header_size = 0;
    if (bytes.size() >= sizeof header_size) std::memcpy(&header_size, bytes.data(), sizeof header_size);
    if (header_size == 0 || header_size > bytes.size() - sizeof header_size) {
        throw Error("not a whole safetensors file");
    }
    const Json header = parse_json(bytes.substr(sizeof header_size, header_size));
    const std::string_view data = bytes.substr(sizeof header_size + header_size);
    Safetensors content;
    for (const auto& [name, entry] : header.items()) {
        if (name == "__metadata__") {
            content.metadata = entry.get<Metadata>();
        } else if (entry.at("dtype") == "F32") {
            const auto [begin, end] = entry.at("data_offsets").get<std::array<std::size_t, 2>>();
            if (begin > end || end > data.size()) throw Error("not a whole safetensors file");
            Tensor& tensor = content.tensors[name];
            tensor = {entry.at("shape"), std::vector<float>((end - begin) / sizeof(float))};
            if (tensor.values.empty()) continue;
            std::memcpy(tensor.values.data(), &data[begin], tensor.values.size() * sizeof(float));
        }
    }
    return content;
}

}  // namespace

Safetensors read_safetensors(const std::filesystem::path& file) {
    const std::string bytes = read_file(file);
    return about(file, [&] { return parse(bytes); });
}

void write_safetensors(const Safetensors& content, const std::filesystem::path& file) {
    Json header{{"__metadata__", content.metadata}};
    std::size_t end = 0;
    for (const auto& [name, tensor] : content.tensors) {
        const std::size_t begin = end;
        end += tensor.values.size() * sizeof(float);
        header[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {begin, end}}};
    }
    const std::string text = header.dump();
    const std::uint64_t header_size = text.size();
    std::string bytes;
    bytes.reserve(sizeof header_size + header_size + end);
    bytes.append(reinterpret_cast<const char*>(&header_size), sizeof header_size).append(text);
    for (const auto& [name, tensor] : content.tensors) {
        bytes.append(reinterpret_cast<const char*>(tensor.values.data()),
                     tensor.values.size() * sizeof(float));
    }
    write_file(file, bytes, Durability::synced);
}

}  // namespace circledet
