#include <csignal>

#include "circledet/train.hpp"
#include "io/image.hpp"
#include "train_command.hpp"

namespace circledet {
namespace {

/// The step of the run's checkpoint, which must open, as must its model.
std::int64_t saved_step() {
    EXPECT_EQ(error_of([] { Detector::load("run/model.onnx"); }), "");
    return RunFolder("run").read_checkpoint().state.step;
}

TEST_F(TrainCommand, AResumedRunEndsWithTheWeightsOfAnUnbrokenOne) {
    write_disc_set("set", std::vector<std::string>(20));
    TrainOptions options{.out = "whole", .from = "tiny.onnx", .epochs = 4, .resume = true, .threads = 2};
    EXPECT_TRUE(train(read_dataset("set"), options).finished);
    options.out = "broken";
    for (const int stop : {20, 27}) {
        options.on_step = [stop](const TrainProgress& progress) { return progress.step != stop; };
        EXPECT_FALSE(train(read_dataset("set"), options).finished);
        EXPECT_FALSE(checkpoint_of("broken") == checkpoint_of("whole"));
    }
    ASSERT_EQ(run("--resume --threads 2 --out broken").status, 0);
    EXPECT_TRUE(checkpoint_of("broken") == checkpoint_of("whole"));
    EXPECT_TRUE(read_file("broken/model.onnx") == read_file("whole/model.onnx"));
}

TEST_F(TrainCommand, NeverOverwritesAnEarlierRunOrResumesAnother) {
    write_disc_set("set", splits(4, 2));
    ASSERT_EQ(run("--epochs 1 --out run").status, 0);
    const std::string before = shell("md5sum run/*.*").out;
    EXPECT_THAT(run("--epochs 1 --out run").err, HasSubstr("--resume"));
    EXPECT_THAT(run("--resume --seed 5 --out run").err, HasSubstr("another config"));
    write_image("set/JPEGImages/p000.png", draw_discs({64, 64}, {}));
    EXPECT_THAT(run("--resume --out run").err, HasSubstr("other photos or labels"));
    EXPECT_EQ(shell("md5sum run/*.*").out, before);
}

TEST_F(TrainCommand, KeepsTheLastModelIfAskedToThoughAnEarlierOneWasBetter) {
    write_disc_set("set", splits(8, 2));
    for (const bool keep_last : {false, true}) {
        const RunFolder folder(fmt::format("{}", keep_last));
        ASSERT_EQ(run(fmt::format("--epochs 1 --set schedule.keep_last={0} --out {0}", keep_last)).status, 0);
        const std::string first = read_file(folder.model());
        Checkpoint checkpoint = folder.read_checkpoint();
        checkpoint.state.log.back().validation = Validation{.ap50 = 1, .ap = 1};
        folder.write_checkpoint(checkpoint);
        ASSERT_EQ(run(fmt::format("--epochs 2 --resume --out {}", keep_last)).status, 0);
        EXPECT_EQ(read_file(folder.model()) != first, keep_last);
    }
}

TEST_F(TrainCommand, DoesNotResumeWithOtherValidationLabels) {
    write_disc_set("set", splits(4, 2));
    Dataset set = read_dataset("set");
    const TrainOptions options{.out = "run", .from = "tiny.onnx", .epochs = 1, .resume = true};
    train(set, options);
    const auto error_after = [&](const std::function<void(Label&)>& change) {
        Dataset changed = set;
        change(std::ranges::find(changed.photos, "val", &Photo::split)->labels.at(0));
        return error_of([&] { train(changed, options); });
    };
    EXPECT_THAT(error_after([](Label& label) { label.circle.x += 3; }), HasSubstr("other validation"));
    EXPECT_THAT(error_after([](Label& label) { label.difficult = true; }), HasSubstr("other validation"));
    EXPECT_EQ(error_after([](Label&) {}), "");
}

TEST_F(TrainCommand, ValidatesAtEachTenthOfALargerBudget) {
    write_disc_set("set", splits(4, 2));
    ASSERT_EQ(run("--epochs 2 --out run").status, 0);
    ASSERT_EQ(run("--epochs 16 --resume --out run").status, 0);
    std::vector<int> validated;
    for (const EpochRecord& record : RunFolder("run").read_checkpoint().state.log) {
        if (record.validation) validated.push_back(record.epoch);
    }
    EXPECT_THAT(validated, ElementsAre(1, 2, 4, 5, 7, 8, 10, 12, 13, 15, 16));
}

TEST_F(TrainCommand, RefusesAFolderThatAnotherRunIsTrainingInto) {
    write_disc_set("set", splits(4, 2));
    Outcome second;
    TrainOptions options{.out = "run", .from = "tiny.onnx", .epochs = 1};
    options.on_step = [&](const TrainProgress& progress) {
        if (progress.step == 1) second = run("--resume --out run");
        return true;
    };
    EXPECT_TRUE(train(read_dataset("set"), options).finished);
    EXPECT_EQ(second.status, 1);
    EXPECT_THAT(second.err, HasSubstr("another run"));
    EXPECT_EQ(run("--resume --out run").status, 0);
}

TEST_F(TrainCommand, ARunThatDivergesAtOnceStopsAndLeavesNoModel) {
    write_disc_set("set", splits(8, 2));
    const Outcome outcome = run("--epochs 5 --set schedule.learning_rate=100000 --out run");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("diverged"), HasSubstr("No model")));
    EXPECT_FALSE(fs::exists("run/model.onnx"));
}

TEST_F(TrainCommand, ARunThatDivergesLaterKeepsItsLastGoodModel) {
    write_disc_set("set", splits(8, 2));
    ASSERT_EQ(run("--epochs 1 --out run").status, 0);
    const std::string good = read_file("run/model.onnx");
    const RunFolder folder("run");
    Checkpoint checkpoint = folder.read_checkpoint();
    checkpoint.config.schedule.learning_rate = 100000;
    folder.write_checkpoint(checkpoint);
    const Outcome outcome = run("--epochs 5 --resume --out run");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("diverged"), HasSubstr("last good model")));
    EXPECT_EQ(read_file("run/model.onnx"), good);
}

TEST_F(TrainCommand, CtrlCSavesTheStepThatItStopsAt) {
    write_disc_set("set", splits(8, 2));
    const Outcome stopped =
        shell("set -m; " + command("--out run --epochs 100") +
              " & until [ -e run/model.onnx ] || ! kill -0 $!; do sleep 0.02; done; kill -INT $!; wait $!");
    const std::int64_t step = saved_step();
    EXPECT_THAT(stopped.err, AllOf(HasSubstr("stopped and saved"), HasSubstr(fmt::format("{} steps", step))));
    EXPECT_LT(step, 1000);
}

TEST_F(TrainCommand, AFullDiskLosesNothing) {
    write_disc_set("set", splits(8, 2));
    ASSERT_EQ(run("--epochs 1 --out run").status, 0);
    // A limit on the size of files fails a write as a full disk does.
    const Outcome full = shell("ulimit -f 100; " + command("--out run --resume --epochs 2"));
    EXPECT_EQ(full.status, 1);
    EXPECT_THAT(full.err, HasSubstr("checkpoint.safetensors: cannot write"));
    EXPECT_EQ(saved_step(), 10);
}

TEST_F(TrainCommand, AKillInTheMiddleOfAWriteLosesNothing) {
    write_disc_set("set", splits(8, 2));
    ASSERT_EQ(run("--epochs 1 --out run").status, 0);
    // The run is frozen to see whether it is still writing, and only then killed.
    const std::string writing = "compgen -G 'run/.*.partial'";
    const Outcome killed =
        shell(fmt::format("{0} & while kill -0 $!; do {1} || continue; kill -STOP $!; sleep 0.1; {1} && "
                          "break; kill -CONT $!; done; "
                          "kill -KILL $!; wait $!",
                          command("--out run --resume --epochs 100"), writing));
    ASSERT_EQ(killed.status, 128 + SIGKILL);
    ASSERT_EQ(shell(writing).status, 0);
    const std::int64_t step = saved_step();
    EXPECT_GE(step, 10);
    EXPECT_EQ(run(fmt::format("--out run --resume --epochs {}", step / 10 + 1)).status, 0);
    EXPECT_EQ(saved_step(), step + 10);
}

}  // namespace
}  // namespace circledet
