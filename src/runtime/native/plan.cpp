#include "runtime/native/plan.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/native/filters.hpp"

namespace circledet::native {
namespace {

using Kind = Step::Kind;

constexpr std::ptrdiff_t cache_line = 64;
/// What a band's maps may take of a core's second cache, beside the weights.
constexpr std::ptrdiff_t band_bytes = 384 << 10;
/// A map this large would leave that cache, which costs more than computing the rows between bands twice.
constexpr std::ptrdiff_t large_map_bytes = 1 << 20;
/// With more than one, a thread that is ahead can take work from one that is behind.
constexpr int bands_for_thread = 2;

std::ptrdiff_t round_up(std::ptrdiff_t value, std::ptrdiff_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/// Who reads a step's result.
struct Readers {
    int count = 0;
    int last = 0;
    int border = 0;
    int stride = 1;
};

std::vector<Readers> readers_of(std::span<const Step> steps) {
    std::vector<Readers> all(steps.size());
    for (int i = 0; std::cmp_less(i, steps.size()); ++i) {
        const Step& step = steps[i];
        all[i].last = i;
        if (step.residual >= 0) {
            ++all[step.residual].count;
            all[step.residual].last = i;
        }
        if (step.input < 0) continue;
        Readers& readers = all[step.input];
        readers = {readers.count + 1, i, std::max(readers.border, step.padding()),
                   std::max(readers.stride, step.stride)};
    }
    return all;
}

Map map_of(const Step& step, const Readers& readers, cv::Size image, int lanes) {
    Map map{.size = (image + cv::Size(step.scale - 1, step.scale - 1)) / step.scale,
            .border = readers.border};
    if (step.output >= 0) return map;
    const std::ptrdiff_t width = round_up(map.size.width, pixel_run * readers.stride);
    if (step.kind == Kind::copy_image) {
        // The second line's room is for the quads that reach past a window.
        map.left = cache_line;
        map.plane_pitch = map.row_pitch = round_up(3 * width, cache_line) + 2 * cache_line;
        return map;
    }
    map.left = map.border > 0 ? pixel_run * lanes : 0;
    map.plane_pitch = width * lanes + 2 * map.left;
    map.row_pitch = round_up(map.plane_pitch * (padded_channels(step.channels) / lanes), cache_line);
    return map;
}

std::vector<std::ptrdiff_t> groups_of(const Step& step, const Step& input, const Map& from, int lanes) {
    std::vector<std::ptrdiff_t> groups;
    for (int y = 0; y < step.kernel && step.kind == Kind::convolve_image; ++y) {
        for (int group = 0; group < image_groups_in_row(step.kernel); ++group)
            groups.push_back(y * from.row_pitch + 4 * quads_in_image_group * group);
    }
    for (int tap = 0; tap < step.kernel * step.kernel && step.kind == Kind::convolve; ++tap) {
        const std::ptrdiff_t pixel = tap / step.kernel * from.row_pitch + tap % step.kernel * lanes;
        for (int c = 0; c < input.channels; c += channel_group)
            groups.push_back(pixel + c / lanes * from.plane_pitch);
    }
    return groups;
}

/// Whether the step after a stage can be part of it.
bool continues(std::span<const Step> steps, std::span<const Readers> readers, const Plan& plan,
               const Stage& stage) {
    const Step& next = steps[stage.last + 1];
    // A residual from within the stage must be of the rows that this band has just written.
    if (next.residual >= stage.first && (!next.pointwise() || next.residual_shift != 0)) return false;
    if (next.input != stage.last) return false;
    if (next.pointwise() || next.kind == Kind::convolve_image) return true;
    // Bands then overlap in all the steps before, whose results must therefore be local.
    const Map& map = plan.maps[stage.last];
    return next.kernel <= 3 && map.size.height * map.row_pitch >= large_map_bytes &&
           std::ranges::all_of(readers.subspan(stage.first, stage.last + 1 - stage.first),
                               [](const Readers& each) { return each.count == 1; });
}

void cut_into_bands(std::span<const Step> steps, const Plan& plan, Stage& stage, int threads) {
    std::ptrdiff_t bytes = 0;
    for (int i = stage.first; i <= stage.last; ++i)
        bytes += plan.maps[i].size.height * plan.maps[i].row_pitch;
    if (const int input = steps[stage.first].input; input >= 0)
        bytes += plan.maps[input].size.height * plan.maps[input].row_pitch;
    const int rows = plan.maps[stage.last].size.height;
    // Thinner bands would spend too much on the rows that they share.
    constexpr int fewest_rows = 4;
    const std::ptrdiff_t for_cache = std::min<std::ptrdiff_t>(bytes / band_bytes + 1, rows / fewest_rows);
    const std::ptrdiff_t for_threads = threads > 1 ? bands_for_thread * threads : 1;
    stage.bands =
        static_cast<int>(std::min<std::ptrdiff_t>(round_up(std::max(for_cache, for_threads), threads), rows));
}

/// A map takes over only the memory of one of the same size, so that each part of it stays with one core.
void place_maps(std::span<const Step> steps, std::span<const Readers> readers, Plan& plan) {
    std::multimap<std::ptrdiff_t, int> holders;
    for (const Stage& stage : plan.stages) {
        const int band = (plan.maps[stage.last].size.height + stage.bands - 1) / stage.bands;
        std::ptrdiff_t local_bytes = 0;
        for (int i = stage.first; i <= stage.last; ++i) {
            Map& map = plan.maps[i];
            if (map.local) {
                map.offset = local_bytes;
                local_bytes += rows_for(steps, plan, stage, i, {0, band}).size() * map.row_pitch;
                continue;
            }
            const std::ptrdiff_t bytes = (map.size.height + 2 * map.border) * map.row_pitch;
            const auto [first, end] = holders.equal_range(bytes);
            const auto idle = std::find_if(
                first, end, [&](const auto& held) { return readers[held.second].last < stage.first; });
            if (idle == end) {
                map.offset = std::exchange(plan.shared_bytes, plan.shared_bytes + bytes);
                holders.emplace(bytes, i);
            } else {
                map.offset = plan.maps[std::exchange(idle->second, i)].offset;
            }
        }
        plan.local_bytes = std::max(plan.local_bytes, local_bytes);
    }
}

}  // namespace

cv::Range rows_for(std::span<const Step> steps, const Plan& plan, const Stage& stage, int index,
                   cv::Range band) {
    for (int i = stage.last; i > index; --i) {
        const Step& step = steps[i];
        band = {band.start * step.stride - step.padding(),
                (band.end - 1) * step.stride - step.padding() + step.kernel};
    }
    const Map& map = plan.maps[index];
    if (map.local) return band;
    return {band.start == 0 ? -map.border : band.start,
            band.end == map.size.height ? band.end + map.border : band.end};
}

Plan plan_for(std::span<const Step> steps, cv::Size size, int lanes, int threads) {
    const std::vector<Readers> readers = readers_of(steps);
    Plan plan{.size = size};
    for (int i = 0; std::cmp_less(i, steps.size()); ++i) {
        const Step& step = steps[i];
        plan.maps.push_back(map_of(step, readers[i], size, lanes));
        plan.groups.push_back(i == 0 ? std::vector<std::ptrdiff_t>{}
                                     : groups_of(step, steps[step.input], plan.maps[step.input], lanes));
        if (i > 0 && continues(steps, readers, plan, plan.stages.back())) {
            plan.stages.back().last = i;
        } else {
            plan.stages.push_back({.first = i, .last = i});
        }
    }
    for (Stage& stage : plan.stages) {
        for (int i = stage.first; i <= stage.last; ++i) plan.maps[i].local = readers[i].last <= stage.last;
        cut_into_bands(steps, plan, stage, threads);
    }
    place_maps(steps, readers, plan);
    return plan;
}

}  // namespace circledet::native
