#include "model/safetensors.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <functional>
#include <optional>
#include <string_view>

#include "base/files.hpp"
#include "base/json.hpp"
#include "circledet/error.hpp"

namespace circledet {
namespace {

/// IEEE 754's binary16.
float from_half(std::uint32_t bits) {
    const std::uint32_t magnitude = (bits & 0x7fffU) << 13U;
    const bool finite = (bits & 0x7c00U) != 0x7c00U;
    // The factor moves the exponent's bias from 15 to 127, and is right for subnormal numbers too.
    const float value =
        finite ? std::bit_cast<float>(magnitude) * 0x1p112F : std::bit_cast<float>(magnitude | 0x7f800000U);
    return (bits & 0x8000U) != 0 ? -value : value;
}

/// Nothing for a type that is not floating-point.
std::optional<std::vector<float>> floats_of(const Json& type, std::string_view bytes) {
    const auto convert = [&]<class Stored>(Stored, const auto& widen) {
        std::vector<float> values(bytes.size() / sizeof(Stored));
        for (std::size_t i = 0; i < values.size(); ++i) {
            Stored stored{};
            std::memcpy(&stored, &bytes[i * sizeof stored], sizeof stored);
            values[i] = widen(stored);
        }
        return values;
    };
    if (type == "F32") return convert(float{}, std::identity{});
    if (type == "F16") return convert(std::uint16_t{}, from_half);
    if (type != "BF16") return std::nullopt;
    return convert(std::uint16_t{}, [](std::uint32_t bits) { return std::bit_cast<float>(bits << 16U); });
}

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
            continue;
        }
        const auto [begin, end] = entry.at("data_offsets").get<std::array<std::size_t, 2>>();
        if (begin > end || end > data.size()) throw Error("not a whole safetensors file");
        if (auto values = floats_of(entry.at("dtype"), data.substr(begin, end - begin)))
            content.tensors[name] = {entry.at("shape"), std::move(*values)};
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
