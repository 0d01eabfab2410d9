#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "circledet/error.hpp"
#include "io/image_header.hpp"

namespace circledet {

/// Random access to a file, or to a part of one, in one byte order.
struct FileBytes {
    const ReadBytes* read;
    bool big_endian = false;
    std::uint64_t start = 0;

    [[nodiscard]] std::string text(std::uint64_t at, std::size_t count) const {
        return (*read)(start + at, count);
    }

    [[nodiscard]] std::uint64_t number(std::uint64_t at, std::size_t count) const {
        const std::string bytes = text(at, count);
        if (bytes.size() < count) throw Error(damaged_image);
        std::uint64_t value = 0;
        for (std::size_t i = 0; i < count; ++i) {
            value = value * 256 + static_cast<unsigned char>(bytes[big_endian ? i : count - 1 - i]);
        }
        return value;
    }
};

/// The chain of directories in a TIFF or BigTIFF structure, which is also what EXIF is.
class TiffDirectories {
public:
    /// The value of each tag that has one small number; of a longer one, its offset.
    using Tags = std::map<std::uint64_t, std::uint64_t>;
    static constexpr int kind = 254;
    static constexpr int width = 256;
    static constexpr int height = 257;
    static constexpr int orientation = 274;
    static constexpr int channels = 277;

    explicit TiffDirectories(const FileBytes& in)
        : in_{in.read, in.text(0, 2) == "MM", in.start},
          word_(in_.number(2, 2) == 43 ? 8 : 4),
          at_(in_.number(word_, word_)) {}

    [[nodiscard]] bool has_more() const {
        return at_ != 0 && !seen_.contains(at_) && seen_.size() < most_directories &&
               !in_.text(at_, 1).empty();
    }

    /// The directory that a tag points to.
    Tags at(std::uint64_t offset) {
        at_ = offset;
        return next();
    }

    Tags next() {
        seen_.insert(at_);
        const std::size_t count_bytes = word_ == 8 ? 8 : 2;
        const std::uint64_t count = in_.number(at_, count_bytes);
        if (count > most_tags) throw Error(damaged_image);
        Tags tags;
        std::uint64_t entry = at_ + count_bytes;
        for (std::uint64_t i = 0; i < count; ++i, entry += 4 + 2 * word_) {
            const std::uint64_t type = in_.number(entry + 2, 2);
            const std::size_t whole = type == 16 ? word_ : 4;
            tags.emplace(in_.number(entry, 2), in_.number(entry + 4 + word_, type == 3 ? 2 : whole));
        }
        at_ = in_.text(entry, word_).size() == word_ ? in_.number(entry, word_) : 0;
        return tags;
    }

private:
    static constexpr std::size_t most_directories = 64;
    static constexpr std::uint64_t most_tags = 4096;  // As in libtiff.

    FileBytes in_;
    std::size_t word_;
    std::uint64_t at_;
    std::set<std::uint64_t> seen_;
};

/// A photo's EXIF, which for a TIFF is the file itself. That of a HEIF is left to libheif.
std::optional<FileBytes> find_exif(ImageFormat format, const ReadBytes& read);

}  // namespace circledet
