// Apart from files.cpp, since it needs POSIX, and circledet::detect writes nothing.

#include <fmt/format.h>
#include <unistd.h>

#include "base/c_stream.hpp"
#include "base/files.hpp"

namespace circledet {

fs::path partial_file(const fs::path& file) {
    return file.parent_path() / ("." + content_hash(file.filename().string()) + ".partial");
}

void write_file(const fs::path& file, std::string_view bytes, Durability durability) {
    make_folder(file.parent_path());
    const fs::path partial = partial_file(file);
    const CStream stream(std::fopen(partial.c_str(), "wb"));
    const bool done = stream && std::fwrite(bytes.data(), 1, bytes.size(), stream.get()) == bytes.size() &&
                      std::fflush(stream.get()) == 0 &&
                      (durability == Durability::cached || fsync(fileno(stream.get())) == 0) &&
                      std::rename(partial.c_str(), file.c_str()) == 0;
    if (done) return;
    const std::string cause = last_error();
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw Error(fmt::format("{}: cannot write the file: {}", file.string(), cause));
}

}  // namespace circledet
