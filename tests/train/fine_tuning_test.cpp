#include "circledet/train.hpp"
#include "train/adapt/plan.hpp"
#include "train_command.hpp"

namespace circledet {
namespace {

class FineTuning : public TrainCommand {
protected:
    static Outcome tune(const std::string& arguments) {
        return shell("circledet-train --data set --from $DISCS " + arguments);
    }
};

TEST_F(FineTuning, AFewPhotosAllTrainAndTheFiguresSayThatTheyDid) {
    write_disc_set("set", std::vector<std::string>(20), 128);
    const Outcome outcome = tune("--epochs 1 --out run");
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("20 photos to train on and 0 to"), HasSubstr("too hopeful")));
    EXPECT_THAT(outcome.out,
                AllOf(HasSubstr("train AP50"), HasSubstr(" before and "), Not(HasSubstr("val"))));
    EXPECT_THAT(
        read_file("run/training.html"),
        AllOf(HasSubstr("What it learns from"), HasSubstr("data:image/jpeg"), HasSubstr("too hopeful")));
}

TEST_F(FineTuning, MoreTimeGivesTheSameModel) {
    write_disc_set("set", std::vector<std::string>(2), 128);
    ASSERT_EQ(tune("--minutes 100 --out short").status, 0);
    ASSERT_EQ(tune("--minutes 10000 --out long").status, 0);
    EXPECT_TRUE(read_model("short/model.onnx").weights == read_model("long/model.onnx").weights);
    EXPECT_FALSE(read_model("short/model.onnx").weights == read_model(disc_model()).weights);
}

TEST_F(FineTuning, TheStartIsKeptIfTrainingOnlyHarmsIt) {
    write_disc_set("set", splits(8, 12), 128, 500);
    Dataset set = read_dataset("set");
    for (Photo& photo : set.photos) {
        for (Label& label : photo.labels) label.circle.radius *= photo.split == "train" ? 3 : 1;
    }
    const TrainSummary summary = train(set, {.out = "run",
                                             .settings = {"size=128", "schedule.learning_rate=0.03",
                                                          "schedule.start_share=0", "schedule.validations=1"},
                                             .from = disc_model(),
                                             .epochs = 5});
    EXPECT_TRUE(summary.kept_start);
    EXPECT_GT(summary.validation.ap50, 0.9);
    EXPECT_TRUE(read_model("run/model.onnx").weights.at("stem.conv.weight") ==
                read_model(disc_model()).weights.at("stem.conv.weight"));
}

TEST_F(FineTuning, TheSavedWeightsLiePartOfTheWayBackToTheStart) {
    write_disc_set("set", splits(8, 2), 128);
    ASSERT_EQ(tune("--epochs 1 --set schedule.start_share=0.25 schedule.keep_last=true --out run").status, 0);
    ASSERT_EQ(tune("--epochs 2 --resume --out run").status, 0);
    const std::string name = "stem.conv.weight";
    const float start = read_model(disc_model()).weights.at(name).values[0];
    const float learned = checkpoint_of("run").at("average/" + name).values[0];
    EXPECT_NE(start, learned);
    EXPECT_FLOAT_EQ(read_model("run/model.onnx").weights.at(name).values[0], 0.25F * start + 0.75F * learned);
}

TEST(Plan, IsGentlerForFewerPhotosAndABetterStartAndLeavesWhatTheUserSet) {
    const auto planned = [](const Evidence& evidence, const std::vector<std::string>& settings = {}) {
        ScheduleConfig schedule = with_settings(load_config("fine-tune"), settings).schedule;
        plan_schedule(schedule, evidence);
        return schedule;
    };
    const ScheduleConfig few = planned({.skill = 0.9, .photos = 20});
    for (const Evidence& harder :
         {Evidence{.skill = 0.9, .photos = 500}, Evidence{.skill = 0.1, .photos = 20},
          Evidence{.skill = 0.9, .photos = 20, .unexplained = 1}}) {
        EXPECT_GT(planned(harder).learning_rate, few.learning_rate);
        EXPECT_GT(planned(harder).most_steps, few.most_steps);
    }
    EXPECT_GT(few.start_share, 0);
    EXPECT_EQ(planned({.skill = 0.1, .photos = 20}).start_share, 0);
    EXPECT_EQ(planned({.skill = 0.9, .photos = 20}, {"schedule.learning_rate=0.5"}).learning_rate, 0.5);
}

}  // namespace
}  // namespace circledet
