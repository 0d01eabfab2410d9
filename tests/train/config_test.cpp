#include "train/config/config.hpp"

#include <set>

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
          {R"({"augment": {"scale": [1, 30]}})", "augment.scale must be from 0.05 to 20"},
          {R"({"augment": {"crop": 100}})", "multiple of 32"},
          {R"({"augment": 1})", "augment must be a JSON object"},
          {R"({"size": 8})", "size must be 0 or from 32 to 4096"},
          {R"({"network": {"head": "ring"}})", "network.head must be radius or box"},
          {R"({"network": {"targets": "ring"}})", "\"ring\" is not one that this release knows"},
          {R"({"schedule": {"bf16": 1}})", "schedule.bf16 must be true or false"},
          {R"({"base": "c.json"})", "each other"},
          {R"({"base": "nanno"})", "tomatodet"}}) {
        write_file("c.json", text);
        EXPECT_THAT(error_of([] { load_config("c.json"); }), AllOf(HasSubstr("c.json"), HasSubstr(cause)));
    }
}

TEST_F(ConfigFile, ChangesTheDefaultsOrItsBase) {
    write_file("mine/plain.json", R"({"schedule": {"epochs": 3}})");
    write_file("mine/based.json", R"({"base": "small", "seed": 4})");
    write_file("mine/chained.json", R"({"base": "based.json", "size": 96})");
    const Config plain = load_config("mine/plain.json");
    EXPECT_EQ(plain.schedule.epochs, 3);
    EXPECT_EQ(plain.schedule.minutes, 0);
    EXPECT_EQ(plain.schedule.batch, 16);
    EXPECT_FALSE(names_network("mine/plain.json", {}));
    const Config chained = load_config("mine/chained.json");
    EXPECT_EQ(chained.network.backbone, "resnet18");
    EXPECT_EQ(chained.seed, 4);
    EXPECT_EQ(chained.size, 96);
    EXPECT_TRUE(names_network("mine/chained.json", {}));
}

TEST_F(ConfigFile, EachInstalledOneHasItsOwnNameAndReadsBackFromItsResolvedText) {
    std::set<std::string> names;
    for (const char* folder : {"networks", "recipes", "papers"}) {
        for (const fs::path& file : list_folder(installed_files() / "configs" / folder)) {
            const std::string name = file.stem().string();
            EXPECT_TRUE(names.insert(name).second) << name;
            write_file("c.json", to_text(load_config(name)));
            EXPECT_TRUE(load_config("c.json") == load_config(name)) << name;
        }
    }
    EXPECT_THAT(names, ::testing::IsSupersetOf({"centernet", "fine-tune", "greenhouse-benchmark", "mobile",
                                                "nano", "nano-box", "nano-cbam", "nano-cbam-box", "shipped",
                                                "shipped-framing", "small", "tomatodet", "tomatodet-box",
                                                "tomatodet-plain"}));
}

// If this fails after a change of a default, give the paper's config the old value.
TEST(PaperConfig, IsAsItWasReleased) {
    for (const std::string name : {"tomatodet", "greenhouse-benchmark"}) {
        EXPECT_EQ(to_text(load_config(name)),
                  to_text(parse_config(read_file(stored("papers") / (name + ".json")))));
    }
}

TEST(Defaults, StateEveryKeyAndWhatALaterOneWasBefore) {
    const Json statements = read_json(installed_files() / "configs/defaults.json");
    const Json first = read_json(stored("v1/config.json")).flatten();
    const Json all = parse_json(to_text(load_config("nano")));
    for (const auto& [key, statement] : statements.items()) {
        std::string place = "/" + key;
        std::ranges::replace(place, '.', '/');
        EXPECT_TRUE(all.contains(Json::json_pointer(place))) << key;
        EXPECT_THAT(statement.value("meaning", ""), Not(IsEmpty())) << key;
        EXPECT_NE(statement.contains("before"), first.contains(place) || first.contains(place + "/0")) << key;
    }
}

TEST(StoredConfig, GetsNothingThatCameAfterIt) {
    const std::string file = stored("v1/config.json").string();
    const Config config = parse_config(read_file(file));
    EXPECT_EQ(config.loss.class_weight, 0);
    EXPECT_EQ(config.augment.wide_scale, (Range{0.18, 0.45}));
    EXPECT_EQ(config.schedule.learning_rate, 0.01);
    // Given as a config, the same file changes the defaults like any other.
    EXPECT_EQ(load_config(file).loss.class_weight, 1);
}

TEST(Schedule, DropsTenfoldAtThePapersEpochsAndFitsAnyBudget) {
    ScheduleConfig schedule = load_config("tomatodet").schedule;
    for (const int epochs : {140, 14}) {
        set_budget(schedule, epochs, std::nullopt);
        EXPECT_DOUBLE_EQ(learning_rate(schedule, 0, 1000), 1.25e-4);
        EXPECT_DOUBLE_EQ(learning_rate(schedule, 89.9 / 140, 1000), 1.25e-4);
        EXPECT_DOUBLE_EQ(learning_rate(schedule, 90.1 / 140, 1000), 1.25e-5);
        EXPECT_DOUBLE_EQ(learning_rate(schedule, 120.1 / 140, 1000), 1.25e-6);
    }
    EXPECT_DOUBLE_EQ(learning_rate(load_config("nano").schedule, 0.5, 1000), 0.002);
    EXPECT_DOUBLE_EQ(learning_rate(load_config("ssd-resnet50").schedule, 0.5, 100), 0.02 * 0.525);
}

TEST(WorkingSize, ShrinksForLargeObjectsAndKeepsSmallOnesVisible) {
    const auto size_for = [](int side, double radius) {
        return choose_working_size({{.width = side, .height = side / 2, .labels = {disc(50, 50, radius)}}});
    };
    EXPECT_EQ(size_for(4000, 150), 640);
    EXPECT_EQ(size_for(640, 18), 640);
    EXPECT_EQ(size_for(640, 13), 800);
    EXPECT_EQ(size_for(640, 8), 960);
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
