#pragma once

#include "circledet/dataset.hpp"

namespace circledet {

/// Drops the classes that no object has. Names that differ only in letter case, or in how Unicode composes
/// them, become one class under the commonest spelling, which is reported as a problem of `set`.
void settle_classes(Dataset& dataset, const std::filesystem::path& set);

}  // namespace circledet
