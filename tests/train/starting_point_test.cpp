#include "train_command.hpp"

namespace circledet {
namespace {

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

TEST_F(TrainCommand, SoonTellsNewClassesApartThatTheShippedModelTookForOne) {
    ASSERT_EQ(shell("circledet-data scenes --count 40 --width 192 --height 192 --out scenes").status, 0);
    // Never naming one of ripe and unripe scores under 50.
    EXPECT_GT(ap50(shell("circledet-train --data scenes --set augment.crop=96 --epochs 20 --out run")), 65);
}

}  // namespace
}  // namespace circledet
