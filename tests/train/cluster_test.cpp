#include "train_command.hpp"

namespace circledet {
namespace {

TEST_F(TrainCommand, OneOfSeveralProcessesThatMpiDoesNotJoinRefusesToTrainAlone) {
    write_disc_set("set", splits(2, 1));
    for (const std::string mark : {"SLURM_STEP_NUM_TASKS=2", "WORLD_SIZE=4", "PMI_RANK=1"}) {
        const Outcome outcome = shell(mark + " " + command("--epochs 1 --out run"));
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.err, HasSubstr("one of several"));
        EXPECT_FALSE(fs::exists("run"));
    }
}

#ifdef CIRCLEDET_MPIEXEC

/// Two ranks that talk through shared memory.
constexpr const char* two_ranks =
    "timeout 100 '" CIRCLEDET_MPIEXEC
    "' --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,sm -n 2 ";

TEST_F(TrainCommand, TwoRanksAverageTheGradientThatOneProcessGetsFromBothBatches) {
    const Outcome outcome = shell(two_ranks + std::string("'" CIRCLEDET_GRADIENT_OVER_MPI "'"));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.out, "equal\nequal\n");
}

TEST_F(TrainCommand, TwoRanksStopWhenOneDiesAndResumeToIdenticalWeights) {
    write_disc_set("set", splits(8, 2));
    const std::string line = command("--threads 1 --epochs 20 --resume --out run");
    const Outcome killed = shell(fmt::format(
        "{}bash -c 'echo $$ > rank$OMPI_COMM_WORLD_RANK; exec {}' & "
        "until [ -e run/model.onnx ] || ! kill -0 $!; do sleep 0.02; done; kill -KILL $(cat rank1); wait $!",
        two_ranks, line));
    EXPECT_THAT(killed.status, AllOf(::testing::Ne(0), ::testing::Ne(124)));
    EXPECT_LT(RunFolder("run").read_checkpoint().state.step, 200);

    const Outcome outcome = shell(two_ranks + line);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const auto weights_of = [&](const std::string& rank) {
        const std::string mark = "rank " + rank + " ends with weights ";
        return outcome.err.substr(outcome.err.find(mark) + mark.size(), 16);
    };
    EXPECT_THAT(weights_of("0"), AllOf(::testing::MatchesRegex("[0-9a-f]{16}"), weights_of("1")));
    EXPECT_EQ(RunFolder("run").read_checkpoint().state.step, 200);
}

#endif

}  // namespace
}  // namespace circledet
