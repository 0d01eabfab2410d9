#include "pipeline/result_files.hpp"

#include <utility>
#include <vector>

#include "base/files.hpp"
#include "pipeline/fruit_table.hpp"
#include "pipeline/tracks_table.hpp"

namespace circledet {

ResultFiles::ResultFiles(RunFacts run)
    : run_(std::move(run)),
      lock_(run_.options->out),
      counts_(run_),
      review_(run_),
      fruit_file_(run_.options->out / "fruit.csv", first_fruit_columns),
      counts_file_(run_.options->out / "counts.csv", CountTable::first_columns),
      review_file_(run_.options->out / "review.html", ReviewPage::start) {
    fruit_file_.write(further_fruit_columns(run_));
    counts_file_.write(counts_.further_columns());
    if (run_.options->track)
        tracks_file_.emplace(run_.options->out / "tracks.csv", first_track_columns)
            .write(further_track_columns(run_));
}

void ResultFiles::add(const ImageResult& result, const fs::path& picture) {
    fruit_file_.write(fruit_rows(result, run_));
    counts_file_.write(counts_.image_rows(result));
    if (!result.frame) review_file_.write(review_.photo_row(result, picture));
}

void ResultFiles::add_failure(const std::string& message) {
    review_file_.write(ReviewPage::failure_row(message));
}

void ResultFiles::add_distinct(const FruitRecord& record, const std::string& sequence,
                               const std::string& best_image) {
    if (tracks_file_) tracks_file_->write(track_row(record, sequence, best_image, run_));
    counts_.add_distinct(record);
    review_.add_distinct(record);
}

void ResultFiles::end_sequence(const std::string& name, bool video, const fs::path& picture) {
    if (run_.options->track) counts_file_.write(counts_.distinct_rows(name));
    review_file_.write(review_.sequence_row(name, video, picture));
}

void ResultFiles::finish(PipelineSummary& summary) {
    const bool whole = summary.failures == 0 && !summary.stopped;
    if (!whole && summary.images == 0) return;
    counts_file_.write(counts_.folder_rows());
    review_file_.write(review_.end(summary.stopped));
    std::vector files{&fruit_file_, &counts_file_, &review_file_};
    if (tracks_file_) files.push_back(&*tracks_file_);
    for (TableFile* file : files) file->close();
    const bool beside = !whole && counts_file_.lacks_some_of_earlier("name");
    for (const TableFile* file : files) file->put_in_place(beside);
    if (!beside) return;
    summary.notes.push_back(run_.options->out.string() +
                            ": the earlier tables are kept, as this run did not get through all its inputs; "
                            "its own are named like fruit.incomplete.csv");
}

}  // namespace circledet
