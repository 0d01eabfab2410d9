#include <fmt/format.h>

#include "base/text.hpp"
#include "circledet/evaluate.hpp"
#include "io/image.hpp"
#include "model/onnx_writer.hpp"
#include "support.hpp"

namespace circledet {
namespace {

class EvalCommand : public InScratch {
protected:
    /// Runs circledet-eval on "set", and returns its metrics.
    Json run(const std::string& arguments) {
        outcome_ = shell("circledet-eval --data set --out report " + arguments);
        EXPECT_EQ(outcome_.status, 0) << outcome_.err;
        EXPECT_THAT(lower_case(outcome_.out + read_file("report/metrics.json")), Not(HasSubstr("nan")));
        return read_json("report/metrics.json");
    }

    static std::string refusal(const std::string& arguments) {
        const Outcome outcome = shell("circledet-eval --data set --out report " + arguments);
        EXPECT_EQ(outcome.status, 1);
        return outcome.err;
    }

    /// Writes the labels as detections, each with the score that `score` gives it, or not at all for 0.
    static void write_truth(const std::string& file,
                            const std::function<double(const Photo&, const Label&)>& score) {
        const Dataset set = read_dataset("set");
        std::string lines;
        for (const Photo& photo : set.photos) {
            Json found = Json::array();
            for (const Label& label : photo.labels) {
                if (score(photo, label) == 0) continue;
                found.push_back({{"x", label.circle.x},
                                 {"y", label.circle.y},
                                 {"radius", label.circle.radius},
                                 {"score", score(photo, label)},
                                 {"class", set.classes[label.class_id]}});
            }
            lines += Json{{"image", photo.file.filename()}, {"detections", found}}.dump() + "\n";
        }
        write_file(file, lines);
    }

    Outcome outcome_;
};

TEST_F(EvalCommand, ScoresAModelAndItsOwnDetectionsAlike) {
    write_disc_set("set", splits(0, 6, 8), 128, 99);
    shell("circledet-detect --model $DISCS --threshold 0.01 set > d.jsonl");
    const Json results = run("--model $DISCS --detections d.jsonl")["results"];
    EXPECT_EQ(results[0]["name"], "model.onnx");
    EXPECT_GT(results[0]["f1"], 0.9);
    EXPECT_LT(results[0]["centre_error_px"], 1.5);
    EXPECT_NEAR(results[0]["ap50"], results[1]["ap50"], 1e-6);
    EXPECT_EQ(results[1]["difference_from_first"]["ap50"], Json({0, 0}));
    EXPECT_THAT(outcome_.out, HasSubstr("inconclusive"));
}

TEST_F(EvalCommand, FourHundredObjectsGivenAsDetectionsScoreOne) {
    std::string csv = "image,x,y,radius\n";
    for (int i = 0; i < 400; ++i)
        csv += fmt::format("a.png,{},{},9\n", 16 + 32 * (i % 20), 16 + 32 * (i / 20));
    write_file("set/t.csv", csv);
    write_truth("d.jsonl", [](const Photo&, const Label&) { return 0.9; });
    const Json result = run("--detections d.jsonl")["results"][0];
    EXPECT_EQ(result["ap50"], 1);
    EXPECT_EQ(result["ap"], 1);
    EXPECT_TRUE(result["f1"].is_null());
    EXPECT_THAT(outcome_.err, HasSubstr("give --threshold"));
}

TEST_F(EvalCommand, ChoosesTheThresholdOnValAndNeverOnTheSplitThatItReports) {
    write_disc_set("set", splits(0, 3, 3));
    write_truth("d.jsonl", [](const Photo& photo, const Label&) { return photo.split == "val" ? 0.8 : 0.2; });
    const Json result = run("--detections d.jsonl")["results"][0];
    EXPECT_EQ(result["threshold"], 0.4);
    EXPECT_EQ(result["recall"], 0);
    EXPECT_EQ(result["all_predictions"]["recall"], 1);
    EXPECT_TRUE(run("--detections d.jsonl --split val")["results"][0]["threshold"].is_null());
}

TEST_F(EvalCommand, LeavesOutThePhotosThatTrainedTheModel) {
    write_disc_set("set", splits(2, 0, 3), 128, 99);
    Model model = read_model(disc_model());
    for (const char* name : {"p000", "p002"})
        model.trained_on.push_back(content_hash(read_file(fmt::format("set/JPEGImages/{}.png", name))));
    write_model(model, "m.onnx");
    EXPECT_EQ(run("--model m.onnx")["images"], 2);
    EXPECT_THAT(outcome_.err, HasSubstr("left out 1 photo that trained"));
    EXPECT_EQ(evaluate(read_dataset("set"), {.detectors = {{"m", Detector::load("m.onnx")}}}).images, 2);
    EXPECT_EQ(run("--model m.onnx --split train")["images"], 2);
}

TEST_F(EvalCommand, NamesBothListsOfClassesWhenTheyShareNone) {
    write_image("set/a.png", draw_discs({128, 128}, {disc(60, 60, 15)}));
    write_file("set/t.csv", "image,x,y,radius,class\na.png,60,60,15,tomato\n");
    EXPECT_THAT(refusal("--model $DISCS"),
                AllOf(HasSubstr("blue, red"), HasSubstr("tomato"), HasSubstr("--any-class")));
    EXPECT_EQ(run("--model $DISCS --any-class")["results"][0]["ap50"], 1);
    EXPECT_EQ(run("--model $DISCS --single-class fruit")["results"][0]["ap50"], 1);
}

TEST_F(EvalCommand, ReadsCocoResultsAsUltralyticsWritesThem) {
    write_image("set/images/test/0011.png", draw_discs({100, 100}, {}));
    write_file("set/labels/test/0011.txt", "0 0.3 0.3 0.2 0.3\n1 0.7 0.7 0.2 0.2\n");
    write_file("set/data.yaml", "test: images/test\nnames: [green, red, unused]\n");
    for (const int first : {0, 1}) {
        write_file(
            "p.json",
            fmt::format(R"([{{"image_id": 11, "category_id": {}, "bbox": [20, 15, 20, 30], "score": 0.9}},
                                             {{"image_id": 11, "category_id": {}, "bbox": [60, 60, 20, 20], "score": 0.8}}])",
                        first, first + 1));
        const Json metrics = run("--detections p.json --threshold 0.5");
        EXPECT_THAT(outcome_.err, HasSubstr(fmt::format("{} = green, {} = red", first, first + 1)));
        EXPECT_EQ(metrics["results"][0]["by_box_iou"]["ap"], 1);
        EXPECT_EQ(metrics["results"][0]["by_circle_iou"]["ap"], 1);
        // A square of 25 on a box of 20 x 30 has an IoU of 0.69, and passes four of the ten levels.
        EXPECT_EQ(metrics["perfect_circles_by_box_iou"]["ap"], 0.7);
    }
}

TEST_F(EvalCommand, EmptyAndUnknownInputGivesAClearResultOrMessage) {
    write_disc_set("set", splits(1, 1, 2));
    write_truth("none.jsonl", [](const Photo&, const Label&) { return 0; });
    EXPECT_EQ(run("--detections none.jsonl")["results"][0]["ap50"], 0);
    EXPECT_THAT(outcome_.err, HasSubstr("found nothing"));

    const std::string stranger = R"({"image": "z.jpg", "detections": []})"
                                 "\n";
    write_file("some.jsonl", read_file("none.jsonl") + stranger);
    run("--detections some.jsonl");
    EXPECT_THAT(outcome_.err, HasSubstr("1 image not in the set, such as z.jpg"));
    write_file("other.jsonl", stranger);
    EXPECT_THAT(refusal("--detections other.jsonl"), HasSubstr("that is all of them"));
    write_file("bad.jsonl",
               stranger + R"({"image": "p002.png", "detections": [{"x": 1, "y": 1, "score": 0.5}]})");
    EXPECT_THAT(refusal("--detections bad.jsonl"), HasSubstr("line 2: \"radius\" is missing"));

    fs::remove("set/Annotations/p001.xml");
    EXPECT_THAT(refusal("--detections none.jsonl --split val"), HasSubstr("no objects"));
}

TEST_F(EvalCommand, SlicesByTheLabelsWhereTheyCanAndSaysWhatIsDerivedOrMissing) {
    ASSERT_EQ(shell("circledet-data scenes --count 21 --out set").status, 0);
    write_truth("d.jsonl", [](const Photo&, const Label& label) {
        return label.attributes.at("lighting") == "sunlight" &&
                       number(label.attributes.at("occlusion"), "") <= 0.5
                   ? 0.9
                   : 0;
    });
    const Json labelled = run("--detections d.jsonl --split all --threshold 0.5")["results"][0]["slices"];
    EXPECT_EQ(labelled["occlusion"]["source"], "labelled");
    for (const auto& [slice, worse] : {std::pair{"occlusion", "severe"}, {"lighting", "shade"}}) {
        EXPECT_EQ(labelled[slice]["parts"][0]["name"], worse);
        EXPECT_GT(labelled[slice]["parts"][0]["objects"], 0);
        EXPECT_EQ(labelled[slice]["parts"][0]["recall"], 0);
        EXPECT_GT(labelled[slice]["parts"][1]["recall"], 0.3);
    }

    ASSERT_EQ(shell("mv set full && circledet-data convert full --to csv --out set").status, 0);
    const Json derived = run("--detections d.jsonl --split all --threshold 0.5")["results"][0]["slices"];
    EXPECT_EQ(derived["occlusion"]["source"], "missing");
    EXPECT_EQ(derived["lighting"]["source"], "derived");
    EXPECT_LT(derived["lighting"]["parts"][0]["recall"], 0.2);
    EXPECT_GT(derived["lighting"]["parts"][1]["recall"], 0.7);
}

TEST_F(EvalCommand, SaysWhenUnlabelledPhotosOrACutFileLowerAScore) {
    for (const char* name : {"set/a.png", "set/b.png"})
        write_image(name, draw_discs({128, 128}, {disc(64, 64, 16)}));
    write_file("set/a.txt", "0 0.5 0.5 0.25 0.25\n");
    EXPECT_EQ(run("--model $DISCS --any-class")["results"][0]["precision"], 0.5);
    EXPECT_THAT(outcome_.err,
                AllOf(HasSubstr("1 false alarm in 1 photo without labels"), HasSubstr("--skip-unlabelled")));
    EXPECT_THAT(read_file("report/report.html"), HasSubstr("--skip-unlabelled"));
    EXPECT_EQ(run("--model $DISCS --any-class --skip-unlabelled")["results"][0]["precision"], 1);
    EXPECT_THAT(outcome_.err, AllOf(Not(HasSubstr("without labels")), Not(HasSubstr("lowest score"))));

    for (const double lowest : {0.6, 0.011}) {
        write_truth("d.jsonl", [&](const Photo&, const Label&) { return lowest; });
        run("--detections d.jsonl");
        EXPECT_EQ(outcome_.err.find("its lowest score is") != std::string::npos, lowest == 0.6);
    }
}

TEST_F(EvalCommand, ReadsImageIdsAsIdsOrAsNamesWhicheverTheLabelsBearOut) {
    write_file("set/labels.json", R"({"categories": [{"id": 1, "name": "t"}],
        "images": [{"id": 1, "file_name": "002.jpg", "width": 99, "height": 99}, {"id": 2, "file_name": "001.jpg", "width": 99, "height": 99}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [10, 10, 20, 20]}, {"id": 2, "image_id": 2, "category_id": 1, "bbox": [60, 60, 20, 20]}]})");
    for (const int first : {1, 2}) {
        write_file(
            "p.json",
            fmt::format(R"([{{"image_id": {}, "category_id": 1, "bbox": [10, 10, 20, 20], "score": 0.9}},
                                             {{"image_id": {}, "category_id": 1, "bbox": [60, 60, 20, 20], "score": 0.9}}])",
                        first, 3 - first));
        EXPECT_EQ(run("--detections p.json")["results"][0]["ap50"], 1);
        EXPECT_THAT(outcome_.err, HasSubstr(first == 1 ? "the ids agree" : "the names agree"));
    }
}

TEST_F(EvalCommand, AModelScoresTheSameBesideOneOfAnotherSize) {
    write_image("set/a.jpg", draw_discs({1024, 1024}, {disc(300, 400, 100), disc(700, 700, 150)}));
    write_file("set/t.csv", "image,x,y,radius,class\na.jpg,300,400,100,red\na.jpg,700,700,150,red\n");
    Model large = read_model(disc_model());
    large.info.working_size = 640;
    write_model(large, "large.onnx");
    const Json alone = run("--model $DISCS")["results"][0];
    EXPECT_EQ(alone["recall"], 1);
    EXPECT_EQ(run("--model $DISCS large.onnx")["results"][0]["centre_error_px"], alone["centre_error_px"]);
}

TEST_F(EvalCommand, AReportReplacesTheEarlierOneWholeOrNotAtAllAndKeepsTheUsersFiles) {
    write_file("set/t.csv", "image,x,y,radius,occlusion\na.png,60,60,15,severe\n");
    write_truth("d.jsonl", [](const Photo&, const Label&) { return 0.9; });
    const Json first = run("--detections d.jsonl");
    write_file("report/plots/mine.svg", "<svg/>");
    write_file("set/t.csv", "image,x,y,radius\na.png,60,60,15\n");
    // Room for the metrics, but not for the page.
    EXPECT_EQ(
        shell("prlimit --fsize=12000 circledet-eval --data set --detections d.jsonl --out report").status, 1);
    EXPECT_EQ(read_json("report/metrics.json"), first);
    EXPECT_TRUE(fs::exists("report/plots/1-occlusion.svg"));
    run("--detections d.jsonl");
    EXPECT_FALSE(fs::exists("report/plots/1-occlusion.svg") || fs::exists("report/plots/1-occlusion.csv"));
    EXPECT_TRUE(fs::exists("report/plots/mine.svg"));
}

}  // namespace
}  // namespace circledet
