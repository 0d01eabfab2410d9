#include "runtime/native/band.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/native/team.hpp"

namespace circledet::native {
namespace {

using Kind = Step::Kind;

/// Copies a run of pixels of one plane. A copy of known size is a single store.
void copy_run(std::uint8_t* to, const std::uint8_t* from, int lanes) {
    constexpr int narrowest = 4;
    for (int i = 0; i < lanes; i += narrowest)
        std::memcpy(to + i * pixel_run, from + i * pixel_run, std::size_t{narrowest} * pixel_run);
}

class Band {
public:
    Band(const Pass& pass, const Stage& stage, int band, int thread)
        : pass_(pass),
          stage_(stage),
          local_(pass.memory + pass.plan.shared_bytes + thread * pass.plan.local_bytes) {
        const int height = pass.plan.maps[stage.last].size.height;
        const auto rows = [&](int i) {
            return cv::Range(height * i / stage.bands, height * (i + 1) / stage.bands);
        };
        band_ = rows(band);
        const bool downward = Team::goes_forward(thread);
        const int next = downward ? band + 1 : band - 1;
        if (next >= 0 && next < stage.bands) wanted_ = distant_input(rows(next), downward);
    }

    void run(int index) {
        const Step& step = pass_.steps[index];
        const cv::Range needed = rows_for(pass_.steps, pass_.plan, stage_, index, band_);
        if (step.kind == Kind::copy_image) return copy_image(needed);
        const Kernels& kernels = pass_.kernels;
        Job job = job_for(index, needed & cv::Range(0, pass_.plan.maps[index].size.height));
        if (step.kind == Kind::convolve || step.kind == Kind::convolve_image)
            job.wanted = std::exchange(wanted_, {});
        if (step.kind == Kind::convolve_image) kernels.convolve_image(job);
        if (step.kind == Kind::convolve) kernels.convolve(job);
        if (step.kind == Kind::depthwise) kernels.depthwise(job);
        if (step.kind == Kind::max_pool) kernels.max_pool(job);
        if (pass_.plan.maps[index].border > 0) draw_border(index, needed);
    }

private:
    /// What of a band's input is likely to be far from this core: the image, or the rows that another thread
    /// wrote.
    [[nodiscard]] std::span<const std::uint8_t> distant_input(cv::Range band, bool downward) const {
        const Step& step = pass_.steps[stage_.first];
        const cv::Range rows = rows_for(pass_.steps, pass_.plan, stage_, stage_.first, band);
        if (step.kind == Kind::copy_image) {
            const cv::Mat& pixels = pass_.image.pixels;
            const cv::Range shown = rows & cv::Range(0, pixels.rows);
            if (shown.empty() || !pixels.isContinuous()) return {};
            return {pixels.ptr(shown.start), shown.size() * pixels.step[0]};
        }
        const Map& input = pass_.plan.maps[step.input];
        const int first = downward ? rows.end * step.stride : rows.start * step.stride - step.padding();
        const int count = downward ? step.kernel - step.stride - step.padding() : step.padding();
        if (count <= 0 || first < 0 || first + count > input.size.height) return {};
        return {rows_of(step.input, first, static_cast<int>(input.left)).data,
                static_cast<std::size_t>(count * input.row_pitch)};
    }

    /// A step's result from this row on, `left` bytes before its first pixel.
    template <class Byte = std::uint8_t>
    [[nodiscard]] Rows<Byte> rows_of(int index, int row, int left = 0) const {
        const Map& map = pass_.plan.maps[index];
        const int top =
            map.local ? rows_for(pass_.steps, pass_.plan, stage_, index, band_).start : -map.border;
        std::uint8_t* memory = map.local ? local_ : pass_.memory;
        return {memory + map.offset + (row - top) * map.row_pitch + map.left - left, map.row_pitch,
                map.plane_pitch};
    }

    [[nodiscard]] Job job_for(int index, cv::Range rows) const {
        const Step& step = pass_.steps[index];
        const Filter& filter = pass_.filters[index];
        const cv::Size size = pass_.plan.maps[index].size;
        const int pixel_bytes = step.kind == Kind::convolve_image ? 3 : pass_.kernels.lanes;
        Job job{.input = rows_of<const std::uint8_t>(step.input, rows.start * step.stride - step.padding(),
                                                     step.padding() * pixel_bytes),
                .rows = rows.size(),
                .width = size.width,
                .channels = step.channels,
                .kernel = step.kernel,
                .stride = step.stride,
                .groups = pass_.plan.groups[index],
                .weights = reinterpret_cast<const std::int8_t*>(filter.weights.data),
                .bias = filter.bias.data(),
                .shift = filter.shift.data(),
                .multiplier = filter.multiplier.data(),
                .residual_shift = step.residual_shift,
                .residual_phase = rows.start & step.residual_shift,
                .floor = filter.floor.data(),
                .residual_weight = filter.residual_weight.data(),
                .scale = filter.scale.data()};
        if (step.residual >= 0)
            job.residual = rows_of<const std::uint8_t>(step.residual, rows.start >> step.residual_shift);
        if (step.output < 0) {
            job.output = rows_of(index, rows.start);
        } else {
            job.floats = {pass_.outputs[step.output].values.data() + rows.start * size.width, size.width,
                          size.area()};
        }
        return job;
    }

    /// Kernels then test no edge. It also covers what they wrote past the end of a row.
    void draw_border(int index, cv::Range rows) const {
        const cv::Size size = pass_.plan.maps[index].size;
        const int lanes = pass_.kernels.lanes;
        const int run = pixel_run * lanes;
        const int planes = (pass_.steps[index].channels + lanes - 1) / lanes;
        const std::uint8_t* zeros = pass_.filters[index].border.data();
        const Rows<std::uint8_t> map = rows_of(index, rows.start);
        for (int row = rows.start; row < rows.end; ++row) {
            const int whole = row < 0 || row >= size.height ? size.width : 0;
            for (int plane = 0; plane < planes; ++plane) {
                std::uint8_t* first = map.data + (row - rows.start) * map.row_pitch + plane * map.plane_pitch;
                for (int x = -pixel_run; x < whole; x += pixel_run)
                    copy_run(first + x * lanes, zeros + plane * run, lanes);
                copy_run(first + size.width * lanes, zeros + plane * run, lanes);
            }
        }
    }

    void copy_image(cv::Range rows) const {
        const Map& map = pass_.plan.maps[0];
        const cv::Mat& pixels = pass_.image.pixels;
        std::uint8_t* to = rows_of(0, rows.start).data;
        for (int row = rows.start; row < rows.end; ++row, to += map.row_pitch) {
            const int bytes = row >= 0 && row < pixels.rows ? 3 * pixels.cols : 0;
            std::memset(to - map.left, pad_value, map.left);
            if (bytes > 0) std::memcpy(to, pixels.ptr(row), bytes);
            std::memset(to + bytes, pad_value, map.row_pitch - map.left - bytes);
        }
    }

    const Pass& pass_;
    const Stage& stage_;
    std::uint8_t* local_;
    cv::Range band_;
    std::span<const std::uint8_t> wanted_;  ///< By the band that this thread is likely to take next.
};

}  // namespace

void run_band(const Pass& pass, const Stage& stage, int band, int thread) {
    Band rows(pass, stage, band, thread);
    for (int index = stage.first; index <= stage.last; ++index) rows.run(index);
}

}  // namespace circledet::native
