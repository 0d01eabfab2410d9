#include "io/read_bytes.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <memory>

#include "base/files.hpp"

namespace circledet {

ReadBytes bytes_of_text(std::string_view bytes) {
    return [bytes](std::uint64_t at, std::size_t count) {
        return std::string(bytes.substr(std::min<std::uint64_t>(at, bytes.size()), count));
    };
}

ReadBytes bytes_of_file(const fs::path& file) {
    std::error_code failure;
    const std::uint64_t size = fs::file_size(file, failure);
    if (failure) throw Error(failure.message());
    const auto stream = std::make_shared<std::ifstream>(file, std::ios::binary);
    if (!*stream) throw Error(std::generic_category().message(errno));
    return [stream, size](std::uint64_t at, std::size_t count) {
        std::string bytes(std::min<std::uint64_t>(count, size - std::min(at, size)), '\0');
        if (!bytes.empty() &&
            !stream->seekg(static_cast<std::streamoff>(at)).read(bytes.data(), std::ssize(bytes)))
            throw Error("the file cannot be read");
        return bytes;
    };
}

}  // namespace circledet
