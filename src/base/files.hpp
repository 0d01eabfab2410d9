#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "circledet/error.hpp"

namespace circledet {

namespace fs = std::filesystem;

/// No file that the library reads whole may be larger.
inline constexpr std::uintmax_t max_file_bytes = std::uintmax_t{1} << 30U;

/// Runs `action`, and puts the file's name before the cause of anything that it throws.
template <class Action>
auto about(const fs::path& file, const Action& action) {
    try {
        return action();
    } catch (const std::exception& error) {
        throw Error(file.string() + ": " + cause_of(error));
    }
}

std::string read_file(const fs::path& file);

/// Makes a folder and those above it, unless it exists.
void make_folder(const fs::path& folder);

/// The hidden name under which a file is written until it is whole.
fs::path partial_file(const fs::path& file);

enum class Durability : std::uint8_t { cached, synced };

/// Replaces `file` atomically, and makes its folder if need be. `synced` also survives a power cut.
void write_file(const fs::path& file, std::string_view bytes, Durability durability = Durability::cached);

/// In lower case, with the dot.
std::string extension_of(const fs::path& file);

/// Whether a name is one that tools and operating systems leave beside the real files.
bool is_hidden(const fs::path& path);

/// A folder's entries in name order, hidden ones aside.
std::vector<fs::path> list_folder(const fs::path& folder);

/// Every file below a folder, in name order, hidden ones aside. Follows links, each folder once.
std::vector<fs::path> list_files(const fs::path& folder);

/// Whether `folder` exists and holds anything but hidden files.
bool holds_files(const fs::path& folder);

/// A 64-bit FNV-1a hash as 16 hex digits. Models store these, so it must never change.
std::string content_hash(std::string_view bytes);

}  // namespace circledet
