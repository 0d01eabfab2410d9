#include "train/run/store_ranges.hpp"

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/spread.hpp"
#include "export/calibrate.hpp"
#include "runtime/native/native.hpp"
#include "train/run/validate.hpp"

namespace circledet {

std::string store_ranges(const RunFolder& folder, const PhotoStore& train, const PhotoStore& val,
                         int threads) {
    const std::string file = read_model_file(folder.model());
    const Model model = from_onnx(file);
    if (const std::string obstacle = native_obstacle(model); !obstacle.empty())
        return "the model will run in float: the native engine cannot run it, since " + obstacle;

    const std::vector<std::size_t> chosen = spread_indices(train.size(), most_calibration_photos);
    const Images spread{chosen.size(), [&](std::size_t i) { return train.image(chosen[i]); }};
    const std::string calibrated = with_ranges(file, calibrate(model, spread, threads));
    write_file(folder.candidate(), calibrated);
    const std::vector<int> sizes = sizes_to_compare(model.info.working_size);
    const auto ap50 = [&](Engine engine) {
        double sum = 0;
        for (const int size : sizes)
            sum += validate(folder.candidate(), val.size() > 0 ? val : train, {engine, size}).ap50;
        return sum / static_cast<double>(sizes.size());
    };
    const double in_float = ap50(Engine::onnxruntime);
    const double in_int8 = ap50(Engine::native);
    fs::remove(folder.candidate());

    const bool safe = in_float - in_int8 < most_ap50_lost;
    if (safe) write_file(folder.model(), calibrated, Durability::synced);
    return fmt::format("the model will run in {}: over five sizes, int8 changes its score by {:+.1f} points",
                       safe ? "int8" : "float", 100 * (in_int8 - in_float));
}

}  // namespace circledet
