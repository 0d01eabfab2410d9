#pragma once

#include "circledet/train.hpp"

namespace circledet::cli {

/// The processes that mpirun started, or this one alone.
Cluster join_cluster();

/// Call after a run that ended well. A process that exits without it makes mpirun stop all the others.
void leave_cluster();

}  // namespace circledet::cli
