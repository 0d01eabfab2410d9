#include "train/samples/photo_store.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include <unistd.h>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "detect/network_input.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

/// A file that is gone when it is closed, however the process ends.
std::shared_ptr<std::FILE> nameless_file(const fs::path& folder) {
    fs::create_directories(folder);
    std::string name = (folder / ".photos-XXXXXX").string();
    const int descriptor = mkstemp(name.data());
    if (descriptor < 0) throw Error(folder.string() + ": cannot make a scratch file here");
    fs::remove(name);
    return {fdopen(descriptor, "w+b"), [](std::FILE* file) { static_cast<void>(std::fclose(file)); }};
}

Photo scaled_to(Photo photo, cv::Size size) {
    const double sx = static_cast<double>(size.width) / photo.width;
    const double sy = static_cast<double>(size.height) / photo.height;
    for (Label& label : photo.labels) {
        label.circle = {label.circle.x * sx, label.circle.y * sy,
                        label.circle.radius * (size.width >= size.height ? sx : sy)};
        label.box = {label.box.x0 * sx, label.box.y0 * sy, label.box.x1 * sx, label.box.y1 * sy};
    }
    photo.width = size.width;
    photo.height = size.height;
    return photo;
}

}  // namespace

PhotoStore::PhotoStore(const std::vector<Photo>& photos, int working_size, std::size_t memory_budget,
                       const fs::path& spill_folder) {
    // Which photos stay in memory is settled first, so that it never depends on the threads' timing.
    std::size_t in_memory = 0;
    for (std::size_t bytes = 0; in_memory < photos.size(); ++in_memory) {
        bytes += std::size_t{3} *
                 scaled_size({photos[in_memory].width, photos[in_memory].height}, working_size).area();
        if (bytes > memory_budget) break;
    }
    if (in_memory < photos.size()) spill_ = nameless_file(spill_folder);

    std::vector<Entry> entries(photos.size());
    std::vector<std::string> errors(photos.size());
    std::atomic<std::int64_t> end = 0;
    std::atomic<bool> disk_full = false;
    for_each_index(photos.size(), [&](std::size_t i) {
        Entry& entry = entries[i];
        try {
            const std::string bytes = read_file(photos[i].file);
            entry.hash = content_hash(bytes);
            entry.image = about(photos[i].file, [&] {
                return resized(decode_image(bytes, working_size).pixels, working_size);
            });
        } catch (const Error& error) {
            errors[i] = error.what();
            return;
        }
        entry.photo = scaled_to(photos[i], entry.image.size());
        if (i < in_memory) return;
        const std::string jpeg = encode_image(std::exchange(entry.image, {}), ".jpg");
        entry.length = jpeg.size();
        entry.offset = end.fetch_add(std::ssize(jpeg));
        if (pwrite(fileno(spill_.get()), jpeg.data(), jpeg.size(), entry.offset) != std::ssize(jpeg))
            disk_full = true;
    });
    if (disk_full) throw Error(spill_folder.string() + ": there is no room for a working copy of the photos");
    for (std::size_t i = 0; i < photos.size(); ++i) {
        if (errors[i].empty()) {
            entries_.push_back(std::move(entries[i]));
        } else {
            failures_.push_back(errors[i]);
        }
    }
}

cv::Mat PhotoStore::image(std::size_t i) const {
    const Entry& entry = entries_[i];
    if (!entry.image.empty()) return entry.image;
    std::string jpeg(entry.length, '\0');
    if (pread(fileno(spill_.get()), jpeg.data(), jpeg.size(), entry.offset) != std::ssize(jpeg)) {
        throw Error(entry.photo.file.string() + ": its working copy cannot be read");
    }
    return decode_image(jpeg, 0).pixels;
}

std::vector<std::size_t> PhotoStore::labelled_by_people() const {
    std::vector<std::size_t> indices;
    for (std::size_t i = 0; i < size(); ++i) {
        if (photo(i).labelled && !photo(i).labels.empty()) indices.push_back(i);
    }
    return indices;
}

std::vector<std::string> PhotoStore::hashes() const {
    std::vector<std::string> hashes;
    hashes.reserve(entries_.size());
    for (const Entry& entry : entries_) hashes.push_back(entry.hash);
    return hashes;
}

}  // namespace circledet
