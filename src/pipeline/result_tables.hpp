#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/folder_lock.hpp"
#include "circledet/pipeline.hpp"
#include "pipeline/table_file.hpp"

namespace circledet {

/// The name of a photo's folder in the tables.
std::string folder_of(const ImageResult& result);

/// fruit.csv, with a row for each detection, and counts.csv, with one for each class in each photo and
/// folder.
class ResultTables {
public:
    /// Throws Error if another run writes to the folder, or a file of these names is not ours.
    ResultTables(const PipelineOptions& options, bool has_video, std::vector<std::string> classes);

    void add(const ImageResult& result);
    /// The distinct fruit of a tracked video or sequence.
    void add_distinct(const std::string& name, const std::map<std::string, int>& counts);
    /// Writes the folders' rows, and puts both files in place. Those of a run that failed or was stopped go
    /// beside earlier ones that cover any other image, and the summary gets a note.
    void finish(PipelineSummary& summary);

private:
    /// Diameters, counted by the tenth: exact enough for a median, in memory that does not grow with their
    /// number.
    class Sizes {
    public:
        void add(double value);
        [[nodiscard]] long long count() const { return count_; }
        /// Empty if there are none.
        [[nodiscard]] std::string median() const;

    private:
        std::map<long long, long long> tenths_;
        long long count_ = 0;
    };
    struct Tally {
        Sizes pixels;
        Sizes millimetres;
    };

    void write_counts(const char* level, const std::string& name, const std::vector<Tally>& tallies);

    std::filesystem::path folder_;
    std::vector<std::string> classes_;
    bool video_;
    bool track_;
    bool depth_;
    FolderLock lock_;
    TableFile fruit_;
    TableFile counts_;
    std::map<std::string, std::vector<Tally>> folders_;
};

}  // namespace circledet
