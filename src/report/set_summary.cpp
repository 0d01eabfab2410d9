#include <fmt/format.h>

#include "base/text.hpp"
#include "circledet/dataset_tools.hpp"
#include "report/page.hpp"

namespace circledet {

std::string summary_table(const SetReport& report) {
    Table counts{{"Format: " + report.format}, {"photos"}, {"  without objects"}, {"objects"}};
    for (const std::string& name : report.classes) counts.push_back({"  " + name});
    for (const auto& [name, split] : report.splits) {
        std::vector<int> column{split.images, split.unlabelled, split.objects};
        column.insert(column.end(), split.by_class.begin(), split.by_class.end());
        counts[0].push_back(name);
        for (std::size_t i = 0; i < column.size(); ++i) counts[i + 1].push_back(std::to_string(column[i]));
    }
    Table sizes{{"Pixels", "least", "median", "most"}};
    for (const auto& [name, spread] : {std::pair{"photo width", report.width},
                                       {"photo height", report.height},
                                       {"object diameter", report.diameter}}) {
        sizes.push_back({name, fmt::format("{:.0f}", spread.least), fmt::format("{:.0f}", spread.median),
                         fmt::format("{:.0f}", spread.most)});
    }
    std::string text = fmt::format("{}\n{}\n{}\n", to_plain_text(counts), to_plain_text(sizes),
                                   counted(report.problems.size(), "problem"));
    for (const auto& [kind, file, message] : report.problems)
        text += fmt::format("{}: {} [{}]\n", file.string(), message, kind);
    return text;
}

}  // namespace circledet
