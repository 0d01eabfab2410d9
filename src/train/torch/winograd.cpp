#include "train/torch/winograd.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>
#include <torch/csrc/autograd/custom_function.h>

#include "train/torch/images.hpp"
#include "train/torch/winograd_tiles.hpp"

// Tiles have the shape [tile, point, channel]. On them a convolution is one matrix product for each point.

namespace circledet {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

void transform_images(void (*transform)(const TiledImage&), Operand operand, const at::Tensor& images,
                      const at::Tensor& tiles) {
    const std::int64_t each = tiles.numel() / images.size(0);
    for_each_image(images, [&](std::int64_t i) {
        transform({operand, image_of(images, i), tiles.data_ptr<float>() + i * each});
    });
}

at::Tensor tiled(Operand operand, const at::Tensor& images) {
    at::Tensor tiles = at::empty({tile_count(images), tile_points, images.size(1)});
    transform_images(to_tiles, operand, channels_last(images), tiles);
    return tiles;
}

at::Tensor untiled(Operand operand, const at::Tensor& tiles, at::IntArrayRef shape) {
    at::Tensor images = at::empty(shape, at::kFloat, at::MemoryFormat::ChannelsLast);
    transform_images(from_tiles, operand, images, tiles);
    return images;
}

at::Tensor products(const at::Tensor& a, const at::Tensor& b) {
    at::Tensor result = at::empty({a.size(0), tile_points, b.size(2)});
    at::parallel_for(0, tile_points, 1, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t point = begin; point < end; ++point) {
            at::Tensor product = result.select(1, point);
            at::mm_out(product, a.select(1, point), b.select(1, point));
        }
    });
    return result;
}

struct Winograd : torch::autograd::Function<Winograd> {
    static at::Tensor forward(AutogradContext* context, const at::Tensor& x, const at::Tensor& kernel) {
        const at::Tensor x_tiles = tiled(Operand::input, x);
        const at::Tensor kernel_tiles = tiled(Operand::kernel, kernel);
        context->save_for_backward({x_tiles, kernel_tiles});
        return untiled(Operand::output, products(x_tiles, kernel_tiles.transpose(0, 2)),
                       {x.size(0), kernel.size(0), x.size(2), x.size(3)});
    }

    // NOLINTNEXTLINE(performance-unnecessary-value-param): LibTorch fixes the signature.
    static variable_list backward(AutogradContext* context, variable_list gradients) {
        const variable_list saved = context->get_saved_variables();
        const at::Tensor& dy = gradients[0];
        const at::Tensor dy_tiles = tiled(Operand::output, dy);
        const std::int64_t inputs = saved[0].size(2);
        variable_list result(2);
        if (context->needs_input_grad(0)) {
            result[0] = untiled(Operand::input, products(dy_tiles, saved[1]),
                                {dy.size(0), inputs, dy.size(2), dy.size(3)});
        }
        result[1] = untiled(Operand::kernel, products(dy_tiles.transpose(0, 2), saved[0]),
                            {dy.size(1), inputs, 3, 3});
        return result;
    }
};

}  // namespace

at::Tensor winograd_convolution(const at::Tensor& x, const at::Tensor& kernel) {
    return Winograd::apply(x, kernel);
}

}  // namespace circledet
