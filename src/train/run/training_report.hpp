#pragma once

#include <filesystem>
#include <vector>

#include "report/page.hpp"
#include "train/run/run_folder.hpp"
#include "train/samples/photo_store.hpp"

namespace circledet {

/// The run's first crops, with what they teach drawn on them.
std::vector<Picture> draw_crops(const PhotoStore& photos, const Config& config, const ModelInfo& info);

/// Writes training.html and its plots.
void write_training_report(const RunState& state, const std::vector<Picture>& crops,
                           const std::filesystem::path& folder);

}  // namespace circledet
