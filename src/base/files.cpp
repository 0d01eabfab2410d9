#include "base/files.hpp"

#include <algorithm>
#include <locale>
#include <set>
#include <system_error>

#include <fmt/format.h>

#include "base/c_stream.hpp"

namespace circledet {
namespace {

void collect(const fs::path& folder, std::set<fs::path>& ancestors, std::vector<fs::path>& files) {
    const auto [self, fresh] = ancestors.insert(fs::canonical(folder));
    if (!fresh) return;
    for (const fs::path& entry : list_folder(folder)) {
        std::error_code ignored;  // Whoever opens a broken link names it.
        if (fs::is_directory(entry, ignored)) {
            collect(entry, ancestors, files);
        } else {
            files.push_back(entry);
        }
    }
    ancestors.erase(self);
}

}  // namespace

std::string read_file(const fs::path& file) {
    std::error_code failure;
    const std::uintmax_t size = fs::file_size(file, failure);
    if (failure) throw Error(fmt::format("{}: {}", file.string(), failure.message()));
    if (size > max_file_bytes) throw Error(file.string() + ": the file is larger than the limit of 1 GiB");
    std::string bytes = about(file, [&] { return std::string(size, '\0'); });
    const CStream stream(std::fopen(file.string().c_str(), "rb"));
    if (!stream || std::fread(bytes.data(), 1, size, stream.get()) != size) {
        throw Error(fmt::format("{}: {}", file.string(), last_error()));
    }
    return bytes;
}

void make_folder(const fs::path& folder) {
    std::error_code failure;
    if (!folder.empty()) fs::create_directories(folder, failure);
    if (failure)
        throw Error(fmt::format("{}: cannot make the folder: {}", folder.string(), failure.message()));
}

std::string extension_of(const fs::path& file) {
    std::string extension = file.extension().string();
    for (char& letter : extension) letter = std::tolower(letter, std::locale::classic());
    return extension;
}

bool is_hidden(const fs::path& path) {
    const std::string name = path.filename().string();
    return name.starts_with('.') || name == "__MACOSX";
}

std::vector<fs::path> list_folder(const fs::path& folder) {
    std::error_code failure;
    std::vector<fs::path> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
        if (!is_hidden(entry.path())) entries.push_back(entry.path());
    }
    if (failure) throw Error(fmt::format("{}: {}", folder.string(), failure.message()));
    std::ranges::sort(entries, {}, &fs::path::native);
    return entries;
}

std::vector<fs::path> list_files(const fs::path& folder) {
    if (!fs::is_directory(folder)) throw Error(folder.string() + ": no such folder");
    std::set<fs::path> ancestors;
    std::vector<fs::path> files;
    collect(folder, ancestors, files);
    return files;
}

bool holds_files(const fs::path& folder) {
    return fs::exists(folder) && !list_folder(folder).empty();
}

std::string content_hash(std::string_view bytes) {
    std::uint64_t hash = 0xcbf29ce484222325U;
    for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
    return fmt::format("{:016x}", hash);
}

}  // namespace circledet
