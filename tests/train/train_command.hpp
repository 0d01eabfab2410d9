#pragma once

#include <string>

#include <fmt/format.h>

#include "base/text.hpp"
#include "model/onnx_writer.hpp"
#include "model/safetensors.hpp"
#include "support.hpp"
#include "train/run/run_folder.hpp"
#include "zoo/architecture.hpp"
#include "zoo/builder.hpp"

namespace circledet {

/// Writes an untrained network that is just large enough for discs, and learns them in seconds.
inline void write_tiny_model(const fs::path& file) {
    NetworkBuilder net;
    std::vector<int> levels{net.conv_norm(NetworkBuilder::image, "stem", {.channels = 16, .stride = 2})};
    for (int i = 0; i < 3; ++i)
        levels.push_back(
            net.conv_norm(levels.back(), fmt::format("down{}", i), {.channels = 16, .stride = 2}));
    int x = net.conv_norm(levels[3], "middle", {.channels = 16});
    for (int i = 2; i > 0; --i)
        x = net.conv_norm(net.add(net.upsample(x), levels[i]), fmt::format("up{}", i), {.channels = 16});
    net.output(net.head(x, "head", 4));
    write_model({.info = {.classes = {"disc"}},
                 .network = net.network(),
                 .weights = initial_weights(net.network(), {}, 0)},
                file);
}

class TrainCommand : public InScratch {
protected:
    void SetUp() override {
        InScratch::SetUp();
        write_tiny_model("tiny.onnx");
    }

    static std::string command(const std::string& arguments) {
        return "circledet-train --data set --from tiny.onnx " + arguments;
    }
    static Outcome run(const std::string& arguments) { return shell(command(arguments)); }

    static double ap50(const Outcome& outcome) {
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return number(words_of(outcome.out, " ,").at(3), "AP50");
    }

    static Weights checkpoint_of(const fs::path& run) {
        return read_safetensors(run / "checkpoint.safetensors").tensors;
    }
};

}  // namespace circledet
