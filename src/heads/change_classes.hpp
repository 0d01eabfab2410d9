#pragma once

#include <string>
#include <vector>

#include "model/model.hpp"

namespace circledet {

/// Gives the heads other classes. A class that the model knows keeps its weights; a new one starts as the
/// mean of the old ones.
void change_classes(Model& model, const std::vector<std::string>& classes);

}  // namespace circledet
