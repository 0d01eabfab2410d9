#include <fmt/format.h>

#include "base/text.hpp"
#include "circledet/train.hpp"
#include "io/image.hpp"
#include "model/onnx_writer.hpp"
#include "model/safetensors.hpp"
#include "support.hpp"
#include "train/config/config.hpp"
#include "train/run/run_folder.hpp"
#include "zoo/architecture.hpp"
#include "zoo/builder.hpp"

namespace circledet {
namespace {

/// Writes an untrained network that is just large enough for discs, and learns them in seconds.
void write_tiny_model(const fs::path& file) {
    NetworkBuilder net;
    std::vector<int> levels{net.conv_norm(NetworkBuilder::image, "stem", {.channels = 16, .stride = 2})};
    for (int i = 0; i < 3; ++i)
        levels.push_back(
            net.conv_norm(levels.back(), fmt::format("down{}", i), {.channels = 16, .stride = 2}));
    int x = net.conv_norm(levels[3], "middle", {.channels = 16});
    for (int i = 2; i > 0; --i)
        x = net.conv_norm(net.add(net.upsample(x), levels[i]), fmt::format("up{}", i), {.channels = 16});
    net.output(net.head(x, "head", 4));
    write_model({.info = {.classes = {"disc"}},
                 .network = net.network(),
                 .weights = initial_weights(net.network(), {}, 0)},
                file);
}

class TrainCommand : public InScratch {
protected:
    void SetUp() override {
        InScratch::SetUp();
        write_tiny_model("tiny.onnx");
    }

    static std::string command(const std::string& arguments) {
        return "circledet-train --data set --from tiny.onnx " + arguments;
    }
    static Outcome run(const std::string& arguments) { return shell(command(arguments)); }

    static double ap50(const Outcome& outcome) {
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return number(words_of(outcome.out, " ,").at(3), "AP50");
    }

    static Weights checkpoint_of(const fs::path& run) {
        return read_safetensors(run / "checkpoint.safetensors").tensors;
    }

    /// Starts a long run, and goes on with the rest of the command once it has a model.
    static std::string once_it_has_a_model() {
        return "set -m; " + command("--out run --resume --epochs 40") +
               " & until [ -e run/model.onnx ] || ! kill -0 $!; do sleep 0.02; done; ";
    }
};

// This made tests/stored/v1. For a new format version, run it into a new folder, and keep the old one.
TEST_F(TrainCommand, DISABLED_WritesTheStoredRun) {
    write_disc_set("set", splits(200, 30), 128);
    ASSERT_EQ(run("--epochs 200 --size 128 --set augment.crop=96 'augment.scale=[0.7,1.4]' "
                  "schedule.learning_rate=0.01 --out run")
                  .status,
              0);
    for (const char* name : {"model.onnx", "checkpoint.safetensors", "config.json"})
        write_file(stored("v1") / name, read_file(fs::path("run") / name));
}

TEST_F(TrainCommand, AVersionOneRunStillOpensAndResumes) {
    const Checkpoint checkpoint = RunFolder(stored("v1")).read_checkpoint();
    EXPECT_THAT(checkpoint.state.log, SizeIs(200));
    EXPECT_EQ(load_config(stored("v1/config.json").string()).augment.crop, 96);
    write_disc_set("set", splits(200, 30), 128);
    fs::copy(stored("v1"), "run");
    const Outcome outcome = shell("circledet-train --data set --out run --resume --epochs 201");
    EXPECT_GT(ap50(outcome), 95);
    EXPECT_THAT(outcome.err, HasSubstr("from step 2600"));
}

TEST_F(TrainCommand, RedAndBlueAreTheSameClassesInTrainingTheCommandAndTheLibrary) {
    write_disc_set("set", splits(40, 8));
    EXPECT_GT(ap50(shell("circledet-train --data set --from scratch --epochs 15 --out run")), 80);
    const cv::Mat image = draw_discs({64, 64}, {disc(30, 30, 10, red)});
    write_image("red.png", image);
    EXPECT_EQ(
        shell("circledet-detect --model run/model.onnx red.png").lines().at(0)["detections"].at(0)["class"],
        "red");
    const Detector detector = Detector::load("run/model.onnx");
    EXPECT_EQ(detector.classes().at(detector.detect(image).at(0).class_id), "red");
    EXPECT_EQ(
        detector.classes().at(detector.detect(draw_discs({64, 64}, {disc(30, 30, 10, blue)})).at(0).class_id),
        "blue");
    EXPECT_THAT(words_of(read_file("run/log.csv"), "\n"), SizeIs(16));
    EXPECT_EQ(read_json("run/config.json")["size"], 64);
    EXPECT_THAT(read_file("run/training.html"), HasSubstr("<svg"));
    EXPECT_THAT(read_model("run/model.onnx").trained_on, SizeIs(40));
}

TEST_F(TrainCommand, StartsFromTheShippedModelUnlessAnotherNetworkIsAskedFor) {
    write_disc_set("set", splits(4, 2));
    EXPECT_THAT(shell("circledet-train --data set --epochs 1 --out a").err,
                HasSubstr("from the shipped model"));
    EXPECT_THAT(shell("circledet-train --data set --epochs 1 --config nano-cbam --out b").err,
                HasSubstr("from random weights"));
    EXPECT_THAT(run("--epochs 1 --config tomatodet --out c").err, HasSubstr("another network"));
}

TEST_F(TrainCommand, NanoTakesThePretrainedBackboneThatItIsGiven) {
    write_disc_set("set", splits(4, 2));
    const Weights given = initial_weights(build_network("mobilenetv4", false, {}), {}, 7);
    write_safetensors({.tensors = given}, "mobile.safetensors");
    write_safetensors({}, "other.safetensors");
    const auto train_from = [](const std::string& arguments) {
        return shell("circledet-train --data set --epochs 1 --out run --backbone " + arguments);
    };
    EXPECT_THAT(train_from("other.safetensors").err, HasSubstr("not timm's weights"));
    EXPECT_THAT(train_from("mobile.safetensors --config small").err, HasSubstr("another backbone"));
    ASSERT_EQ(train_from("mobile.safetensors --config nano").status, 0);
    EXPECT_EQ(load_config("run/config.json").network.backbone, "mobilenetv4");
    const std::string frozen = "blocks.0.0.conv.weight";
    EXPECT_EQ(checkpoint_of("run").at(frozen), given.at(frozen));
    EXPECT_EQ(train_from("mobile.safetensors --config nano --resume").status, 0);
}

TEST_F(TrainCommand, HasARecipeForAStoredModelAndOneForANewNetwork) {
    write_disc_set("set", splits(4, 2));
    for (const auto& [start, recipe] : {std::pair{"--from tiny.onnx", "fine-tune"},
                                        {"--from scratch", "nano"},
                                        {"--set network.head=box", "nano"}}) {
        fs::remove_all("run");
        const std::string line = "circledet-train --data set --seed 3 --out run ";
        ASSERT_EQ(shell(line + "--epochs 1 " + start).status, 0);
        EXPECT_EQ(load_config("run/config.json").augment.scale, load_config(recipe).augment.scale) << start;
        EXPECT_EQ(shell(line + "--resume").status, 0) << start;
    }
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

TEST_F(TrainCommand, SoonTellsNewClassesApartThatTheShippedModelTookForOne) {
    ASSERT_EQ(shell("circledet-data scenes --count 40 --width 192 --height 192 --out scenes").status, 0);
    // Never naming one of ripe and unripe scores under 50.
    EXPECT_GT(ap50(shell("circledet-train --data scenes --set augment.crop=96 --epochs 20 --out run")), 65);
}

TEST_F(TrainCommand, LearnsSetsOfAnySmallSize) {
    for (const int count : {1, 5, 16, 17}) {
        fs::remove_all("set");
        write_disc_set("set", std::vector<std::string>(count));
        EXPECT_GT(ap50(run(fmt::format("--epochs 20 --set schedule.learning_rate=0.02 --out run{}", count))),
                  80)
            << count;
    }
}

TEST_F(TrainCommand, GoesOnThroughASetThatIsMostlyBackgroundAndSaysSo) {
    write_disc_set("set", std::vector<std::string>(4));
    for (int i = 0; i < 36; ++i)
        write_image(fmt::format("set/JPEGImages/empty{}.png", i), draw_discs({64, 64}, {}, i));
    const Outcome outcome = run("--epochs 3 --set schedule.batch=2 --out run");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("36 photos without labels will count as background"));
    EXPECT_THAT(read_file("run/log.csv"), AllOf(Not(HasSubstr("nan")), Not(HasSubstr("inf"))));
    EXPECT_THAT(run("--epochs 1 --skip-unlabelled --out fewer").err, HasSubstr("3 photos to train on"));
}

TEST_F(TrainCommand, RefusesEmptyLabelsWithTheLikelyCause) {
    write_image("set/images/a.png", draw_discs({64, 64}, {}));
    write_file("set/labels/a.txt", "");
    write_file("set/data.yaml", "train: images\nnames: [tomato]\n");
    const Outcome outcome = run("--out run");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("ellipses in CVAT"));
    EXPECT_FALSE(fs::exists("run"));
}

TEST_F(TrainCommand, NamesABrokenPhotoAndTrainsOnTheRest) {
    write_disc_set("set", splits(4, 2));
    fs::resize_file("set/JPEGImages/p001.png", 300);
    const Outcome outcome = run("--epochs 1 --out run");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("p001.png: the image is cut short"));
    EXPECT_THAT(read_model("run/model.onnx").trained_on, SizeIs(3));
}

TEST_F(TrainCommand, ARunThatDivergesStopsAndKeepsItsLastGoodModel) {
    write_disc_set("set", splits(8, 2));
    const Outcome steep = run("--epochs 2 --set schedule.learning_rate=10 --out steep");
    EXPECT_THAT(steep.err, Not(HasSubstr("nan")));
    EXPECT_EQ(steep.status != 0, steep.err.find("diverged") != std::string::npos);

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

TEST_F(TrainCommand, CtrlCSavesAndAKillOrAFullDiskLosesNothing) {
    write_disc_set("set", splits(8, 2));
    const auto saved_step = [] {
        EXPECT_EQ(error_of([] { Detector::load("run/model.onnx"); }), "");
        return RunFolder("run").read_checkpoint().state.step;
    };
    const Outcome stopped = shell(once_it_has_a_model() + "kill -INT $!; wait $!");
    EXPECT_THAT(stopped.err, HasSubstr("stopped and saved"));
    const std::int64_t step = saved_step();
    EXPECT_THAT(stopped.err, HasSubstr(fmt::format("{} steps", step)));

    // A limit on the size of files fails a write as a full disk does.
    const Outcome full = shell("ulimit -f 100; " + command("--out run --resume"));
    EXPECT_EQ(full.status, 1);
    EXPECT_THAT(full.err, HasSubstr("checkpoint.safetensors: cannot write"));
    EXPECT_EQ(saved_step(), step);

    // Killed as soon as it is in the middle of writing a file.
    shell(command("--out run --resume") +
          " & until compgen -G 'run/.*.partial' || ! kill -0 $!; do :; done; kill -KILL $!; wait $!");
    EXPECT_GE(saved_step(), step);
}

TEST_F(TrainCommand, CudaWithoutAGpuIsAClearError) {
    if (shell("nvidia-smi").status == 0) GTEST_SKIP() << "this machine has a GPU";
    write_disc_set("set", splits(2, 1, 1));
    for (const std::string& line : {command("--out run"), std::string("circledet-detect set"),
                                    std::string("circledet-eval --data set --out r")}) {
        const Outcome outcome = shell(line + " --device cuda");
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.err, HasSubstr("CUDA was asked for"));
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
