#include <onnx/onnx_pb.h>

#include "model/onnx_reader.hpp"
#include "model/onnx_writer.hpp"
#include "model/safetensors.hpp"
#include "support.hpp"

namespace circledet {
namespace {

using ModelFile = InScratch;

TEST_F(ModelFile, KeepsEverythingThroughWritingAndReading) {
    const Model model = read_float_model(disc_model());
    write_model(model, "copy.onnx");
    const Model copy = read_float_model("copy.onnx");
    EXPECT_EQ(copy.weights, model.weights);
    EXPECT_EQ(model_metadata(copy), model_metadata(model));
    EXPECT_THAT(copy.info.classes, ElementsAre("blue", "red"));
    EXPECT_THAT(copy.trained_on, Not(IsEmpty()));
}

TEST_F(ModelFile, IsReadAsProtobufReadsIt) {
    const std::string bytes = read_file(disc_model());
    onnx::ModelProto proto;
    ASSERT_TRUE(proto.ParseFromString(bytes));
    const OnnxContent content = parse_onnx(bytes);
    EXPECT_THAT(content.metadata, SizeIs(proto.metadata_props_size()));
    for (const auto& entry : proto.metadata_props())
        EXPECT_EQ(content.metadata.at(entry.key()), entry.value());
    for (const onnx::TensorProto& tensor : proto.graph().initializer()) {
        if (tensor.data_type() != onnx::TensorProto::FLOAT) continue;
        EXPECT_THAT(content.float_tensors.at(tensor.name()).shape,
                    ::testing::ElementsAreArray(tensor.dims()));
        EXPECT_EQ(content.float_tensors.at(tensor.name()).bytes, tensor.raw_data());
    }
}

TEST_F(ModelFile, OfFormatOneKeepsItsActivationsOutputAndHead) {
    Metadata metadata = parse_onnx(read_file(disc_model())).metadata;
    const Json layers = parse_json(metadata.at("circledet.network"));
    const Model model = model_from_metadata(metadata);
    for (std::size_t i = 0; i < layers.size(); ++i) {
        EXPECT_EQ(model.network.at(i).activation,
                  layers[i]["relu"] == true ? Activation::relu : Activation::none);
        EXPECT_EQ(model.network[i].output, i + 1 == layers.size() ? "maps" : "");
    }
    EXPECT_EQ(model.info.encoding, (Encoding{"dense", 4, false}));

    Json info = parse_json(metadata.at(model_info_key));
    info["encoding"] = {{"stride", 4}, {"relative", false}, {"box", true}};
    EXPECT_EQ(parse_model_info(info.dump()).encoding, (Encoding{"paper", 4, true}));
}

TEST_F(ModelFile, WithAnUnknownLayerActivationOrHeadIsRefusedByName) {
    const std::string bytes = to_onnx(read_model(disc_model()));
    for (const std::string known : {"upsample", "relu", "dense"}) {
        std::string changed = bytes;
        const std::size_t place = changed.find((known == "dense" ? R"("kind":")" : ":\"") + known + "\"");
        changed[changed.find(known, place)] = 'x';
        write_file("m.onnx", changed);
        EXPECT_THAT(error_of([] { Detector::load("m.onnx"); }), HasSubstr("\"x" + known.substr(1) + "\""));
    }
}

TEST_F(ModelFile, SafetensorsOfSixteenBitsAreWidened) {
    const std::string header = R"({"half":{"dtype":"F16","shape":[4],"data_offsets":[0,8]},)"
                               R"("brain":{"dtype":"BF16","shape":[2],"data_offsets":[8,12]},)"
                               R"("count":{"dtype":"I32","shape":[],"data_offsets":[0,4]}})";
    const std::uint64_t size = header.size();
    const std::array<std::uint16_t, 6> bits{0x3c00, 0xc100, 0x0001, 0x7c00, 0x3f80, 0xc020};
    write_file("w.safetensors", std::string(reinterpret_cast<const char*>(&size), sizeof size) + header +
                                    std::string(reinterpret_cast<const char*>(bits.data()), sizeof bits));
    const Weights tensors = read_safetensors("w.safetensors").tensors;
    EXPECT_THAT(tensors, SizeIs(2));
    EXPECT_THAT(tensors.at("half").values, ElementsAre(1, -2.5, 0x1p-24, INFINITY));
    EXPECT_THAT(tensors.at("brain").values, ElementsAre(1, -2.5));
}

}  // namespace
}  // namespace circledet
