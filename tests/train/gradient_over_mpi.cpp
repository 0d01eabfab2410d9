// Run by mpirun. Each rank prints whether the averaged gradient is the mean of the ranks' own, which it also
// works out alone.

#include <algorithm>
#include <cmath>
#include <iostream>

#include "mpi_cluster.hpp"
#include "torch/examples.hpp"
#include "train/torch/learner.hpp"

int main() {
    using namespace circledet;
    const Cluster cluster = cli::join_cluster();
    const Network network = example_network();
    const auto gradient = [&](int rank, bool averaged) {
        Learner learner(network, example_weights(network), {.threads = 1});
        learner.compute_gradient(example_batch(rank), DenseHead{}, example_loss);
        if (averaged) learner.average_across(cluster.average);
        return learner.gradient();
    };
    const Weights first = gradient(0, false);
    const Weights second = gradient(1, false);
    bool equal = cluster.size == 2 && first != second;
    for (const auto& [name, tensor] : gradient(cluster.rank, true)) {
        for (std::size_t i = 0; i < tensor.values.size(); ++i) {
            equal = equal && tensor.values[i] == (first.at(name).values[i] + second.at(name).values[i]) / 2;
        }
    }
    std::cout << (equal ? "equal\n" : "different\n") << std::flush;
    cli::leave_cluster();
}
