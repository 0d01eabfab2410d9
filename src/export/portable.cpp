#include "base/files.hpp"
#include "circledet/export.hpp"
#include "model/onnx_writer.hpp"

namespace circledet {

void export_portable(const fs::path& model, const fs::path& out) {
    const Model source = read_float_model(model);
    if (fs::exists(out) && (fs::equivalent(model, out) || read_model(out).weights != source.weights))
        throw Error(out.string() + ": this model would be overwritten; choose another name");
    write_file(out, to_onnx(source, PixelType::float32), Durability::synced);
}

}  // namespace circledet
