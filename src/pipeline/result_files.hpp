#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/folder_lock.hpp"
#include "pipeline/count_table.hpp"
#include "pipeline/review_page.hpp"
#include "pipeline/table_file.hpp"

namespace circledet {

/// The tables and the review page of a run, which grow together and replace earlier ones together.
class ResultFiles {
public:
    /// Throws Error if another run writes to the folder, or a file of these names is not ours.
    explicit ResultFiles(RunFacts run);

    /// `picture` is a photo's overlay, or empty.
    void add(const ImageResult& result, const std::filesystem::path& picture);
    void add_failure(const std::string& message);

    /// Each counted fruit of a tracked sequence, once.
    void add_distinct(const FruitRecord& record, const std::string& sequence, const std::string& best_image);
    /// After a video, or a tracked folder of photos. `picture` is a video's overlay, or empty.
    void end_sequence(const std::string& name, bool video, const std::filesystem::path& picture);

    /// Puts the files in place. Those of a run that failed or was stopped go beside earlier ones that cover
    /// any other image, and the summary gets a note.
    void finish(PipelineSummary& summary);

private:
    RunFacts run_;
    FolderLock lock_;
    CountTable counts_;
    ReviewPage review_;
    TableFile fruit_file_;
    TableFile counts_file_;
    TableFile review_file_;
    std::optional<TableFile> tracks_file_;
};

}  // namespace circledet
