#pragma once

#include <string>
#include <vector>

#include "model/onnx_graph.hpp"

namespace circledet {

/// OnnxGraph::operation for a transformer's layers. Tokens have the shape [1, count, channels].
std::string transformer_operation(OnnxGraph& graph, const Layer& layer,
                                  const std::vector<std::string>& inputs);

}  // namespace circledet
