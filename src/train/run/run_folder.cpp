#include "train/run/run_folder.hpp"

#include <ranges>

#include <fmt/format.h>

#include "base/files.hpp"
#include "base/json.hpp"
#include "model/safetensors.hpp"
#include "train/run/training_report.hpp"

namespace circledet {

NLOHMANN_JSON_SERIALIZE_ENUM(ScoredOn, {{ScoredOn::val_photos, "val photos"},
                                        {ScoredOn::training_photos, "training photos"},
                                        {ScoredOn::nothing, "nothing"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Validation, ap50, ap, f1, threshold, any_class_ap50)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EpochRecord, epoch, step, seconds, learning_rate, heatmap_loss,
                                   circle_loss, best)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunState, step, seconds, done, first_loss, heatmap_loss_sum,
                                                circle_loss_sum, log, requested, data, val_data, known,
                                                scored_on, start_saved)

namespace {

constexpr int checkpoint_format_version = 1;
constexpr const char* start_prefix = "start/";
constexpr const char* state_key = "circledet.run";

std::string to_metadata(const RunState& state) {
    Json json = state;
    json["format_version"] = checkpoint_format_version;
    if (state.start) json["start"] = *state.start;
    for (std::size_t i = 0; i < state.log.size(); ++i) {
        if (const auto& validation = state.log[i].validation) json["log"][i]["validation"] = *validation;
    }
    return json.dump();
}

RunState parse_state(const Metadata& metadata) {
    if (!metadata.contains(state_key)) throw Error("not a circledet checkpoint");
    const Json json = parse_json(metadata.at(state_key));
    if (const int version = json.at("format_version"); version > checkpoint_format_version) {
        throw Error(
            fmt::format("the checkpoint has format version {}, and this release reads up to version {}",
                        version, checkpoint_format_version));
    }
    auto state = json.get<RunState>();
    if (json.contains("start")) state.start = json["start"].get<Validation>();
    for (std::size_t i = 0; i < state.log.size(); ++i) {
        const Json& validation = member(json["log"][i], "validation");
        if (!validation.is_null()) state.log[i].validation = validation.get<Validation>();
    }
    return state;
}

}  // namespace

std::optional<Validation> RunState::best() const {
    for (const EpochRecord& record : log | std::views::reverse) {
        if (record.best) return record.validation;
    }
    return start_saved ? start : std::nullopt;
}

bool RunFolder::has_checkpoint() const {
    return fs::exists(checkpoint());
}

void RunFolder::require_unused() const {
    if (has_checkpoint()) {
        throw Error(folder_.string() +
                    ": the folder holds an earlier run; use TrainOptions::resume to go on with it, or choose "
                    "a new folder");
    }
    for (const char* name : {"model.onnx", "config.json", "log.csv", "training.html"}) {
        if (!fs::exists(folder_ / name)) continue;
        throw Error(fmt::format("{}: the folder holds {}, and no checkpoint to resume from; choose a new one",
                                folder_.string(), name));
    }
}

Checkpoint RunFolder::read_checkpoint() const {
    Safetensors content = read_safetensors(checkpoint());
    return about(checkpoint(), [&] {
        Checkpoint result{.state = parse_state(content.metadata)};
        result.model = model_from_metadata(content.metadata);
        result.config = parse_config(result.model.config);
        check_network(result.model.network, content.tensors);
        for (const WeightSlot& slot : weight_slots(result.model.network)) {
            result.model.weights.insert(content.tensors.extract(slot.name));
            if (auto start = content.tensors.extract(start_prefix + slot.name)) {
                if (start.mapped().shape != slot.shape)
                    throw Error("the tensor " + start.key() + " has the wrong size");
                result.start[slot.name] = std::move(start.mapped());
            }
        }
        result.learner = std::move(content.tensors);
        return result;
    });
}

void RunFolder::write_checkpoint(Checkpoint checkpoint) const {
    checkpoint.model.config = to_text(checkpoint.config);
    Safetensors content{std::move(checkpoint.learner), model_metadata(checkpoint.model)};
    content.tensors.merge(checkpoint.model.weights);
    for (auto& [name, tensor] : checkpoint.start) content.tensors[start_prefix + name] = std::move(tensor);
    content.metadata[state_key] = to_metadata(checkpoint.state);
    write_safetensors(content, this->checkpoint());
    write_file(folder_ / "config.json", checkpoint.model.config);
}

void RunFolder::write_log(const RunState& state, const std::vector<Picture>& crops) const {
    std::string csv =
        "epoch,step,seconds,learning_rate,heatmap_loss,circle_loss,val_ap50,val_ap,val_f1,threshold,best\n";
    for (const EpochRecord& row : state.log) {
        const auto val = state.scored_on == ScoredOn::nothing ? std::nullopt : row.validation;
        csv += fmt::format(
            "{},{},{:.1f},{:.3g},{:.5g},{:.5g},{},{:d}\n", row.epoch, row.step, row.seconds,
            row.learning_rate, row.heatmap_loss, row.circle_loss,
            val ? fmt::format("{:.4f},{:.4f},{:.4f},{:.2f}", val->ap50, val->ap, val->f1, val->threshold)
                : ",,,",
            row.best);
    }
    write_file(folder_ / "log.csv", csv);
    write_training_report(state, crops, folder_);
}

}  // namespace circledet
