#include "train_command.hpp"

namespace circledet {
namespace {

/// An epoch is then ten small steps.
constexpr const char* briefly =
    " --data set --size 64 --threads 1 --set schedule.batch=2 schedule.validations=1";

using AnchorNetworks = InScratch;

TEST_F(AnchorNetworks, TrainResumeDetectAndQuantiseThroughTheCommands) {
    write_disc_set("set", splits(4, 2), 64);
    for (const std::string name : {"ssd-mobilenet-v2", "ssd-inception-v2", "yolov4-tiny"}) {
        SCOPED_TRACE(name);
        const std::string train = fmt::format("circledet-train --config {0} --out {0} {1}", name, briefly);
        const Outcome first = shell(train + " --epochs 1");
        ASSERT_EQ(first.status, 0) << first.err;
        EXPECT_THAT(first.err, HasSubstr("from random weights"));
        const Outcome second = shell(train + " --epochs 2 --resume");
        ASSERT_EQ(second.status, 0) << second.err;
        EXPECT_THAT(second.err, HasSubstr("from step 10 of its checkpoint"));

        const Outcome int8 = shell(
            fmt::format("circledet-export --model {0}/model.onnx --int8 --data set --out {0}.onnx", name));
        ASSERT_EQ(int8.status, 0) << int8.err;
        for (const std::string& model : {name + "/model.onnx", name + ".onnx"}) {
            const Outcome found = shell("circledet-detect set --threshold 0 --size 100 --model " + model);
            ASSERT_EQ(found.status, 0) << found.err;
            EXPECT_THAT(found.lines().at(0).at("detections").at(0).at("box"), SizeIs(4));
        }
    }
}

}  // namespace
}  // namespace circledet
