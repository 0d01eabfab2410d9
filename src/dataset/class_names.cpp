#include "dataset/class_names.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"

namespace circledet {
namespace {

/// Tables turn the class 1 into 1.0.
std::string key_of(const std::string& name) {
    return folded(name.ends_with(".0") && to_number(name) ? name.substr(0, name.size() - 2) : name);
}

}  // namespace

void settle_classes(Dataset& dataset, const std::filesystem::path& set) {
    const std::vector<std::string> spellings = std::exchange(dataset.classes, {});
    std::vector<std::size_t> uses(spellings.size());
    for (const Photo& photo : dataset.photos) {
        for (const Label& label : photo.labels) {
            if (!label.any_class) ++uses[label.class_id];
        }
    }
    std::unordered_map<std::string, int> ids;
    std::vector<int> new_ids(spellings.size());
    std::vector<std::size_t> commonest;
    const auto merit = [&](std::size_t i) {
        return std::pair(uses[i], spellings[i] == key_of(spellings[i]));
    };
    for (std::size_t i = 0; i < spellings.size(); ++i) {
        if (uses[i] == 0) continue;
        const auto [entry, fresh] = ids.try_emplace(key_of(spellings[i]), static_cast<int>(ids.size()));
        new_ids[i] = entry->second;
        if (fresh) commonest.push_back(i);
        if (merit(i) > merit(commonest[entry->second])) commonest[entry->second] = i;
    }
    for (const std::size_t i : commonest) dataset.classes.push_back(spellings[i]);
    for (std::size_t i = 0; i < spellings.size(); ++i) {
        if (uses[i] == 0 || spellings[i] == dataset.classes[new_ids[i]]) continue;
        dataset.problems.push_back({"merged_class", set,
                                    fmt::format(R"(the class "{}" is taken to be another spelling of "{}")",
                                                spellings[i], dataset.classes[new_ids[i]])});
    }
    for (auto& [number, name] : dataset.class_numbers) {
        if (const auto id = ids.find(key_of(name)); id != ids.end()) name = dataset.classes[id->second];
    }
    for (Photo& photo : dataset.photos) {
        // Even a region for any class needs one to point to.
        if (dataset.classes.empty()) photo.labels.clear();
        for (Label& label : photo.labels) label.class_id = label.any_class ? 0 : new_ids[label.class_id];
    }
}

Dataset merge(std::vector<Dataset> sets) {
    if (sets.size() == 1) return std::move(sets[0]);
    Dataset merged;
    std::map<std::string, int> ids;
    for (Dataset& set : sets) {
        merged.format = merged.format.empty() || merged.format == set.format ? set.format : "mixed";
        std::vector<int> new_ids;
        for (const std::string& name : set.classes) {
            const auto [entry, fresh] = ids.try_emplace(key_of(name), static_cast<int>(ids.size()));
            if (fresh) merged.classes.push_back(name);
            new_ids.push_back(entry->second);
        }
        for (Photo& photo : set.photos) {
            for (Label& label : photo.labels) label.class_id = new_ids.at(label.class_id);
            merged.photos.push_back(std::move(photo));
        }
        merged.problems.insert(merged.problems.end(), set.problems.begin(), set.problems.end());
    }
    return merged;
}

}  // namespace circledet
