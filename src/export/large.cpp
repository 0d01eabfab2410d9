#include "circledet/large.hpp"

#include <algorithm>

#include "base/files.hpp"
#include "detect/installed_files.hpp"
#include "model/onnx_writer.hpp"
#include "model/safetensors.hpp"
#include "zoo/dinov2.hpp"

namespace circledet {
namespace {

void require_transformer(const Model& model) {
    if (std::ranges::none_of(model.network, &Layer::fixed)) throw Error("this model holds no DINOv2");
}

}  // namespace

fs::path shipped_large_weights() {
    return installed_files() / "data" / "large.safetensors";
}

void write_own_weights(const fs::path& model, const fs::path& out) {
    if (fs::exists(out)) throw Error(out.string() + ": this file would be overwritten; choose another name");
    Model whole = read_float_model(model);
    about(model, [&] { require_transformer(whole); });
    for (const WeightSlot& slot : weight_slots(whole.network)) {
        if (whole.network[slot.layer].fixed) whole.weights.erase(slot.name);
    }
    write_safetensors({whole.weights, model_metadata(whole)}, out);
}

void join_backbone(const fs::path& own_weights, const fs::path& backbone, const fs::path& out) {
    Safetensors own = read_safetensors(own_weights);
    Model model = about(own_weights, [&] {
        Model described = model_from_metadata(own.metadata);
        require_transformer(described);
        check_layers(described.network);
        return described;
    });
    model.weights = std::move(own.tensors);
    load_dinov2(model, backbone);
    about(own_weights, [&] { check_network(model.network, model.weights); });
    if (fs::exists(out) && read_model(out).weights != model.weights)
        throw Error(out.string() + ": this model would be overwritten; choose another name");
    write_model(model, out);
}

}  // namespace circledet
