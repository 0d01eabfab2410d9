#include <opencv2/imgproc.hpp>

#include "io/image.hpp"
#include "train/adapt/class_cues.hpp"
#include "train/adapt/colour_fit.hpp"
#include "train_command.hpp"

namespace circledet {
namespace {

/// Gives a disc its class, and draws what shows it.
using Marking = std::function<void(Label& label, cv::Mat& image, Random& random)>;

/// Red discs of two classes.
Dataset marked_set(int photos, const Marking& mark) {
    Dataset set{.classes = {"one", "other"}};
    Random random({7});
    for (int i = 0; i < photos; ++i) {
        cv::Mat image = draw_discs({96, 96}, {}, i);
        Photo photo{.file = fmt::format("drawn/{}.png", i),
                    .readable = true,
                    .width = 96,
                    .height = 96,
                    .split = i % 4 == 0 ? "val" : "train"};
        for (const int x : {24, 72}) {
            for (const int y : {24, 72}) {
                Label label =
                    disc(x + random.uniform(-6, 6), y + random.uniform(-6, 6), random.uniform(11, 15));
                label.class_id = random.chance(0.5) ? 1 : 0;
                mark(label, image, random);
                label.box = bounding_square(label.circle);
                photo.labels.push_back(label);
            }
        }
        write_image(photo.file, image);
        set.photos.push_back(photo);
    }
    return set;
}

void fill(cv::Mat& image, const Circle& circle, const cv::Scalar& colour = {40, 50, 210}) {
    cv::circle(image, cv::Point2d(circle.x, circle.y), cvRound(circle.radius), colour, cv::FILLED);
}

/// A dark spot on this side for one class, and on the opposite side for the other.
Marking spot_towards(cv::Point2d side) {
    return [side](Label& label, cv::Mat& image, Random&) {
        const auto [x, y, radius] = label.circle;
        const cv::Point2d offset = side * radius * (label.class_id - 0.5);
        fill(image, label.circle);
        fill(image, {x + offset.x, y + offset.y, 0.3 * radius}, cv::Scalar::all(20));
    };
}

void by_shade(Label& label, cv::Mat& image, Random& random) {
    fill(image, label.circle, {40, 50 + 20 * label.class_id + random.uniform(-4, 4), 210});
}

void by_size(Label& label, cv::Mat& image, Random& random) {
    label.circle.radius = random.uniform(10, 11.5) + 3.5 * label.class_id;
    fill(image, label.circle);
}

class Classes : public TrainCommand {
protected:
    static PhotoStore store_of(const Marking& mark) {
        return {marked_set(20, mark).photos, 96, 1U << 30U, "."};
    }

    static std::array<bool, 3> cues_of(const Marking& mark) {
        const ClassCues cues = find_class_cues(store_of(mark), 2);
        return {cues.handedness, cues.direction, cues.size};
    }
};

TEST_F(Classes, TheCuesThatAugmentationWouldEraseAreFoundAndNoOthers) {
    EXPECT_THAT(cues_of(spot_towards({1, 0})), ElementsAre(true, true, false));
    EXPECT_THAT(cues_of(spot_towards({0, 1})), ElementsAre(false, true, false));
    EXPECT_THAT(cues_of(by_size), ElementsAre(false, false, true));
    EXPECT_THAT(cues_of(by_shade), ElementsAre(false, false, false));
    EXPECT_THAT(cues_of(spot_towards({0, 0})), ElementsAre(false, false, false));
}

TEST_F(Classes, ColourVotesOnlyWhereItTellsThemApart) {
    EXPECT_THAT(fit_colour_vote(store_of(by_shade), 2).weights, SizeIs(2));
    EXPECT_THAT(fit_colour_vote(store_of(spot_towards({1, 0})), 2).weights, IsEmpty());
    EXPECT_THAT(fit_colour_vote(store_of(by_shade), 3).weights, IsEmpty());
}

TEST_F(Classes, MirrorImagesAreLearnedWithTheDefaults) {
    write_dataset(marked_set(24, spot_towards({1, 0})), "coco", "set");
    const Outcome outcome = shell("circledet-train --data set --size 96 --epochs 12 --out run");
    EXPECT_THAT(outcome.err, HasSubstr("crops are not mirrored"));
    EXPECT_GT(ap50(outcome), 90);
}

TEST_F(Classes, ShadesThatColourChangesHideAreLearnedAtOnce) {
    write_dataset(marked_set(12, by_shade), "coco", "set");
    const Outcome outcome = shell("circledet-train --data set --size 96 --epochs 5 --out run");
    EXPECT_THAT(outcome.err, HasSubstr("colour tells these classes apart"));
    EXPECT_GT(ap50(outcome), 90);
    EXPECT_THAT(outcome.out, HasSubstr(" before and "));
}

}  // namespace
}  // namespace circledet
