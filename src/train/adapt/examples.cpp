#include "train/adapt/examples.hpp"

#include <map>

#include "base/spread.hpp"
#include "base/statistics.hpp"
#include "eval/matching.hpp"

namespace circledet {

Examples Examples::part(int which, bool inside) const {
    Examples part;
    for (int i = 0; i < size(); ++i) {
        if ((fold[i] == which) != inside) continue;
        part.rows.push_back(rows.row(i));
        part.classes.push_back(classes[i]);
        part.fold.push_back(fold[i]);
    }
    return part;
}

cv::Mat1d Examples::balancing_weights() const {
    std::map<int, std::size_t> counts;
    for (const int each : classes) ++counts[each];
    cv::Mat1d weights(size(), 1);
    for (int i = 0; i < size(); ++i) weights(i) = ratio(size(), counts.size() * counts[classes[i]]);
    return weights;
}

Examples collect_examples(const PhotoStore& photos, int most_of_a_class, const Describe& describe) {
    std::vector<std::size_t> sources = photos.labelled_by_people();
    if (sources.empty()) sources = spread_indices(photos.size(), photos.size());
    const auto usable = [](const Label& label) { return is_required(label) && !label.any_class; };
    std::map<int, long> totals;
    for (const std::size_t i : sources) {
        for (const Label& label : photos.photo(i).labels) totals[label.class_id] += usable(label) ? 1 : 0;
    }

    Examples examples;
    std::map<int, long> seen;
    int photos_used = 0;
    for (const std::size_t i : sources) {
        cv::Mat image;
        for (const Label& label : photos.photo(i).labels) {
            const int c = label.class_id;
            if (!usable(label) || seen[c]++ * most_of_a_class % totals[c] >= most_of_a_class) continue;
            if (image.empty()) image = photos.image(i);
            examples.rows.push_back(describe(image, label.circle));
            examples.classes.push_back(c);
            // Too few photos cannot fill the folds.
            examples.fold.push_back((std::ssize(sources) < Examples::folds ? examples.size() : photos_used) %
                                    Examples::folds);
        }
        photos_used += image.empty() ? 0 : 1;
    }
    return examples;
}

}  // namespace circledet
