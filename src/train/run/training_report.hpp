#pragma once

#include <filesystem>
#include <vector>

#include "circledet/train.hpp"

namespace circledet {

/// Writes training.html, with the loss and validation curves, and its plots.
void write_training_report(const std::vector<EpochRecord>& log, const std::filesystem::path& folder);

}  // namespace circledet
