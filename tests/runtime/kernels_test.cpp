// Needs nothing but the kernels, so that it can be built alone for another CPU: see docs/engine.md.

#include "runtime/native/kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include <gtest/gtest.h>

#include "base/random.hpp"

namespace circledet::native {

void PrintTo(const Kernels& kernels, std::ostream* out) {  // NOLINT(misc-use-internal-linkage)
    *out << kernels.name;
}

namespace {

int between(Random& random, int low, int high) {
    return low + static_cast<int>(random.index(high - low + 1));
}

int round_up(int value, int multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/// Bytes in planes of `lanes` channels, with no more room than a kernel may use.
struct Planes {
    int lanes;
    int width;
    int planes;
    std::vector<std::uint8_t> bytes;

    /// One in three is all 255, and one in three holds only the extremes.
    Planes(int lanes, int rows, int width, int channels, Random& random)
        : lanes(lanes),
          width(width),
          planes((channels + lanes - 1) / lanes),
          bytes(rows * planes * width * lanes) {
        const std::size_t kind = random.index(3);
        for (std::uint8_t& byte : bytes) {
            byte = kind == 1 ? 255 * random.index(2) : 255;
            if (kind == 2) byte = random.index(256);
        }
    }

    [[nodiscard]] int at(int y, int x, int c) const {
        return bytes.at(((y * planes + c / lanes) * width + x) * lanes + c % lanes);
    }

    template <class Byte>
    Rows<Byte> rows() {
        return {bytes.data(), planes * width * lanes, width * lanes};
    }
};

/// One channel's quads, with many of their 16-bit sums at the limit.
std::vector<int> random_weights(int quads, int quads_in_group, Random& random) {
    std::vector<int> weights(4 * quads);
    const bool one_sign = random.chance(0.3);
    for (int group = 0; group < quads; group += quads_in_group) {
        for (const int half : {0, 2}) {
            std::array<int, 2> left{most_weight_in_sum, most_weight_in_sum};
            const int members = 2 * quads_in_group;
            const int first = between(random, 0, members - 1);
            for (int i = 0; i < members; ++i) {
                const int negative = one_sign ? 0 : between(random, 0, 1);
                const int size = std::min(left.at(negative), between(random, 0, 127));
                left.at(negative) -= size;
                const int member = (first + i) % members;
                weights[4 * (group + member / 2) + half + member % 2] = negative == 1 ? -size : size;
            }
        }
    }
    return weights;
}

/// A random layer, and its results by plain arithmetic.
class Trial {
public:
    Trial(const Kernels& kernels, std::uint64_t seed)
        : random({seed}),
          job{.rows = between(random, 1, 5),
              .width = between(random, 1, 21),
              .channels = between(random, 1, 70)},
          kernels_(kernels),
          output_(kernels.lanes, job.rows, round_up(job.width, pixel_run), job.channels, random) {
        if (seed % 8 == 0) job.rows = job.width = 1;
        job.output = output_.rows<std::uint8_t>();
    }

    /// The pixels that the windows span, in whole runs.
    [[nodiscard]] int input_width() const {
        return (round_up(job.width, pixel_run) - 1) * job.stride + job.kernel;
    }
    [[nodiscard]] int input_rows() const { return (job.rows - 1) * job.stride + job.kernel; }

    /// Makes weights, of which those that `is_used` refuses are zero.
    template <class IsUsed>
    void make_weights(int quads, int quads_in_group, const IsUsed& is_used) {
        const int lanes = kernels_.lanes;
        const int channels = round_up(job.channels, lanes);
        packed_.resize(channels * quads * 4);
        for (int c = 0; c < channels; ++c) {
            std::vector<int>& own = weights_.emplace_back(random_weights(quads, quads_in_group, random));
            int total = 0;
            for (int i = 0; i < 4 * quads; ++i) {
                if (!is_used(i)) own[i] = 0;
                total += own[i];
                packed_[((c / lanes * quads + i / 4) * lanes + c % lanes) * 4 + i % 4] =
                    static_cast<std::int8_t>(own[i]);
            }
            bias_.push_back(between(random, -20000, 20000) - (random.chance(0.5) ? 128 * total : 0));
            offset_bias_.push_back(bias_.back() + kernels_.input_offset * total);
            // Many results are in range, and some overflow 16 bits.
            shift_.push_back(between(random, 0, 4));
            multiplier_.push_back(random.chance(0.1) ? 32767 : between(random, 64, 512));
        }
        job.weights = packed_.data();
        job.bias = offset_bias_.data();
        job.shift = shift_.data();
        job.multiplier = multiplier_.data();
    }

    /// `input(i)` is what the channel's i-th weight multiplies.
    template <class Input>
    [[nodiscard]] int sum(int c, const Input& input) const {
        int total = bias_[c];
        for (std::size_t i = 0; i < weights_[c].size(); ++i)
            total += weights_[c][i] == 0 ? 0 : weights_[c][i] * input(static_cast<int>(i));
        return total;
    }

    [[nodiscard]] double result(int c, int sum) const {
        if (job.floats.data != nullptr) return static_cast<float>(sum) * job.scale[c];
        if (shift_.empty()) return sum;
        const double shifted = std::clamp(std::floor(sum / std::exp2(shift_[c])), -32768.0, 32767.0);
        return std::clamp(std::floor(shifted * multiplier_[c] / 32768 + 0.5), 0.0, 255.0);
    }

    /// `value(y, x, c)` is the sum, or the byte if there are no weights.
    template <class Value>
    void expect(const Value& value) const {
        for (int i = 0; i < job.rows * job.width * job.channels; ++i) {
            const int c = i % job.channels;
            const int x = i / job.channels % job.width;
            const int y = i / job.channels / job.width;
            const bool floats = job.floats.data != nullptr;
            ASSERT_EQ(floats ? job.floats.data[(c * job.rows + y) * job.width + x] : output_.at(y, x, c),
                      result(c, value(y, x, c)))
                << "row " << y << ", pixel " << x << ", channel " << c << "; kernel " << job.kernel
                << ", stride " << job.stride;
        }
    }

    Random random;
    Job job;

private:
    Kernels kernels_;
    Planes output_;
    std::vector<std::vector<int>> weights_;
    std::vector<std::int8_t> packed_;
    std::vector<std::int32_t> bias_;
    std::vector<std::int32_t> offset_bias_;
    std::vector<std::int32_t> shift_;
    std::vector<std::int32_t> multiplier_;
};

/// A trial of a dense convolution over a map.
struct DenseTrial : Trial {
    int inputs;
    Planes input;
    std::vector<std::ptrdiff_t> groups;

    DenseTrial(const Kernels& kernels, std::uint64_t seed, int most_stride)
        : Trial(kernels, seed), inputs(channel_group * between(random, 1, 3)), input(1, 0, 0, 0, random) {
        job.kernel = random.chance(0.5) ? 1 : 3;
        job.stride = between(random, 1, most_stride);
        input = Planes(kernels.lanes, input_rows(), input_width(), inputs, random);
        job.input = input.rows<const std::uint8_t>();
        for (int i = 0; i < job.kernel * job.kernel * inputs; i += channel_group) {
            groups.push_back(i / inputs / job.kernel * job.input.row_pitch +
                             i / inputs % job.kernel * kernels.lanes +
                             i % inputs / kernels.lanes * job.input.plane_pitch);
        }
        job.groups = groups;
        make_weights(job.kernel * job.kernel * inputs / 4, quads_in_map_group, [](int) { return true; });
    }

    [[nodiscard]] int plain(int y, int x, int c) const {
        return sum(c, [&](int i) {
            return input.at(y * job.stride + i / inputs / job.kernel,
                            x * job.stride + i / inputs % job.kernel, i % inputs);
        });
    }
};

class EachKernelSet : public ::testing::TestWithParam<Kernels> {
protected:
    template <class Test>
    static void for_each_seed(const Test& test) {
        for (std::uint64_t seed = 0; seed < 32 && !HasFailure(); ++seed) {
            SCOPED_TRACE(seed);
            test(seed);
        }
    }
};

TEST_P(EachKernelSet, ConvolvesAsPlainLoopsDo) {
    for_each_seed([](std::uint64_t seed) {
        const DenseTrial trial(GetParam(), seed, 2);
        GetParam().convolve(trial.job);
        trial.expect([&](int y, int x, int c) { return trial.plain(y, x, c); });
    });
}

TEST_P(EachKernelSet, WritesFloatsWithAPlaneForEachChannel) {
    for_each_seed([](std::uint64_t seed) {
        DenseTrial trial(GetParam(), seed, 1);
        Job& job = trial.job;
        std::vector<float> floats(job.channels * job.rows * job.width);
        std::vector<float> scale(round_up(job.channels, channel_group));
        std::ranges::generate(scale, [&] { return trial.random.uniform(); });
        job.scale = scale.data();
        job.floats = {floats.data(), job.width, job.rows * job.width};
        GetParam().convolve(job);
        trial.expect([&](int y, int x, int c) { return trial.plain(y, x, c); });
    });
}

TEST_P(EachKernelSet, AddsAResidualOfTheSameSizeOrHalf) {
    for_each_seed([](std::uint64_t seed) {
        DenseTrial trial(GetParam(), seed, 1);
        Job& job = trial.job;
        Random& random = trial.random;
        const int shift = job.residual_shift = between(random, 0, 1);
        job.residual_phase = between(random, 0, shift);
        Planes residual(GetParam().lanes, job.rows, round_up(job.width, pixel_run) >> shift, job.channels,
                        random);
        std::vector<std::int32_t> weight(round_up(job.channels, channel_group));
        std::vector<std::int32_t> floor(weight.size());
        std::ranges::generate(weight, [&] { return between(random, 0, 300); });
        std::ranges::generate(floor, [&] { return between(random, -100000, 0); });
        job.residual = residual.rows<const std::uint8_t>();
        job.residual_weight = weight.data();
        job.floor = floor.data();
        GetParam().convolve(job);
        trial.expect([&](int y, int x, int c) {
            return std::max(trial.plain(y, x, c), floor[c]) +
                   weight[c] * residual.at((y + job.residual_phase) >> shift, x >> shift, c);
        });
    });
}

TEST_P(EachKernelSet, ConvolvesAnImageAsPlainLoopsDo) {
    for_each_seed([](std::uint64_t seed) {
        Trial trial(GetParam(), seed);
        Job& job = trial.job;
        job.kernel = 2 * between(trial.random, 0, 3) + 1;
        job.stride = 2;
        constexpr int group_bytes = 4 * quads_in_image_group;
        const int row = round_up(3 * job.kernel, group_bytes);
        Planes image(1, trial.input_rows(), 3 * (trial.input_width() - job.kernel) + row, 1, trial.random);
        job.input = image.rows<const std::uint8_t>();
        std::vector<std::ptrdiff_t> groups;
        for (int i = 0; i < job.kernel * row; i += group_bytes)
            groups.push_back(i / row * image.width + i % row);
        job.groups = groups;
        trial.make_weights(job.kernel * row / 4, quads_in_image_group,
                           [&](int i) { return i % row < 3 * job.kernel; });
        GetParam().convolve_image(job);
        trial.expect([&](int y, int x, int c) {
            return trial.sum(c, [&](int i) { return image.at(2 * y + i / row, 6 * x + i % row, 0); });
        });
    });
}

TEST_P(EachKernelSet, ConvolvesEachChannelAloneAsPlainLoopsDo) {
    for_each_seed([](std::uint64_t seed) {
        Trial trial(GetParam(), seed);
        Job& job = trial.job;
        const int side = job.kernel = trial.random.chance(0.5) ? 3 : 5;
        job.stride = between(trial.random, 1, 2);
        Planes input(GetParam().lanes, trial.input_rows(), trial.input_width(), job.channels, trial.random);
        job.input = input.rows<const std::uint8_t>();
        // A quad is of one column, from its lowest row upward.
        const auto row_of = [&](int i) { return (i / 4 < side ? std::min(side, 4) - 1 : 4) - i % 4; };
        trial.make_weights(side == 3 ? 3 : 10, quads_in_depthwise_group,
                           [&](int i) { return row_of(i) >= (i / 4 < side ? 0 : 4); });
        GetParam().depthwise(job);
        trial.expect([&](int y, int x, int c) {
            return trial.sum(c, [&](int i) {
                return input.at(y * job.stride + row_of(i), x * job.stride + i / 4 % side, c);
            });
        });
    });
}

TEST_P(EachKernelSet, PoolsAsPlainLoopsDo) {
    for_each_seed([](std::uint64_t seed) {
        Trial trial(GetParam(), seed);
        Job& job = trial.job;
        job.kernel = between(trial.random, 2, 3);
        job.stride = between(trial.random, 1, 2);
        Planes input(GetParam().lanes, trial.input_rows(), trial.input_width(), job.channels, trial.random);
        job.input = input.rows<const std::uint8_t>();
        GetParam().max_pool(job);
        trial.expect([&](int y, int x, int c) {
            int most = 0;
            for (int i = 0; i < job.kernel * job.kernel; ++i)
                most = std::max(
                    most, input.at(y * job.stride + i / job.kernel, x * job.stride + i % job.kernel, c));
            return most;
        });
    });
}

INSTANTIATE_TEST_SUITE_P(ThisCpu, EachKernelSet, ::testing::ValuesIn(supported_kernels()),
                         [](const auto& set) {
                             std::string name(set.param.name);
                             std::ranges::replace(name, '-', '_');
                             return name;
                         });

}  // namespace
}  // namespace circledet::native
