#include "heads/change_classes.hpp"

#include "model/onnx_writer.hpp"
#include "support.hpp"
#include "zoo/architecture.hpp"

namespace circledet {
namespace {

using Classes = InScratch;

TEST_F(Classes, ThatAModelKnowsKeepTheirWeightsWhenOthersJoin) {
    Model model = read_float_model(disc_model());
    change_classes(model, {"red", "green", "blue"});
    write_model(model, "three.onnx");
    const cv::Mat image = draw_discs({128, 96}, {disc(40, 40, 15)});
    const Detection expected = Detector::load(disc_model()).detect(image).at(0);
    const Detection found = Detector::load("three.onnx").detect(image).at(0);
    EXPECT_EQ(found.class_id, 0);
    EXPECT_THAT(found.circle, near(expected.circle, 1e-3));

    const Encoding paper{.kind = "paper"};
    Model large{.info = {.classes = {"a", "b"}, .encoding = paper},
                .network = build_network("dla34", false, make_head(paper, 2))};
    large.weights = initial_weights(large.network, make_head(paper, 2), 0);
    large.weights.at("head.size.bias").values = {2, 4};
    change_classes(large, {"b", "c", "a"});
    EXPECT_THAT(large.weights.at("head.size.bias").values, ElementsAre(4, 3, 2));
    EXPECT_EQ(error_of([&] { check_network(large.network, large.weights); }), "");
}

}  // namespace
}  // namespace circledet
