#include "train/config/config.hpp"

#include "detect/installed_files.hpp"
#include "support.hpp"
#include "train/samples/training_set.hpp"

namespace circledet {
namespace {

using ConfigFile = InScratch;

TEST_F(ConfigFile, IsRefusedWithTheKeyThatIsWrong) {
    for (const auto& [text, cause] :
         {std::pair{R"({"schedule": {"learning_rat": 1}})", "unknown key \"schedule.learning_rat\""},
          {R"({"schedule": {"batch": 2.5}})", "schedule.batch must be a whole number"},
          {R"({"augment": {"flip": 50}})", "augment.flip must be from 0 to 1"},
          {R"({"augment": {"scale": [2, 1]}})", "augment.scale must be a range"},
          {R"({"base": "c.json"})", "each other"},
          {R"({"base": "nanno"})", "tomatodet"}}) {
        write_file("c.json", text);
        EXPECT_THAT(error_of([] { load_config("c.json"); }), AllOf(HasSubstr("c.json"), HasSubstr(cause)));
    }
}

TEST_F(ConfigFile, EachInstalledOneReadsBackFromItsResolvedText) {
    for (const fs::path& file : list_folder(installed_files() / "configs")) {
        const std::string text = to_text(load_config(file.stem().string()));
        write_file("c.json", text);
        EXPECT_EQ(to_text(load_config("c.json")), text);
    }
}

TEST(Schedule, DropsTenfoldAtThePapersEpochsAndFitsAnyBudget) {
    ScheduleConfig schedule = load_config("tomatodet").schedule;
    for (const int epochs : {140, 14}) {
        set_budget(schedule, epochs, std::nullopt);
        EXPECT_DOUBLE_EQ(learning_rate(schedule, 0), 1.25e-4);
        EXPECT_DOUBLE_EQ(learning_rate(schedule, 89.9 / 140), 1.25e-4);
        EXPECT_DOUBLE_EQ(learning_rate(schedule, 90.1 / 140), 1.25e-5);
        EXPECT_DOUBLE_EQ(learning_rate(schedule, 120.1 / 140), 1.25e-6);
    }
    EXPECT_DOUBLE_EQ(learning_rate(load_config("nano").schedule, 0.5), 0.002);
}

TEST(WorkingSize, ShrinksForLargeObjectsAndKeepsSmallOnesVisible) {
    const auto size_for = [](int side, double radius) {
        return choose_working_size({{.width = side, .height = side / 2, .labels = {disc(50, 50, radius)}}});
    };
    EXPECT_EQ(size_for(4000, 150), 640);
    EXPECT_EQ(size_for(640, 10), 640);
    EXPECT_EQ(size_for(320, 3), 640);
    EXPECT_EQ(size_for(4000, 10), 1280);
}

TEST(Crop, IsTwiceALargeObjectWithinLimits) {
    const auto crop_for = [](double radius) {
        return choose_crop({{.width = 2000, .height = 1000, .labels = {disc(500, 500, radius)}}}, 500);
    };
    EXPECT_EQ(crop_for(40), 160);
    EXPECT_EQ(crop_for(200), 224);
    EXPECT_EQ(crop_for(400), 256);
}

}  // namespace
}  // namespace circledet
