#include "mpi_cluster.hpp"

#include <cstdlib>

#ifdef CIRCLEDET_WITH_MPI
#include <mpi.h>
#endif

namespace circledet::cli {
namespace {

/// Starting MPI takes time and opens sockets, so it waits for a launcher's mark.
bool launched() {
    return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMIX_RANK") != nullptr ||
           std::getenv("PMI_SIZE") != nullptr;
}

}  // namespace

#ifdef CIRCLEDET_WITH_MPI

Cluster join_cluster() {
    Cluster cluster;
    if (!launched()) return cluster;
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &cluster.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &cluster.size);
    cluster.average = [size = static_cast<float>(cluster.size)](std::span<float> values) {
        MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_FLOAT, MPI_SUM,
                      MPI_COMM_WORLD);
        for (float& value : values) value /= size;
    };
    return cluster;
}

void leave_cluster() {
    if (launched()) MPI_Finalize();
}

#else

Cluster join_cluster() {
    if (launched())
        throw Error("this build has no MPI; install Open MPI, and configure with -DCIRCLEDET_MPI=ON");
    return {};
}

void leave_cluster() {}

#endif

}  // namespace circledet::cli
