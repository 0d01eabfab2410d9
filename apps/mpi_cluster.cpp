#include "mpi_cluster.hpp"

#include <cstdlib>
#include <string>

#include <fmt/format.h>

#ifdef CIRCLEDET_WITH_MPI
#include <mpi.h>
#endif

namespace circledet::cli {
namespace {

/// Processes that were started together but cannot reach each other would each train alone, into one folder.
/// The marks are those of Open MPI, MPICH and Intel MPI, MVAPICH, Slurm's srun, and torchrun.
void refuse_to_be_one_of_several(const std::string& cause) {
    for (const std::string mark :
         {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "WORLD_SIZE",
          "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
        const char* value = std::getenv(mark.c_str());
        const bool counts = mark.ends_with("SIZE") || mark.ends_with("TASKS");
        if (value == nullptr || std::strtol(value, nullptr, 10) <= (counts ? 1 : 0)) continue;
        throw Error(fmt::format("this process is one of several ({} is {}), but {}", mark, value, cause));
    }
}

#ifdef CIRCLEDET_WITH_MPI
/// Starting MPI takes time and opens sockets, so it waits for the mark of a launcher that MPI may know.
bool launched() {
    return std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr || std::getenv("PMIX_RANK") != nullptr ||
           std::getenv("PMI_SIZE") != nullptr;
}
#endif

}  // namespace

#ifdef CIRCLEDET_WITH_MPI

Cluster join_cluster() {
    Cluster cluster;
    if (launched()) {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &cluster.rank);
        MPI_Comm_size(MPI_COMM_WORLD, &cluster.size);
    }
    if (cluster.size == 1) {
        refuse_to_be_one_of_several(
            "MPI does not know its launcher; start it with the mpirun of the MPI that it was built with");
        return cluster;
    }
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
    refuse_to_be_one_of_several(
        "this build has no MPI; install Open MPI, and configure with -DCIRCLEDET_MPI=ON");
    return {};
}

void leave_cluster() {}

#endif

}  // namespace circledet::cli
