#include "io/image.hpp"
#include "train_command.hpp"

namespace circledet {
namespace {

/// The set that tests/stored/v1 learned, from write_tiny_model(), with
/// --epochs 200 --size 128 --set augment.crop=96 'augment.scale=[0.7,1.4]' schedule.learning_rate=0.01
void write_stored_set() {
    write_disc_set("set", splits(200, 30), 128);
}

class StoredRun : public TrainCommand {
protected:
    void SetUp() override {
        TrainCommand::SetUp();
        fs::copy(stored("v1"), "v1");
    }
};

TEST_F(StoredRun, Detects) {
    write_image("a.png", draw_discs({128, 128}, {disc(40, 50, 15, red), disc(90, 80, 10, blue)}));
    const Json found = shell("circledet-detect --model v1/model.onnx a.png").lines().at(0)["detections"];
    std::map<std::string, Circle> circles;
    for (const Json& each : found) circles[each["class"]] = {each["x"], each["y"], each["radius"]};
    EXPECT_EQ(found.size(), 2U);
    EXPECT_THAT(circles["red"], near({40, 50, 15}, 2));
    EXPECT_THAT(circles["blue"], near({90, 80, 10}, 2));
}

TEST_F(StoredRun, FineTunesFromWhatItKnew) {
    write_disc_set("set", splits(8, 8), 128, 1000);
    const std::string gently = " --epochs 1 --set schedule.learning_rate=0.0002 --out ";
    EXPECT_GT(ap50(shell("circledet-train --data set --from v1/model.onnx" + gently + "tuned")), 90);
    EXPECT_LT(ap50(run(gently + "untrained")), 50);
    EXPECT_NE(read_model("tuned/model.onnx").weights, read_model("v1/model.onnx").weights);
}

TEST_F(StoredRun, ResumesWithTheRecipeThatItHad) {
    write_stored_set();
    const Outcome outcome = shell("circledet-train --data set --out v1 --resume --epochs 201");
    EXPECT_GT(ap50(outcome), 95);
    EXPECT_THAT(outcome.err, HasSubstr("from step 2600"));
    EXPECT_THAT(RunFolder("v1").read_checkpoint().state.log, SizeIs(201));

    // It had no class loss, which the defaults now have.
    Json expected = read_json(stored("v1/config.json"));
    expected["schedule"]["epochs"] = 201;
    expected["loss"]["class_weight"] = 0;
    Json config = read_json("v1/config.json");
    const Json resumed = config;
    config.merge_patch(expected);
    EXPECT_EQ(config, resumed);
}

TEST_F(StoredRun, ResumesWithItsConfigGivenAgainButNotWithALaterKey) {
    write_stored_set();
    const std::string line = "circledet-train --data set --out v1 --resume --config v1/config.json";
    EXPECT_THAT(shell(line + " --set loss.class_weight=1").err, HasSubstr("another config"));
    EXPECT_GT(ap50(shell(line)), 95);
}

}  // namespace
}  // namespace circledet
