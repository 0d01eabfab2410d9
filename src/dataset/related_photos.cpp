#include "dataset/related_photos.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include <fmt/format.h>
#include <opencv2/imgproc.hpp>

#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "io/image.hpp"

namespace circledet {
namespace {

constexpr std::string_view tile_mark = "__tile_";
constexpr std::string_view frame_mark = "__frame_";

/// The photo or video that a name says it came from; for any other name, its own stem.
std::string source_of(const std::filesystem::path& photo) {
    const std::string stem = photo.stem().string();
    // Roboflow names its copies of a.jpg "a_jpg.rf.HASH.jpg".
    return stem.substr(0, std::min({stem.find(tile_mark), stem.find(frame_mark), stem.find(".rf.")}));
}

/// The 8 x 8 lowest frequencies are the hash; those up to 16 x 16 confirm a match.
constexpr int hashed = 8;
constexpr int kept = 16;
using Spectrum = cv::Matx<float, kept, kept>;

/// The low frequencies of the photo's brightness, without the mean, and of unit length.
Spectrum spectrum_of(const cv::Mat& image) {
    cv::Mat small;
    cv::resize(image, small, {2 * kept, 2 * kept}, 0, 0, cv::INTER_AREA);
    cv::cvtColor(small, small, cv::COLOR_BGR2GRAY);
    small.convertTo(small, CV_32F);
    cv::dct(small, small);
    Spectrum spectrum = small(cv::Rect(0, 0, kept, kept)).clone();
    // Low frequencies dominate any photo. Levelling them lets detail tell similar scenes apart.
    for (int y = 0; y < kept; ++y) {
        for (int x = 0; x < kept; ++x) spectrum(y, x) *= std::sqrt(static_cast<float>(x + y));
    }
    const double length = cv::norm(spectrum);
    return length > 1e-3 ? spectrum * static_cast<float>(1 / length) : Spectrum::zeros();
}

/// Mirroring an image negates its odd frequencies along that axis.
Spectrum mirrored(Spectrum spectrum, bool across, bool down) {
    for (int y = 0; y < kept; ++y) {
        for (int x = 0; x < kept; ++x) {
            if ((across && x % 2 == 1) != (down && y % 2 == 1)) spectrum(y, x) *= -1;
        }
    }
    return spectrum;
}

/// The hash's signs in four interleaved bands. Copies agree in at least one band, so only photos that do are
/// compared. A value near zero could flip, and counts as positive.
std::array<std::uint32_t, 4> bands_of(const Spectrum& spectrum) {
    std::array<std::uint32_t, 4> bands{0, 1, 2, 3};
    for (int i = 0; i < hashed * hashed; ++i) {
        std::uint32_t& band = bands.at((i + i / hashed) % 4);
        band = band * 2 + (spectrum(i / hashed, i % hashed) > -0.005F ? 1 : 0);
    }
    return bands;
}

class Groups {
public:
    explicit Groups(std::size_t count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

    std::size_t root(std::size_t i) {
        while (parent_[i] != i) i = parent_[i] = parent_[parent_[i]];
        return i;
    }

    void join(std::size_t first, std::size_t second, std::string reason) {
        const std::size_t a = root(first);
        const std::size_t b = root(second);
        if (a == b) return;
        parent_[std::max(a, b)] = std::min(a, b);
        relations_.push_back({first, second, std::move(reason)});
    }

    [[nodiscard]] const std::vector<Relation>& relations() const { return relations_; }

private:
    std::vector<std::size_t> parent_;
    std::vector<Relation> relations_;
};

void join_by_name(const std::vector<Photo>& photos, Groups& groups) {
    std::unordered_map<std::string, std::size_t> first;
    const auto derived = [&](std::size_t i) { return source_of(photos[i].file) != photos[i].file.stem(); };
    for (std::size_t i = 0; i < photos.size(); ++i) {
        if (derived(i)) first.try_emplace(source_of(photos[i].file), i);
    }
    for (std::size_t i = 0; i < photos.size(); ++i) {
        const auto found = first.find(source_of(photos[i].file));
        if (found != first.end()) groups.join(found->second, i, "both come from " + found->first);
    }
}

void join_by_look(const std::vector<Spectrum>& spectra, Groups& groups) {
    constexpr float alike = 0.97F;
    constexpr std::size_t most_compared = 64;  // In each bucket, which keeps the search linear.
    std::unordered_map<std::uint32_t, std::vector<std::size_t>> buckets;
    for (std::size_t i = 0; i < spectra.size(); ++i) {
        for (int mirror = 0; mirror < 4; ++mirror) {
            const Spectrum view = mirrored(spectra[i], mirror % 2 == 1, mirror >= 2);
            for (const std::uint32_t band : bands_of(view)) {
                for (const std::size_t other :
                     buckets[band] | std::views::reverse | std::views::take(most_compared)) {
                    if (view.dot(spectra[other]) > alike) groups.join(other, i, "they look alike");
                }
            }
        }
        for (const std::uint32_t band : bands_of(spectra[i])) buckets[band].push_back(i);
    }
}

}  // namespace

std::string tile_name(const std::string& photo_stem, int x, int y) {
    return fmt::format("{}{}{}_{}", photo_stem, tile_mark, x, y);
}

std::string frame_name(const std::string& video_stem, long long frame) {
    return fmt::format("{}{}{:07}", video_stem, frame_mark, frame);
}

std::optional<long long> frame_number(const std::filesystem::path& photo) {
    const std::string stem = photo.stem().string();
    const std::size_t mark = stem.find(frame_mark);
    if (mark == std::string::npos) return std::nullopt;
    const std::optional<double> frame = to_number(stem.substr(mark + frame_mark.size(), 7));
    return frame ? std::optional(std::llround(*frame)) : std::nullopt;
}

Kinship find_related(const std::vector<Photo>& photos) {
    std::vector<Spectrum> spectra(photos.size());
    std::vector<std::string> errors(photos.size());
    for_each_index(photos.size(), [&](std::size_t i) {
        try {
            if (photos[i].readable)
                spectra[i] = spectrum_of(decode_image(read_file(photos[i].file), 128).pixels);
        } catch (const std::exception& error) {
            errors[i] = error.what();
        }
    });
    Groups groups(photos.size());
    join_by_name(photos, groups);
    join_by_look(spectra, groups);

    Kinship kinship{.relations = groups.relations()};
    for (std::size_t i = 0; i < photos.size(); ++i) {
        kinship.group.push_back(groups.root(i));
        if (!errors[i].empty()) kinship.broken.push_back({"broken_image", photos[i].file, errors[i]});
    }
    return kinship;
}

}  // namespace circledet
