#include "train/torch/transformer.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/upsample_bicubic2d.h>

#include "circledet/error.hpp"

namespace circledet {

at::Tensor transformer_layer(const Layer& layer, const std::vector<at::Tensor>& in,
                             const std::map<std::string, at::Tensor>& weights) {
    const at::Tensor& x = in[0];
    const auto weight = [&](const char* part) { return weights.at(layer.name + part).to(x.scalar_type()); };
    switch (layer.op) {
        case Op::patches: {
            const at::Tensor map = at::conv2d(x, weight(".weight"), weight(".bias"), layer.kernel);
            const at::Tensor position = at::upsample_bicubic2d(weights.at(layer.name + ".position"),
                                                               {map.size(2), map.size(3)}, false);
            const at::Tensor tokens = map.add(position.to(x.scalar_type())).flatten(2).transpose(1, 2);
            return at::cat({weight(".token").expand({x.size(0), 1, layer.channels}), tokens}, 1);
        }
        case Op::layer_norm:
            return at::layer_norm(x, {layer.channels}, weight(".weight"), weight(".bias"),
                                  layer_norm_epsilon);
        case Op::linear: return at::linear(x, weight(".weight").t(), weight(".bias"));
        case Op::self_attention: {
            const at::Tensor parts = x.unflatten(2, {3, layer.groups, -1}).permute({2, 0, 3, 1, 4});
            return at::scaled_dot_product_attention(parts[0], parts[1], parts[2]).transpose(1, 2).flatten(2);
        }
        case Op::token_map:
            return x.slice(1, 1)
                .contiguous()
                .unflatten(1, {in[1].size(2) / layer.stride, -1})
                .permute({0, 3, 1, 2});
        default: throw Error("not a transformer's layer");
    }
}

}  // namespace circledet
